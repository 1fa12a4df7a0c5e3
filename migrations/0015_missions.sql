CREATE TYPE mission_status AS ENUM
    ('draft', 'running', 'paused', 'completed', 'failed', 'cancelled', 'budget_exhausted');

CREATE TYPE wave_phase AS ENUM (
    'between',  -- the next wave may go out; with no task left, the agent plans or claims
    'working',
    'auditing',
    'asking',   -- it has paused at a checkpoint or with a question
    'answered'  -- the agent has a turn in which to act on what the person wrote
);

-- Its caps on dollars and tokens are rows of budgets.
CREATE TABLE missions (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    conversation_id uuid, -- where its reports and questions also go, if that is still there
    title text NOT NULL,
    goal text NOT NULL,
    criteria text NOT NULL,
    check_command text NOT NULL,
    report_seconds integer CHECK (report_seconds > 0),
    max_turns integer CHECK (max_turns > 0),
    max_seconds integer CHECK (max_seconds > 0),
    created_at timestamptz NOT NULL DEFAULT now(),

    status mission_status NOT NULL DEFAULT 'draft',
    reason text,                          -- why it is not running
    asks boolean NOT NULL DEFAULT false,  -- it is paused until its owner writes in its chat
    changed_at timestamptz NOT NULL DEFAULT now(), -- when it got its status
    earlier_ms bigint NOT NULL DEFAULT 0, -- the time that it ran before then

    turns integer NOT NULL DEFAULT 0,
    idle_turns integer NOT NULL DEFAULT 0, -- these two count what happened in a row
    failures integer NOT NULL DEFAULT 0,
    run_id uuid,   -- the turn or evaluation whose end it has yet to take in
    claim text,    -- the agent says that it is done, and this has yet to be checked
    surrender text, -- or why it cannot be done
    feedback text, -- why the last claim was turned down, until the agent has been told
    next_at timestamptz NOT NULL DEFAULT now(),
    report_at timestamptz,
    lease uuid,    -- while a copy runs its check command
    deadline timestamptz,

    phase wave_phase, -- NULL unless it runs in waves, which the rest are for
    wave_width integer CHECK (wave_width > 0),
    max_waves integer CHECK (max_waves > 0),
    checkpoints boolean,
    worker_id uuid REFERENCES agents ON DELETE SET NULL,
    wave integer NOT NULL DEFAULT 0,       -- the last that went out
    asked_wave integer NOT NULL DEFAULT 0, -- the last after which it waited for a person
    asked_at timestamptz,
    questions text[] NOT NULL DEFAULT '{}' -- the calls that asked before the first plan
);
CREATE INDEX missions_by_worker ON missions (worker_id) WHERE worker_id IS NOT NULL;
CREATE INDEX missions_owner ON missions (owner_id, id);
CREATE INDEX missions_by_chat ON missions (chat_id);
CREATE UNIQUE INDEX missions_one_open ON missions (chat_id) WHERE status IN ('draft', 'running', 'paused');

ALTER TABLE budgets ADD FOREIGN KEY (mission_id) REFERENCES missions ON DELETE CASCADE;

CREATE FUNCTION mission_ms(m missions) RETURNS bigint STABLE
    RETURN m.earlier_ms + CASE m.status WHEN 'running'
        THEN (date_part('epoch', now() - m.changed_at) * 1000)::bigint ELSE 0 END;

-- The first three are the agent's; the rest, Covey's.
CREATE TYPE milestone_kind AS ENUM
    ('progress', 'claim', 'surrender', 'check', 'status', 'wave', 'error', 'recovery');

-- Rows of these two are only ever added, so writers cannot overwrite each other.
CREATE TABLE milestones (
    id uuid PRIMARY KEY,
    mission_id uuid NOT NULL REFERENCES missions ON DELETE CASCADE,
    kind milestone_kind NOT NULL,
    text text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX milestones_by_mission ON milestones (mission_id, id);

CREATE TABLE reports (
    id uuid PRIMARY KEY,
    mission_id uuid NOT NULL REFERENCES missions ON DELETE CASCADE,
    text text NOT NULL,
    final boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX reports_by_mission ON reports (mission_id, id);
