-- A reminder is set by the `remind` tool, and a loop by /loop.
CREATE TYPE schedule_kind AS ENUM ('schedule', 'reminder', 'loop');
CREATE TYPE missed_policy AS ENUM ('merge', 'skip', 'each');
CREATE TYPE overlap_policy AS ENUM ('skip', 'queue');

CREATE TABLE schedules (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    kind schedule_kind NOT NULL,
    name text NOT NULL,
    prompt text NOT NULL,
    depth integer NOT NULL,    -- that of its runs; above 0 if an agent made it

    has_own_chat boolean NOT NULL, -- made when it is needed, from the agent and the project
    agent_id uuid REFERENCES agents ON DELETE SET NULL,
    project_id uuid,               -- this and the conversation may be gone, which firing notices
    conversation_id uuid,
    workflow_id uuid,              -- so may this; an occurrence's run_id is then a workflow's run
    chat_id uuid REFERENCES chats ON DELETE SET NULL,

    -- With neither cron nor every_seconds, it occurs once, at starts_at.
    cron text,
    every_seconds integer CHECK (every_seconds > 0),
    starts_at timestamptz,
    ends_at timestamptz,
    time_zone text NOT NULL,
    description text NOT NULL,
    missed missed_policy NOT NULL,
    overlap overlap_policy NOT NULL,

    due_at timestamptz,  -- its first occurrence that is not yet recorded; NULL if there is none
    next_at timestamptz, -- when to deal with that: later if it waits to catch up, NULL if paused
    status text NOT NULL GENERATED ALWAYS AS (CASE
        WHEN due_at IS NULL THEN 'completed' WHEN next_at IS NULL THEN 'paused' ELSE 'active' END) STORED,
    problem text,        -- why it paused itself, or why its latest run failed
    spent bigint NOT NULL DEFAULT 0, -- billionths of a dollar, by the runs that ended on spent_on
    spent_on date,                   -- in UTC
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX schedules_next ON schedules (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX schedules_owner ON schedules (owner_id, id);
CREATE INDEX schedules_by_agent ON schedules (agent_id);
CREATE INDEX schedules_by_chat ON schedules (chat_id) WHERE chat_id IS NOT NULL;

CREATE TYPE occurrence_outcome AS ENUM ('run', 'merged', 'skipped');

-- Neighbours that did not run, for the same reason, share a row.
CREATE TABLE occurrences (
    id uuid PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY,
    schedule_id uuid NOT NULL REFERENCES schedules ON DELETE CASCADE,
    outcome occurrence_outcome NOT NULL,
    reason text,
    due_at timestamptz NOT NULL,
    last_due_at timestamptz NOT NULL,
    count bigint NOT NULL CHECK (count > 0),
    manual boolean NOT NULL,
    run_id uuid CHECK ((run_id IS NOT NULL) = (outcome = 'run')), -- goes with its chat
    next_at timestamptz, -- when to look at how that run went; NULL once it has ended
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX occurrences_by_schedule ON occurrences (schedule_id, number);
CREATE INDEX occurrences_next ON occurrences (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX occurrences_open ON occurrences (schedule_id) WHERE next_at IS NOT NULL;
CREATE INDEX deliveries_by_run ON deliveries (run_id) WHERE run_id IS NOT NULL;

-- One row: the latest slot that was given to a late schedule.
CREATE TABLE catch_up (
    slot timestamptz NOT NULL DEFAULT 'epoch',
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO catch_up DEFAULT VALUES;

-- The code counts in milliseconds since 1970.
CREATE FUNCTION from_moment(moment bigint) RETURNS timestamptz STABLE
    RETURN 'epoch'::timestamptz + moment / 1000 * interval '1 s' + moment % 1000 * interval '1 ms';
CREATE FUNCTION to_moment(t timestamptz) RETURNS bigint STABLE
    RETURN floor(extract(epoch FROM t) * 1000);
