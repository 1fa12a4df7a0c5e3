-- Of two skills with one name, the one whose scope comes first is used.
CREATE TYPE skill_scope AS ENUM ('private', 'project', 'team', 'shipped');

CREATE TABLE skills (
    id uuid PRIMARY KEY,
    owner_id uuid REFERENCES users CHECK ((owner_id IS NULL) = (scope = 'shipped')),
    scope skill_scope NOT NULL,
    project_id uuid REFERENCES projects ON DELETE CASCADE
        CHECK ((project_id IS NOT NULL) = (scope = 'project')),
    extension_id uuid,
    name text NOT NULL,
    description text NOT NULL,
    on_demand boolean NOT NULL, -- a model may choose it
    front_matter text NOT NULL, -- these two make up its SKILL.md
    body text NOT NULL,
    digest text REFERENCES bundles, -- of its other files, if it has any
    files json NOT NULL,            -- [{path, size}], in the bundle's order
    source text NOT NULL,
    active_since timestamptz CHECK (active_since IS NOT NULL OR scope = 'private'), -- NULL: a draft
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- The person or project that has a skill; one id stands for everybody.
CREATE FUNCTION skill_holder(scope skill_scope, owner uuid, project uuid) RETURNS uuid IMMUTABLE
    RETURN coalesce(project, CASE WHEN scope = 'private' THEN owner END,
                    '00000000-0000-0000-0000-000000000000');

CREATE UNIQUE INDEX skills_name
    ON skills (skill_holder(scope, owner_id, project_id), name, scope, extension_id)
    NULLS NOT DISTINCT WHERE active_since IS NOT NULL;
CREATE INDEX skills_owner ON skills (owner_id, id);
CREATE INDEX skills_project ON skills (project_id);
CREATE INDEX skills_digest ON skills (digest);

CREATE TRIGGER release_bundle AFTER DELETE OR UPDATE OF digest ON skills
    FOR EACH ROW EXECUTE FUNCTION release_bundle();

-- The one skill of each name that is in force. Each of person and project is NULL unless its skills
-- count. Those that became active after as_of are passed over.
CREATE FUNCTION skills_in_force(person uuid, project uuid, with_team boolean, as_of timestamptz)
    RETURNS SETOF skills STABLE
BEGIN ATOMIC
    SELECT DISTINCT ON (name) * FROM skills
    WHERE skill_holder(scope, owner_id, project_id) IN (person, project, skill_holder('team', NULL, NULL))
      AND active_since <= as_of AND (with_team OR scope <> 'team')
    ORDER BY name, scope, extension_id NULLS FIRST;
END;

-- A bundle ends with its files' bytes, so one file can be read without the rest.
CREATE FUNCTION skill_files(s skills) RETURNS TABLE (path text, content bytea) STABLE
BEGIN ATOMIC
    SELECT f.path, substring(b.content FROM octet_length(b.content) - f.to_end::integer + 1 FOR f.size)
    FROM bundles b, (SELECT path, size, sum(size) OVER (ORDER BY place DESC) AS to_end
                     FROM ROWS FROM (json_to_recordset(s.files) AS (path text, size integer))
                         WITH ORDINALITY AS listed (path, size, place)) f
    WHERE b.digest = s.digest;
END;

-- {name, text, scope, author} of the skill that a person's message began with, as it then was.
ALTER TABLE messages ADD skill json;
CREATE INDEX messages_skills ON messages (chat_id) WHERE skill IS NOT NULL OR tool = 'use_skill';
