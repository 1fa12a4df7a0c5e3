-- Money is counted in billionths of a US dollar.

CREATE TYPE call_purpose AS ENUM ('reply', 'summary', 'test', 'reflection', 'draft', 'embedding');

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
    is_default boolean NOT NULL DEFAULT false, -- nobody chose it, so it goes by presumed_cost()
    created_at timestamptz NOT NULL DEFAULT now(),

    -- Running totals of the ledger and the reservations, so that a call need add up neither.
    period_start timestamptz NOT NULL,
    spent bigint NOT NULL,             -- since period_start
    warned integer NOT NULL DEFAULT 0, -- the last percentage told, since period_start
    held bigint NOT NULL DEFAULT 0 CHECK (held >= 0),
    refused boolean NOT NULL DEFAULT false, -- a mission's has turned a call down
    told_in timestamptz NOT NULL DEFAULT '-infinity', -- the last period in which any other's refusal was told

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

-- What a call counts for under a limit that nobody chose. Refusing a model with no price there would
-- stop it out of the box, so it is taken for a dear one: $5 a million tokens in, $0.50 cached, $25 out.
CREATE FUNCTION presumed_cost(l ledger) RETURNS bigint IMMUTABLE
    RETURN CASE WHEN l.unpriced
        THEN (l.input_tokens - l.cached_tokens) * 5000 + l.cached_tokens * 500 + l.output_tokens * 25000
        ELSE l.nano_usd END;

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

-- The next two are in PL/pgSQL so that a call under no budget does not pay for starting up the
-- statements that it does not need. Each takes the call's ledger row as JSON.

-- In each unit, the offer (usd, tokens) is the most that is wanted, or all that the tightest cap has
-- left. It is never cut to fit between other calls' reservations, which would shorten a reply that
-- could have waited. Nothing is reserved if the cap that is most in the way is short or crowded.
CREATE FUNCTION reserve_call(estimate json, lease uuid, expires_at timestamptz,
    least_usd bigint, most_usd bigint, least_tokens bigint, most_tokens bigint,
    OUT usd bigint, OUT tokens bigint,
    OUT tightest uuid, OUT is_money boolean, OUT is_short boolean, OUT is_crowded boolean)
LANGUAGE plpgsql AS $$
DECLARE
    entry ledger := json_populate_record(NULL::ledger, estimate);
    scopes uuid[] := scopes_of(entry);
    b budgets;
    caps uuid[] := '{}';
    is_presumed boolean := false;
BEGIN
    -- Under a cap that someone chose, the call is refused instead, and that cap must be the one named.
    IF entry.unpriced AND entry.mission_id IS NOT NULL THEN
        is_presumed := NOT EXISTS (
            SELECT FROM budgets WHERE scope_id = ANY (scopes) AND unit = 'usd' AND NOT is_default);
    END IF;
    IF is_presumed THEN
        least_usd := presumed_cost(entry);
        most_usd := least_usd;
    END IF;

    usd := most_usd;
    tokens := most_tokens;
    FOR b IN SELECT * FROM budgets WHERE scope_id = ANY (scopes) AND (unit = 'tokens' OR most_usd > 0)
             AND (is_presumed OR NOT (is_default AND entry.unpriced))
             ORDER BY id FOR NO KEY UPDATE LOOP
        caps := caps || b.id;
        IF b.unit = 'usd' THEN
            usd := least(usd, b.cap - spent_now(b));
        ELSE
            tokens := least(tokens, b.cap - spent_now(b));
        END IF;
    END LOOP;

    IF caps <> '{}' THEN
        SELECT id, unit = 'usd',
               unspent < CASE unit WHEN 'usd' THEN least_usd ELSE least_tokens END AS short,
               unspent - held < CASE unit WHEN 'usd' THEN usd ELSE tokens END AS crowded
        INTO tightest, is_money, is_short, is_crowded
        FROM (SELECT id, unit, held, cap - spent_now(c) AS unspent FROM budgets c WHERE id = ANY (caps)) c
        ORDER BY short DESC, crowded DESC, unspent LIMIT 1;
        IF is_short OR is_crowded THEN
            RETURN;
        END IF;
        UPDATE budgets SET held = held + CASE unit WHEN 'usd' THEN usd ELSE tokens END
        WHERE id = ANY (caps);
    END IF;
    INSERT INTO reservations
    VALUES (entry.id, estimate, usd, tokens, caps, entry.run_id, lease, expires_at);
END $$;

-- A call counts once, in the period in which it ends, and under budgets made while it ran too.
-- Returns those that have passed a level of warning.
CREATE FUNCTION settle_call(charged json) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
    entry ledger := json_populate_record(NULL::ledger, charged);
    scopes uuid[] := scopes_of(entry);
    freed record;
    to_warn uuid[];
BEGIN
    DELETE FROM reservations WHERE id = entry.id RETURNING * INTO freed;
    -- A worker that has lost its lease was frozen, and what it had read is no measure of what the
    -- model wrote meanwhile. It pays as a dead one does.
    IF entry.estimated AND freed.lease IS NOT NULL THEN
        IF EXISTS (SELECT FROM runs WHERE id = freed.run_id AND lease IS DISTINCT FROM freed.lease)
            AND (freed.estimate->>'output_tokens')::bigint > entry.output_tokens THEN
            entry := json_populate_record(NULL::ledger, freed.estimate);
        END IF;
    END IF;
    INSERT INTO ledger VALUES (entry.*) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    -- Whoever makes a budget locks the table, so their sum has this row or this finds their budget.
    PERFORM FROM budgets WHERE scope_id = ANY (scopes) ORDER BY id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    WITH totals AS (
        UPDATE budgets b SET
            spent = spent_now(b) + CASE WHEN is_default THEN presumed_cost(entry) ELSE amount_of(entry, unit) END,
            warned = CASE WHEN period_start >= period_began(period) THEN warned ELSE 0 END,
            period_start = greatest(period_start, period_began(period)),
            held = held - CASE WHEN id = ANY (freed.held_in)
                               THEN CASE unit WHEN 'usd' THEN freed.held ELSE freed.held_tokens END
                               ELSE 0 END
        WHERE scope_id = ANY (scopes) RETURNING id, warning_level(spent, cap) > warned AS warns)
    SELECT array_agg(id) INTO to_warn FROM totals WHERE warns;
    RETURN to_warn;
END $$;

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
-- Services forbid scans by making them seem vastly dear. Without this index, a query that asks after
-- the stop would bear that cost whatever it did, and could not tell its good plans from its bad.
CREATE INDEX emergency_stop_scope ON emergency_stop (scope);
