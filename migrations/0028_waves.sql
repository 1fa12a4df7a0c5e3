CREATE TYPE plan_status AS ENUM (
    'pending', 'out',
    'failed', -- it has earned the recovery wave
    'stuck',  -- it needs a person
    'accepted', 'dropped');

-- What the agent planned. A task goes on the mission's board with its first wave.
CREATE TABLE planned_tasks (
    mission_id uuid NOT NULL REFERENCES missions ON DELETE CASCADE,
    number integer NOT NULL, -- from 1, through all its plans
    title text NOT NULL,
    objective text NOT NULL,
    done_when text NOT NULL,
    check_command text,
    scope text NOT NULL,
    template text NOT NULL,
    after integer[] NOT NULL, -- lower numbers, so there is no cycle

    status plan_status NOT NULL DEFAULT 'pending',
    task_id uuid,  -- its node, unless someone has deleted that
    error text,    -- of its last failure, if it has had one
    answer text,   -- what the person last said about the work
    PRIMARY KEY (mission_id, number)
);

CREATE TYPE wave_outcome AS ENUM (
    'working',
    'reported', -- its result awaits the audit
    'accepted', 'rejected', 'failed');

-- A task's part in one wave. Its node is used again for a recovery, so the result is kept here.
CREATE TABLE wave_tasks (
    mission_id uuid NOT NULL,
    wave integer NOT NULL,
    number integer NOT NULL,
    is_recovery boolean NOT NULL,
    worker text NOT NULL, -- the agent's name
    outcome wave_outcome NOT NULL DEFAULT 'working',
    result text,
    note text, -- the error, or what the audit said
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (mission_id, wave, number),
    FOREIGN KEY (mission_id, number) REFERENCES planned_tasks ON DELETE CASCADE
);

-- Whether its wave has workers, none of whose ends it has yet to take in.
CREATE FUNCTION is_waiting_for_wave(m missions) RETURNS boolean STABLE
    RETURN m.phase IS NOT DISTINCT FROM 'working' AND (
        SELECT coalesce(bool_and(n.id IS NOT NULL AND n.finished_at IS NULL), false)
        FROM wave_tasks w JOIN planned_tasks p USING (mission_id, number)
        LEFT JOIN nodes n ON n.id = p.task_id
        WHERE (w.mission_id, w.wave, w.outcome) = (m.id, m.wave, 'working'));
