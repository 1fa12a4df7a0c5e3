CREATE TABLE workflows (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    visibility visibility NOT NULL,
    version integer NOT NULL DEFAULT 1, -- counts changes to the definition
    definition text NOT NULL,           -- as it was written; the next four are made from it
    name text NOT NULL,
    description text NOT NULL,
    plan jsonb NOT NULL, -- see services/missions/workflows/plan.h
    outline json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX workflows_name ON workflows (owner_id, name);
CREATE UNIQUE INDEX workflows_team_name ON workflows (name) WHERE visibility = 'team';

-- A run acts as its person, so they run another's workflow only in a version that they have read.
CREATE TABLE workflow_acceptances (
    workflow_id uuid NOT NULL REFERENCES workflows ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    version integer NOT NULL,
    PRIMARY KEY (workflow_id, owner_id)
);

CREATE FUNCTION may_see(w workflows, person uuid) RETURNS boolean IMMUTABLE
    RETURN w.owner_id = person OR w.visibility = 'team';

CREATE FUNCTION is_accepted(w workflows, person uuid) RETURNS boolean STABLE
    RETURN w.owner_id = person OR EXISTS (SELECT FROM workflow_acceptances a
        WHERE (a.workflow_id, a.owner_id, a.version) = (w.id, person, w.version));

-- The agent that a step means by a name or an id: the person's own first, then the team's. A step
-- that names none, which the plan writes as '', means the run's.
CREATE FUNCTION workflow_agent(wanted text, person uuid, fallback uuid) RETURNS uuid STABLE
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM agents a WHERE may(a, person, 'participate')
        AND (lower(name) = lower(wanted) OR id = CASE WHEN wanted = '' THEN fallback
             WHEN wanted ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN wanted::uuid END)
        ORDER BY owner_id = person DESC, team_access DESC, id LIMIT 1);
END $$;

-- Why the person cannot run it; NULL if they can.
CREATE FUNCTION workflow_problem(workflow uuid, person uuid, fallback uuid) RETURNS text STABLE
LANGUAGE plpgsql AS $$
DECLARE w workflows;
BEGIN
    SELECT * INTO w FROM workflows seen WHERE id = workflow AND may_see(seen, person);
    IF w.id IS NULL THEN
        RETURN 'Its workflow was deleted or is no longer shared.';
    ELSIF NOT is_accepted(w, person) THEN
        RETURN format('The workflow “%s” is someone else''s, and would act as you. Read its version %s'
            ' under Workflows, and accept it.', w.name, w.version);
    END IF;
    RETURN (SELECT CASE WHEN key = '' THEN
            format('The step “%s” names no agent, so choose one that you may use.', value)
        ELSE format('The step “%s” needs the agent “%s”, and you may use none of that name.', value, key) END
        FROM jsonb_each_text(w.plan->'agents')
        WHERE workflow_agent(key, person, fallback) IS NULL LIMIT 1);
END $$;

CREATE TYPE workflow_source AS ENUM ('person', 'agent', 'schedule', 'webhook');

-- Its graph's first node stands for the whole run, and each of the others for one run of a step.
CREATE TABLE workflow_runs (
    id uuid PRIMARY KEY REFERENCES graphs ON DELETE CASCADE,
    owner_id uuid NOT NULL,
    workflow_id uuid, -- which may be changed or gone; the next five are copies
    version integer NOT NULL,
    name text NOT NULL,
    definition text NOT NULL,
    plan jsonb NOT NULL,
    outline json NOT NULL,
    agent_ids jsonb NOT NULL, -- by the plan's names for them
    source workflow_source NOT NULL,
    input text NOT NULL,
    status run_status NOT NULL DEFAULT 'running', -- these three follow the first node
    error text,
    finished_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX workflow_runs_owner ON workflow_runs (owner_id, id);
CREATE INDEX workflow_runs_by_workflow ON workflow_runs (workflow_id, owner_id, id);

CREATE INDEX nodes_of_step ON nodes (graph_id, (data->>'step'), number) WHERE data ? 'scope';

CREATE VIEW workflow_approvals AS
    SELECT id, graph_id AS run_id, owner_id, title AS step, brief AS question, started_at
    FROM nodes WHERE status = 'waiting' AND data ? 'asks_person';
CREATE INDEX nodes_asking ON nodes (owner_id, graph_id) WHERE status = 'waiting' AND data ? 'asks_person';

-- It may be gone, which starting notices.
ALTER TABLE webhooks ADD workflow_id uuid;

ALTER TABLE webhook_receipts ADD workflow_run_id uuid;
CREATE INDEX webhook_receipts_by_workflow_run ON webhook_receipts (workflow_run_id)
    WHERE workflow_run_id IS NOT NULL;

CREATE OR REPLACE FUNCTION problem_of(w webhooks) RETURNS text STABLE RETURN CASE
    WHEN w.workflow_id IS NULL
        AND NOT EXISTS (SELECT FROM agents a WHERE id = w.agent_id AND may(a, w.owner_id, 'participate'))
        THEN 'The webhook''s agent was deleted or is no longer shared. Give it another.'
    WHEN (SELECT NOT may(p, w.owner_id, 'view') FROM projects p WHERE id = w.project_id)
        THEN 'The webhook''s project is no longer shared. Give it another, or none.'
    WHEN w.workflow_id IS NOT NULL THEN workflow_problem(w.workflow_id, w.owner_id, w.agent_id) END;
