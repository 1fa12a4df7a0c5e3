CREATE TYPE document_status AS ENUM ('queued', 'fetching', 'reading', 'indexing', 'ready', 'failed');

-- A file or a web page that agents answer from.
CREATE TABLE documents (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    scope record_scope NOT NULL,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    title text NOT NULL, -- the same as url until a better one is known
    name text NOT NULL,  -- of the file
    url text,
    content bytea,
    status document_status NOT NULL DEFAULT 'queued',
    error text,
    tries integer NOT NULL DEFAULT 0,
    lease uuid,
    deadline timestamptz, -- while there is work to do: when the sweep offers it again

    -- From the last reading that succeeded.
    format text,
    text text,
    length integer,
    page_starts integer[], -- of a PDF: how many characters come before each page
    note text,
    read_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
);
-- PDFs and DOCX files are compressed already.
ALTER TABLE documents ALTER content SET STORAGE EXTERNAL;
CREATE INDEX documents_owner ON documents (owner_id, id);
CREATE INDEX documents_by_project ON documents (project_id) WHERE project_id IS NOT NULL;
CREATE INDEX documents_pending ON documents (deadline) WHERE deadline IS NOT NULL;
CREATE TRIGGER unindex AFTER DELETE ON documents REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION unindex();

-- Whether someone who may read a record may also write in its scope.
CREATE FUNCTION may_write_in(project uuid, person uuid) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT role >= 'member' FROM users WHERE id = person)
        AND (project IS NULL OR may_add_to(project, person));
END $$;

-- Pages whose titles must differ: a person's, a project's or the team's.
CREATE FUNCTION wiki_space(scope record_scope, owner uuid, project uuid) RETURNS uuid IMMUTABLE
    RETURN CASE WHEN scope = 'private' THEN owner
                ELSE coalesce(project, '00000000-0000-0000-0000-000000000000') END;

-- A key is a name without regard to case and spacing.
CREATE TABLE wiki_pages (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    scope record_scope NOT NULL,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    version integer NOT NULL,
    keys text[] NOT NULL, -- of its title, and then of its aliases
    link_keys text[] NOT NULL,
    link_titles text[] NOT NULL, -- the same links, as they are written
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
);
CREATE UNIQUE INDEX wiki_pages_titles ON wiki_pages (wiki_space(scope, owner_id, project_id), (keys[1]));
CREATE INDEX wiki_pages_keys ON wiki_pages USING gin (keys) WITH (fastupdate = off);
CREATE INDEX wiki_pages_links ON wiki_pages USING gin (link_keys) WITH (fastupdate = off);
CREATE INDEX wiki_pages_owner ON wiki_pages (owner_id, id);
CREATE INDEX wiki_pages_by_project ON wiki_pages (project_id) WHERE project_id IS NOT NULL;
CREATE TRIGGER unindex AFTER DELETE ON wiki_pages REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION unindex();

CREATE TABLE wiki_versions (
    page_id uuid NOT NULL REFERENCES wiki_pages ON DELETE CASCADE,
    version integer NOT NULL,
    title text NOT NULL,
    aliases json NOT NULL,
    text text NOT NULL,
    author_id uuid NOT NULL REFERENCES users,
    by_agent boolean NOT NULL,
    restored_from integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (page_id, version)
);
CREATE INDEX wiki_versions_by_author ON wiki_versions (author_id, page_id, version);

-- Where a link on that page leads: to its own space before the team's, and a title before an alias.
-- So whoever may read a page may read all that it links to.
CREATE FUNCTION wiki_target(source wiki_pages, key text) RETURNS uuid STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM wiki_pages p WHERE p.keys @> ARRAY[key] AND (p.scope = 'team'
                OR wiki_space(p.scope, p.owner_id, p.project_id)
                 = wiki_space(source.scope, source.owner_id, source.project_id))
            ORDER BY p.scope = 'team', p.keys[1] <> key, p.id LIMIT 1);
END $$;

CREATE FUNCTION wiki_links(source wiki_pages) RETURNS json STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT coalesce(json_agg(json_build_object('title', title, 'id', wiki_target(source, key))), '[]')
            FROM unnest(source.link_titles, source.link_keys) AS links (title, key));
END $$;

-- Who takes over what an erased person gave a project or, with none, the team. Someone who has
-- never logged in can still be withdrawn, and so must own nothing.
CREATE FUNCTION heir_of(person uuid, project uuid) RETURNS uuid STABLE
    RETURN coalesce((SELECT owner_id FROM projects WHERE id = project), (SELECT id FROM users
        WHERE role = 'admin' AND status = 'active' AND last_login_at IS NOT NULL AND id <> person
        ORDER BY id LIMIT 1));
