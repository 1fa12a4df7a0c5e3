CREATE TYPE terminal_status AS ENUM ('running', 'exited');

-- The sandbox has the pty and its log. From status on, the columns copy what it last said.
CREATE TABLE terminals (
    id uuid PRIMARY KEY,
    project_id uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    chat_id uuid, -- whose agent opened it; kept after the chat, which is how an orphan is known
    name text NOT NULL,
    command text, -- NULL for a shell
    network boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),

    status terminal_status NOT NULL DEFAULT 'running',
    version bigint NOT NULL DEFAULT 0,
    exit_code integer,
    reason text,
    result jsonb,
    log_bytes bigint NOT NULL DEFAULT 0
);
CREATE INDEX terminals_project ON terminals (project_id, id);
CREATE INDEX terminals_owner ON terminals (owner_id);
CREATE INDEX terminals_running ON terminals (id) WHERE status = 'running';

-- A run's call to wait for terminals, which is made again each time that the run wakes.
CREATE TABLE terminal_waits (
    run_id uuid PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    call_id text NOT NULL,
    terminal_ids uuid[] NOT NULL,
    wanted integer NOT NULL, -- how many of them must have finished
    ends_at timestamptz NOT NULL
);

CREATE FUNCTION is_met(w terminal_waits) RETURNS boolean STABLE
    RETURN cardinality(w.terminal_ids) - w.wanted
        >= (SELECT count(*) FROM terminals WHERE id = ANY (w.terminal_ids) AND result IS NULL);
