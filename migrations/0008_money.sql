-- Money is counted in billionths of a US dollar.

CREATE TYPE call_purpose AS ENUM ('reply', 'summary', 'test', 'reflection', 'draft');

-- A row for each model call. It has no foreign keys: deleting a chat refunds nothing.
CREATE TABLE ledger (
    id uuid PRIMARY KEY,
    user_id uuid NOT NULL,
    agent_id uuid,
    project_id uuid,
    run_id uuid,
    provider_id uuid,
    model text NOT NULL,
    purpose call_purpose NOT NULL,
    input_tokens bigint NOT NULL, -- includes the next two
    cached_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL, -- includes the next
    reasoning_tokens bigint NOT NULL,
    nano_usd bigint NOT NULL CHECK (nano_usd >= 0),
    unpriced boolean NOT NULL,  -- the cost is unknown, which is not the same as nothing
    estimated boolean NOT NULL, -- the provider's own count never came
    milliseconds bigint NOT NULL,
    created_at timestamptz NOT NULL,
    mission_id uuid,
    sponsor_id uuid,                            -- a guest's
    own_provider boolean NOT NULL DEFAULT false -- a member's, who also sets its prices
);
CREATE INDEX ledger_by_time ON ledger (created_at);
CREATE INDEX ledger_by_user ON ledger (user_id, created_at);
CREATE INDEX ledger_by_run ON ledger (run_id);
CREATE INDEX ledger_by_mission ON ledger (mission_id) WHERE mission_id IS NOT NULL;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger
    EXECUTE FUNCTION refuse_change();

-- Why a call in the ledger failed. A provider's words may quote the prompt, so they go with the chat.
CREATE TABLE call_failures (
    id uuid PRIMARY KEY,
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    error text NOT NULL
);
CREATE INDEX call_failures_by_chat ON call_failures (chat_id);

-- A call in progress, and what it holds of which budgets.
CREATE TABLE reservations (
    id uuid PRIMARY KEY,
    estimate json NOT NULL, -- its ledger row, should its own never come
    held bigint NOT NULL,
    held_tokens bigint NOT NULL,
    held_in uuid[] NOT NULL,
    run_id uuid,
    lease uuid,
    expires_at timestamptz -- NULL while that lease holds that run
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

CREATE TYPE budget_period AS ENUM ('hour', 'day', 'month', 'total');
CREATE TYPE budget_unit AS ENUM ('usd', 'tokens');

-- With none of the four ids, it is the team's. Only a mission's are in total, or in tokens.
CREATE TABLE budgets (
    id uuid PRIMARY KEY,
    owner_id uuid NOT NULL REFERENCES users,
    by_admin boolean NOT NULL,
    user_id uuid REFERENCES users ON DELETE CASCADE,
    agent_id uuid REFERENCES agents ON DELETE CASCADE,
    project_id uuid REFERENCES projects ON DELETE CASCADE,
    mission_id uuid,
    label text, -- a mission's, in words
    scope_id uuid GENERATED ALWAYS AS (coalesce(user_id, agent_id, project_id, mission_id,
                                                '00000000-0000-0000-0000-000000000000')) STORED,
    period budget_period NOT NULL,
    unit budget_unit NOT NULL DEFAULT 'usd',
    cap bigint NOT NULL CHECK (cap >= 0),
    created_at timestamptz NOT NULL DEFAULT now(),

    -- Running totals of the ledger and the reservations, so that a call need add up neither.
    period_start timestamptz NOT NULL,
    spent bigint NOT NULL,             -- since period_start
    warned integer NOT NULL DEFAULT 0, -- the last percentage told, since period_start
    held bigint NOT NULL DEFAULT 0 CHECK (held >= 0),
    refused boolean NOT NULL DEFAULT false, -- a mission's has turned a call down

    UNIQUE (mission_id, unit),
    CHECK (num_nonnulls(user_id, agent_id, project_id, mission_id) <= 1)
) WITH (fillfactor = 20);
CREATE INDEX budgets_by_scope ON budgets (scope_id);

-- The scope_id of every budget that a call falls under. What a member's own provider claims to cost
-- is not the team's money, and must not use up a budget that others live on.
CREATE FUNCTION scopes_of(l ledger) RETURNS uuid[] IMMUTABLE
    RETURN ARRAY[l.user_id, l.sponsor_id, l.agent_id, l.mission_id,
        CASE WHEN NOT l.own_provider THEN l.project_id END,
        CASE WHEN NOT l.own_provider THEN '00000000-0000-0000-0000-000000000000'::uuid END];

CREATE FUNCTION amount_of(l ledger, unit budget_unit) RETURNS bigint IMMUTABLE
    RETURN CASE unit WHEN 'usd' THEN l.nano_usd ELSE l.input_tokens + l.output_tokens END;

CREATE FUNCTION period_began(period budget_period) RETURNS timestamptz STABLE
    RETURN CASE period WHEN 'total' THEN '-infinity' ELSE date_trunc(period::text, now(), 'UTC') END;

CREATE FUNCTION resets_at(b budgets) RETURNS timestamptz STABLE
    RETURN period_began(b.period) + ('1 ' || nullif(b.period, 'total'))::interval;

-- Nothing happens as a period ends: an old total simply stops counting.
CREATE FUNCTION spent_now(b budgets) RETURNS bigint STABLE
    RETURN CASE WHEN b.period_start >= period_began(b.period) THEN b.spent ELSE 0 END;

CREATE FUNCTION warning_level(spent bigint, cap bigint) RETURNS integer IMMUTABLE
    RETURN CASE WHEN spent = 0 THEN 0 WHEN spent >= cap * 0.95 THEN 95
                WHEN spent >= cap * 0.8 THEN 80 WHEN spent >= cap * 0.5 THEN 50 ELSE 0 END;

-- What a budget is for, in words that this reader may see.
CREATE FUNCTION budget_subject(b budgets, reader uuid) RETURNS text STABLE
    RETURN coalesce(
        b.label,
        (SELECT name FROM users WHERE id = b.user_id),
        (SELECT CASE WHEN may(a, reader, 'view') THEN 'the agent ' || a.name
                     ELSE 'an agent of ' || u.name END
         FROM agents a JOIN users u ON u.id = a.owner_id WHERE a.id = b.agent_id),
        (SELECT CASE WHEN may(p, reader, 'view') THEN 'the project ' || p.name
                     ELSE 'a project of ' || u.name END
         FROM projects p JOIN users u ON u.id = p.owner_id WHERE p.id = b.project_id),
        'the team');

CREATE TYPE stop_scope AS ENUM ('autonomous', 'all');

-- Has its one row while the stop is on.
CREATE TABLE emergency_stop (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    scope stop_scope NOT NULL,
    reason text,
    user_id uuid NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT now()
);
