CREATE TYPE beat_outcome AS ENUM ('quiet', 'alert', 'failed', 'aborted', 'skipped');

-- An agent's heartbeat, under the agent's id.
CREATE TABLE heartbeats (
    id uuid PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    owner_id uuid NOT NULL REFERENCES users,
    every_seconds integer NOT NULL CHECK (every_seconds > 0),
    checklist text NOT NULL,
    has_work boolean NOT NULL, -- the checklist asks for something
    active_from time,
    active_until time CHECK ((active_from IS NULL) = (active_until IS NULL)),
    time_zone text NOT NULL,
    chat_id uuid REFERENCES chats ON DELETE SET NULL,     -- the one that its owner chose
    own_chat_id uuid REFERENCES chats ON DELETE SET NULL, -- the one made for want of that
    conversation_id uuid REFERENCES conversations ON DELETE SET NULL,

    counted_from timestamptz NOT NULL DEFAULT now(), -- when the present interval began
    held_until timestamptz,                          -- nothing starts a beat before this
    asked boolean NOT NULL DEFAULT false,            -- its owner wants a beat now
    paused_reason text,
    run_id uuid,         -- the beat whose end has not been noted
    next_at timestamptz, -- follows from all of the above, and from its wakes

    failures integer NOT NULL DEFAULT 0, -- in a row
    spent bigint NOT NULL DEFAULT 0,     -- these two as for a schedule
    spent_on date,
    last_outcome beat_outcome,
    last_at timestamptz,
    last_run_id uuid,
    last_error text,
    alert_run_id uuid, -- the last beat that had something to say
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX heartbeats_due ON heartbeats (next_at) WHERE next_at IS NOT NULL;
CREATE INDEX heartbeats_beating ON heartbeats (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX heartbeats_by_owner ON heartbeats (owner_id, id);
CREATE INDEX heartbeats_by_chat ON heartbeats (chat_id) WHERE chat_id IS NOT NULL;
CREATE INDEX heartbeats_by_own_chat ON heartbeats (own_chat_id) WHERE own_chat_id IS NOT NULL;
CREATE INDEX heartbeats_by_conversation ON heartbeats (conversation_id)
    WHERE conversation_id IS NOT NULL;

-- What has happened that an agent should look at. It stays until a beat has completed with it.
CREATE TABLE wakes (
    id uuid PRIMARY KEY,
    heartbeat_id uuid NOT NULL REFERENCES heartbeats ON DELETE CASCADE,
    text text NOT NULL,
    times bigint NOT NULL DEFAULT 1,
    depth integer NOT NULL,               -- 0 from a person, and more from an agent's run
    taken boolean NOT NULL DEFAULT false, -- it is in the prompt of the present beat
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX wakes_by_heartbeat ON wakes (heartbeat_id, id);

CREATE INDEX runs_hidden ON runs (chat_id, turn) WHERE quiet OR retried OR NOT in_history;
