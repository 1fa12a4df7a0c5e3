-- As folder_backend() in common/sandbox/folder.h: 0 is the built-in sandbox.
CREATE FUNCTION backend_of(id uuid) RETURNS integer IMMUTABLE
    RETURN CASE WHEN get_byte(uuid_send(id), 6) >> 4 = 8
        THEN get_byte(uuid_send(id), 14) * 256 + get_byte(uuid_send(id), 15) ELSE 0 END;

-- A folder of files in the sandbox. Functions take its row, as they do some other tables', and
-- PostgreSQL 15.20 then refuses to add a stored generated column.
CREATE TABLE projects (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    team_access share_access NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    backend smallint GENERATED ALWAYS AS (nullif(backend_of(id), 0)) STORED
);
CREATE INDEX projects_owner ON projects (owner_id);

-- A check is the evaluation of a mission's claim to be done, and results are workers' that nobody
-- waited for. Those after them are the faces of graphs.
CREATE TYPE run_origin AS ENUM ('person', 'schedule', 'heartbeat', 'mission', 'check', 'results',
                                'worker', 'task', 'swarm', 'room', 'workflow');

CREATE TYPE chat_mode AS ENUM ('general', 'build', 'plan', 'debug');

-- A chat's version counts its changes. Each new message, and each change to a run, takes the next
-- one while the chat's row is locked. Live events are those rows in the order of their versions.
CREATE TABLE chats (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    agent_id uuid REFERENCES agents ON DELETE SET NULL,
    project_id uuid CONSTRAINT chats_project REFERENCES projects ON DELETE SET NULL,
    parent_id uuid REFERENCES chats ON DELETE SET NULL,
    title text NOT NULL DEFAULT '',
    mode chat_mode NOT NULL DEFAULT 'general',
    api_name text,                         -- the `user` of the /v1 calls that continue it
    one_off boolean NOT NULL DEFAULT false, -- kept out of the list: a /v1 call's without a `user`, a group's or a webhook's
    instructions text NOT NULL DEFAULT '', -- that call's system messages
    connector_id uuid,                     -- the one that made it, which may be gone
    graph_id uuid,                         -- the graph of work that made it
    face run_origin,                       -- and what kind that is
    lender_id uuid,                        -- for a worker, the shared chat whose folder it uses
    has_mission boolean NOT NULL DEFAULT false, -- or has had
    has_waves boolean NOT NULL DEFAULT false, -- and that mission ran in waves
    called_off uuid, -- a mission that someone has asked, here, to stop
    team_access share_access NOT NULL DEFAULT 'none',
    shared boolean NOT NULL DEFAULT false,     -- others can see it, or have written in it
    born_shared boolean NOT NULL DEFAULT false, -- it holds outsiders' words, so it stays shared
    was_shared boolean NOT NULL DEFAULT false, -- so it may have a folder of its own, and others' words
    version bigint NOT NULL DEFAULT 0,
    nano_usd bigint NOT NULL DEFAULT 0,
    unpriced boolean NOT NULL DEFAULT false,
    context_used bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 80);
CREATE INDEX chats_shared ON chats (updated_at, id) WHERE shared OR was_shared; -- serves either
CREATE INDEX chats_recent ON chats (owner_id, one_off, updated_at, id);
CREATE UNIQUE INDEX chats_api_name ON chats (agent_id, owner_id, api_name);
CREATE INDEX chats_by_project ON chats (project_id) WHERE project_id IS NOT NULL;
CREATE INDEX chats_parent ON chats (parent_id) WHERE parent_id IS NOT NULL;

CREATE TYPE run_status AS ENUM ('queued', 'running', 'waiting', 'completed', 'failed', 'cancelled');

CREATE TYPE run_wait AS ENUM ('approval', 'answer', 'timer', 'workers', 'terminals');

-- Why no model answered, where that says whether to try again.
CREATE TYPE provider_fault AS ENUM (
    'passing',  -- overload, a rate limit or the network
    'lasting'); -- the key, the account, the address or the model's name

