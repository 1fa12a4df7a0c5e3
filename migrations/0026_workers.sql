-- A chat's workers are the nodes of the graph that has the chat's id.
CREATE TABLE workers (
    id uuid PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    graph_id uuid NOT NULL,
    sender_id uuid,         -- the agent that sent it, unless a person did
    level integer NOT NULL, -- 1, unless a worker sent it
    collected boolean NOT NULL DEFAULT false, -- the chat's agent has been told how it ended
    owed boolean NOT NULL,                    -- if nobody collects it, it must be handed back
    called_off boolean NOT NULL DEFAULT false -- its sender has asked for it to be cancelled
);
CREATE INDEX workers_uncollected ON workers (graph_id) WHERE NOT collected;
CREATE INDEX workers_owed ON workers (graph_id) WHERE owed;
CREATE INDEX workers_called_off ON workers (graph_id) WHERE called_off;

-- A run's latest call to wait for workers, which is made again each time that the run wakes.
CREATE TABLE worker_waits (
    run_id uuid PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    call_id text NOT NULL,
    worker_ids uuid[] NOT NULL,
    wanted integer NOT NULL, -- how many of them must have ended
    ends_at timestamptz NOT NULL
);

CREATE FUNCTION is_met(w worker_waits) RETURNS boolean STABLE
    RETURN cardinality(w.worker_ids) - w.wanted
        >= (SELECT count(*) FROM nodes WHERE id = ANY (w.worker_ids) AND finished_at IS NULL);

CREATE FUNCTION may_borrow_folder(lender uuid, r runs) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM chats c WHERE id = lender
                   AND (connector_id = r.connector_id OR may(c, r.owner_id, 'participate')));
END $$;
