-- A board, a swarm, a room, a workflow's run or a chat's workers. Its row is the lock for its nodes.
CREATE TABLE graphs (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    face run_origin NOT NULL CHECK (face >= 'worker'),

    -- What it is deleted with, if anything.
    chat_id uuid REFERENCES chats ON DELETE CASCADE,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    mission_id uuid REFERENCES missions ON DELETE CASCADE,

    width integer NOT NULL CHECK (width > 0), -- how many nodes may run at once
    paused boolean NOT NULL DEFAULT false,
    last_number bigint NOT NULL DEFAULT 0,
    due_at timestamptz, -- when it has something to start
    created_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 70);
CREATE INDEX graphs_owner ON graphs (owner_id, face);
CREATE INDEX graphs_due ON graphs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX graphs_by_chat ON graphs (chat_id) WHERE chat_id IS NOT NULL;
CREATE INDEX graphs_by_project ON graphs (project_id) WHERE project_id IS NOT NULL;
CREATE INDEX graphs_by_mission ON graphs (mission_id) WHERE mission_id IS NOT NULL;

-- A chat that was made for a graph keeps its face when that is gone, and the sweep then deletes it.
ALTER TABLE chats ADD FOREIGN KEY (graph_id) REFERENCES graphs ON DELETE SET NULL;
CREATE INDEX chats_by_graph ON chats (graph_id) WHERE graph_id IS NOT NULL;
CREATE INDEX chats_orphaned ON chats (id) WHERE face IS NOT NULL AND graph_id IS NULL;

CREATE TYPE node_status AS ENUM (
    'held',     -- until someone releases it
    'blocked',  -- by another node
    'ready',    -- it starts once next_at has come and the graph has room
    'running',  -- its agent's turn
    'checking', -- its command
    'waiting',  -- it has neither, and its face will end it
    'completed', 'failed', 'cancelled');

CREATE TYPE node_failure AS ENUM (
    'refused', -- it could not start or its provider turned it away, and trying again would not help
    'run', 'silence', 'command', 'face');

CREATE TABLE nodes (
    id uuid PRIMARY KEY,
    graph_id uuid NOT NULL REFERENCES graphs ON DELETE CASCADE,
    number bigint NOT NULL, -- from 1, in the order of adding

    -- What it inherits; common/work/origin.h explains each.
    owner_id uuid NOT NULL REFERENCES users,
    origin_run_id uuid,
    parent_id uuid,
    root_id uuid,
    mission_id uuid,
    conversation_id uuid,
    identity_id uuid,
    project_id uuid,
    shared boolean NOT NULL,
    depth integer NOT NULL,
    bound boolean NOT NULL,

    title text NOT NULL,
    brief text NOT NULL,
    agent_id uuid,
    mode chat_mode, -- of the chat that is made for it
    command text,
    lane text,
    priority integer NOT NULL,
    max_attempts integer NOT NULL CHECK (max_attempts > 0),
    data jsonb NOT NULL, -- its face's

    status node_status NOT NULL,
    next_at timestamptz NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    chat_id uuid,
    run_id uuid,
    tree_id uuid, -- the worktree in which its attempt works
    input text, -- for a command that follows no turn
    result text,
    error text, -- why it, or its last attempt, did not complete
    failure node_failure,

    lease uuid, -- these four are for its command
    deadline timestamptz,
    crashes integer NOT NULL DEFAULT 0,
    held_up text, -- why the last try could not begin

    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz,

    UNIQUE (graph_id, number),
    CHECK ((finished_at IS NULL) = (status < 'completed'))
);
CREATE INDEX nodes_by_status ON nodes (graph_id, status, number);
CREATE INDEX nodes_ready ON nodes (graph_id, priority DESC, number) WHERE status = 'ready';
CREATE INDEX nodes_active ON nodes (graph_id) WHERE status IN ('running', 'checking');
CREATE INDEX nodes_in_lane ON nodes (graph_id, lane, number)
    WHERE finished_at IS NULL AND lane IS NOT NULL;
CREATE INDEX nodes_tied ON nodes (graph_id)
    WHERE finished_at IS NULL AND (bound OR mission_id IS NOT NULL);
CREATE INDEX nodes_by_parent ON nodes (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX nodes_by_root ON nodes (root_id) WHERE origin_run_id IS NOT NULL;
CREATE INDEX nodes_by_run ON nodes (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX nodes_by_mission ON nodes (mission_id) WHERE mission_id IS NOT NULL;
CREATE INDEX nodes_owner ON nodes (owner_id, id);

CREATE TABLE blockers (
    node_id uuid NOT NULL REFERENCES nodes ON DELETE CASCADE,
    blocker_id uuid NOT NULL REFERENCES nodes ON DELETE CASCADE,
    PRIMARY KEY (node_id, blocker_id)
);
CREATE INDEX blockers_of ON blockers (blocker_id);

-- The status of a node that is neither held nor begun. In a lane, one whose mission is not running
-- lets the others pass, and then waits for whichever of them is under way.
CREATE FUNCTION status_in_line(n nodes) RETURNS node_status STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN
        EXISTS (SELECT FROM blockers JOIN nodes b ON b.id = blocker_id
                WHERE node_id = n.id AND b.status <> 'completed')
        OR (n.lane IS NOT NULL AND (
            EXISTS (SELECT FROM nodes o WHERE (graph_id, lane) = (n.graph_id, n.lane)
                AND number < n.number AND finished_at IS NULL AND NOT is_suspended(o))
            OR EXISTS (SELECT FROM nodes WHERE graph_id = n.graph_id AND status IN ('running', 'checking')
                AND lane = n.lane AND id <> n.id)))
    THEN 'blocked' ELSE 'ready' END;
END $$;

CREATE FUNCTION first_in_lane(graph uuid, wanted text) RETURNS uuid STABLE STRICT LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM nodes n WHERE (graph_id, lane) = (graph, wanted) AND finished_at IS NULL
        AND NOT is_suspended(n) ORDER BY number LIMIT 1);
END $$;

-- Why an open node is no longer wanted; NULL if it is. A mission that has reached a cap may go on,
-- so its tasks wait for that. Its other work would hold up an inbox or a run meanwhile.
CREATE FUNCTION why_called_off(n nodes) RETURNS text STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE
        WHEN n.mission_id IS NOT NULL AND NOT EXISTS (SELECT FROM missions
            WHERE id = n.mission_id AND (status IN ('draft', 'running', 'paused')
                OR (status = 'budget_exhausted' AND EXISTS (SELECT FROM tasks WHERE id = n.id))))
            THEN 'Its mission has ended.'
        WHEN n.bound AND n.parent_id IS NOT NULL AND NOT EXISTS (SELECT FROM nodes
            WHERE id = n.parent_id AND finished_at IS NULL)
            THEN 'The work that it was part of has ended.'
        WHEN n.bound AND n.origin_run_id IS NOT NULL AND NOT EXISTS (SELECT FROM runs
            WHERE id = n.origin_run_id AND status <> 'cancelled')
            THEN 'The run that started it was stopped.' END;
END $$;

-- Whether it must wait for its mission to start or resume.
CREATE FUNCTION is_suspended(n nodes) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN n.mission_id IS NOT NULL
        AND EXISTS (SELECT FROM missions WHERE id = n.mission_id
            AND status IN ('draft', 'paused', 'budget_exhausted'));
END $$;