CREATE TABLE runs (
    id uuid PRIMARY KEY,
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    owner_id uuid NOT NULL,  -- the person who sent it, and for whom it acts
    turn bigint NOT NULL,    -- the version at which it was queued; runs start in this order
    version bigint NOT NULL,
    draft bigint NOT NULL DEFAULT 0, -- the version at which its latest model call began
    status run_status NOT NULL DEFAULT 'queued',
    in_history boolean NOT NULL DEFAULT false, -- whether the model is shown its messages
    retried boolean NOT NULL DEFAULT false,
    refused boolean NOT NULL DEFAULT false, -- it failed in a way that its messages may have caused
    max_output_tokens integer CHECK (max_output_tokens > 0),
    compacts boolean NOT NULL DEFAULT false, -- it only summarises the history
    autonomous boolean NOT NULL DEFAULT false, -- no person is waiting for it
    origin run_origin NOT NULL DEFAULT 'person',
    origin_id uuid,
    mission_id uuid,                           -- whose caps cover it
    depth integer NOT NULL DEFAULT 0,          -- how many agents' runs led to it
    standalone boolean NOT NULL DEFAULT false, -- the model is shown only its own turn
    quiet boolean NOT NULL DEFAULT false,      -- a heartbeat with nothing to say, which nobody is shown

    -- Where its replies also go, if that is still there.
    connector_id uuid,
    conversation_id uuid,
    reply_to text,
    identity_id uuid, -- who sent it there

    steps integer NOT NULL DEFAULT 0,
    worked_ms bigint NOT NULL DEFAULT 0,
    started_call text, -- the call that it last began, stored before the tool runs
    waiting_for run_wait,

    -- When the sweep steps in: the lease's end while it runs, or the time by which a worker should
    -- have taken it once it is announced, or when a waiting run wakes.
    -- NULL while it waits for its chat, and once it has ended.
    deadline timestamptz,
    lease uuid,
    crashes integer NOT NULL DEFAULT 0,

    -- Its edits, which the sandbox keeps for a while.
    edited_folder uuid,
    edited_files integer NOT NULL DEFAULT 0,
    edits_have_gaps boolean NOT NULL DEFAULT false, -- it left something running in a project
    edits_undone boolean NOT NULL DEFAULT false,

    notice text,
    error text,
    provider_fault provider_fault,
    budget_refusal text CHECK (budget_refusal IN ('cap', 'mission_cap', 'unpriced')),
    partial_text text NOT NULL DEFAULT '',
    input_tokens bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    nano_usd bigint NOT NULL DEFAULT 0,
    unpriced boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz,

    UNIQUE (chat_id, turn, id),
    CONSTRAINT runs_consistent CHECK (
        (finished_at IS NULL) = (status IN ('queued', 'running', 'waiting'))
        AND (error IS NOT NULL) = (status = 'failed')
        AND (waiting_for IS NOT NULL) = (status = 'waiting')
        AND (status <> 'running' OR (lease IS NOT NULL AND deadline IS NOT NULL)))
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX runs_one_active ON runs (chat_id) WHERE status IN ('running', 'waiting');
-- The condition is always true. It keeps the index from queries that name only the chat, such as
-- the check of a message's run, which would then go through every turn of a long chat.
CREATE INDEX runs_changes ON runs (chat_id, version) WHERE version IS NOT NULL;
CREATE INDEX runs_replying ON runs (conversation_id)
    WHERE conversation_id IS NOT NULL AND finished_at IS NULL;
CREATE INDEX runs_open ON runs (chat_id, turn) WHERE finished_at IS NULL;

CREATE TYPE message_role AS ENUM ('user', 'assistant', 'tool');

-- Rows are never updated.
CREATE TABLE messages (
    id uuid PRIMARY KEY,
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    owner_id uuid NOT NULL,          -- its run's
    run_id uuid,                     -- NULL for history that the chat began with
    turn bigint NOT NULL,
    version bigint NOT NULL,
    draft bigint NOT NULL DEFAULT 0, -- the draft in which a reply was streamed
    role message_role NOT NULL,
    origin run_origin, -- what wrote a `user` message that no person did
    mode chat_mode,    -- the chat's, when a `user` message was sent
    text text NOT NULL,
    has_attachments boolean NOT NULL DEFAULT false,
    imported boolean NOT NULL DEFAULT false, -- given as history, so created_at is not when it was said
    dedupe_key text,
    model text,
    truncated boolean NOT NULL DEFAULT false,
    reasoning text NOT NULL DEFAULT '',
    replay text,     -- the provider's own record of the reasoning, kept byte for byte
    replay_key text, -- names the provider, model and system prompt that replay is good for
    context_tokens bigint NOT NULL DEFAULT 0, -- of the prompt and this reply, as the provider counted
    tool_calls json,                          -- [{id, name, arguments}], if it makes any

    -- A tool's result.
    call_id text CHECK ((call_id IS NOT NULL) = (role = 'tool')),
    tool text,
    is_error boolean NOT NULL DEFAULT false,
    details json,
    whole_text text, -- if text is trimmed
    files_for_person boolean NOT NULL DEFAULT false,
    milliseconds bigint NOT NULL DEFAULT 0,
    call_hash text, -- these two let a run notice that it is going in circles
    result_hash text,

    created_at timestamptz NOT NULL DEFAULT now(),

    UNIQUE (chat_id, turn, version),
    FOREIGN KEY (chat_id, turn, run_id) REFERENCES runs (chat_id, turn, id) ON DELETE CASCADE
);
CREATE INDEX messages_changes ON messages (chat_id, version);
CREATE UNIQUE INDEX messages_dedupe ON messages (chat_id, dedupe_key, owner_id)
    WHERE dedupe_key IS NOT NULL;

CREATE TABLE attachments (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    name text NOT NULL,
    media_type text NOT NULL,
    content bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (id, owner_id)
);
CREATE INDEX attachments_owner ON attachments (owner_id, id);
-- Images and PDFs are compressed already, and trying again is slow.
ALTER TABLE attachments ALTER content SET STORAGE EXTERNAL;

CREATE TABLE message_attachments (
    -- Deferred, so that a message's own INSERT can return its attachments.
    message_id uuid NOT NULL REFERENCES messages ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    position integer NOT NULL,
    attachment_id uuid NOT NULL,
    owner_id uuid NOT NULL,
    PRIMARY KEY (message_id, position),
    CONSTRAINT message_attachments_owned
        FOREIGN KEY (attachment_id, owner_id) REFERENCES attachments (id, owner_id)
);
CREATE INDEX message_attachments_by_attachment ON message_attachments (attachment_id);

-- As the API gives it.
CREATE FUNCTION attachment_record(attachment uuid) RETURNS json STABLE
    RETURN (SELECT to_json(a) FROM (SELECT id, name, media_type, octet_length(content) AS size
                                    FROM attachments WHERE id = attachment) a);

-- As a subquery, this would be set up for every statement that gives a message, though few have any.
CREATE FUNCTION attachments_of(message uuid) RETURNS json STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT json_agg(attachment_record(attachment_id) ORDER BY position)
            FROM message_attachments WHERE message_id = message);
END $$;
