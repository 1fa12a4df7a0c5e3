CREATE TYPE memory_source AS ENUM ('person', 'chat', 'reflection');

-- A short fact that agents recall.
CREATE TABLE memories (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    scope record_scope NOT NULL,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    -- Whom it is for: a person, a project or, as the id of nothing, the team.
    space uuid GENERATED ALWAYS AS (CASE scope WHEN 'private' THEN owner_id WHEN 'project' THEN project_id
                                    ELSE '00000000-0000-0000-0000-000000000000' END) STORED,
    text text NOT NULL,
    fingerprint text NOT NULL, -- equal for texts that differ only in how they were typed
    pinned boolean NOT NULL DEFAULT false,
    times bigint NOT NULL DEFAULT 1,
    source memory_source NOT NULL,
    after_outside_text boolean NOT NULL DEFAULT false, -- the agent that saved it had read some
    chat_id uuid REFERENCES chats ON DELETE SET NULL,
    run_id uuid,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),

    CONSTRAINT memories_once UNIQUE (space, fingerprint),
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
);
CREATE INDEX memories_recent ON memories (space, updated_at, id);
CREATE INDEX memories_owner ON memories (owner_id, id);
CREATE INDEX memories_pinned ON memories (space) WHERE pinned;
CREATE INDEX memories_by_project ON memories (project_id) WHERE project_id IS NOT NULL;
CREATE INDEX memories_by_chat ON memories (chat_id) WHERE chat_id IS NOT NULL;
CREATE TRIGGER unindex AFTER DELETE ON memories REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION unindex();

-- A team memory enters everyone's prompts, so it takes an admin.
CREATE FUNCTION may_remember(scope record_scope, owner uuid, project uuid, person uuid)
    RETURNS boolean STABLE
    RETURN CASE scope WHEN 'private' THEN owner = person WHEN 'team' THEN is_admin(person)
                      ELSE may_add_to(project, person) END;

-- A change to a person's private memories that awaits their word.
CREATE TABLE proposals (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    text text,                -- of the memory that it adds
    replaces uuid[] NOT NULL, -- those that it forgets
    reason text,
    fingerprint text NOT NULL,
    rejected boolean NOT NULL DEFAULT false, -- then only the fingerprint is left
    source memory_source NOT NULL,
    chat_id uuid REFERENCES chats ON DELETE SET NULL,
    run_id uuid,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner_id, fingerprint)
);
CREATE INDEX proposals_by_chat ON proposals (chat_id) WHERE chat_id IS NOT NULL;

CREATE TABLE reflections (
    owner_id uuid PRIMARY KEY REFERENCES users,
    agent_id uuid REFERENCES agents ON DELETE SET NULL, -- NULL while it is off
    read_until timestamptz NOT NULL,
    tried_at timestamptz NOT NULL,
    reflected_at timestamptz,
    error text
);

-- A passage that a turn was shown. It is named and not copied, so that it leaves every prompt once
-- it is changed or forgotten, or may_recall() no longer holds.
CREATE TABLE recalls (
    chat_id uuid NOT NULL,
    turn bigint NOT NULL,
    run_id uuid NOT NULL,
    call_id text NOT NULL, -- the search that found it; '' if it came with the turn's message
    place integer NOT NULL,
    passage_id bigint NOT NULL REFERENCES passages ON DELETE CASCADE,
    label text NOT NULL, -- what the model is told of its origin

    PRIMARY KEY (chat_id, turn, call_id, place),
    FOREIGN KEY (chat_id, turn, run_id) REFERENCES runs (chat_id, turn, id) ON DELETE CASCADE
);
CREATE INDEX recalls_by_passage ON recalls (passage_id);

-- Whether what is on a shelf may be in a chat, as this person reads it or has it sent to a model.
CREATE FUNCTION may_recall(shelf text, c chats, person uuid) RETURNS boolean STABLE
    RETURN CASE split_part(shelf, '/', 2)
        WHEN person::text THEN NOT c.shared
        WHEN 'team' THEN may_read('team', NULL, NULL, person)
        WHEN c.project_id::text THEN may_read('project', NULL, c.project_id, person)
        ELSE false END;

-- The shelves that a turn recalls from. Every turn asks whether they are empty.
CREATE FUNCTION shelves_for(person uuid, project uuid) RETURNS text[] IMMUTABLE
    RETURN ARRAY[shelf_of('memory', NULL), shelf_of('memory', person), shelf_of('memory', project),
                 shelf_of('document', NULL), shelf_of('document', person), shelf_of('document', project),
                 shelf_of('page', NULL), shelf_of('page', person), shelf_of('page', project)];
