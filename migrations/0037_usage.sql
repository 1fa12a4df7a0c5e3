-- Every time zone's days begin on a quarter of an hour.
CREATE FUNCTION quarter_of(t timestamptz) RETURNS timestamptz IMMUTABLE
    RETURN date_bin('15 minutes', t, '2000-01-01Z');

-- Each call in the ledger, as a sum of one.
CREATE VIEW usage_calls AS
    SELECT created_at AS at, user_id, agent_id, project_id, model, 1::bigint AS calls, nano_usd,
        input_tokens, cached_tokens, cache_write_tokens, output_tokens, reasoning_tokens,
        unpriced::integer::bigint AS unpriced, estimated::integer::bigint AS estimated
    FROM ledger;

-- Those added up by the quarter of an hour, from the first without a gap. A sweep does that, so a
-- model call pays nothing for it.
CREATE TABLE usage_quarters AS TABLE usage_calls WITH NO DATA;
CREATE INDEX usage_quarters_by_time ON usage_quarters (at);
CREATE INDEX usage_quarters_by_user ON usage_quarters (user_id, at);

-- Every call before this has long been committed.
CREATE FUNCTION usage_closed_until() RETURNS timestamptz STABLE
    RETURN quarter_of(now() - interval '1 hour');

CREATE FUNCTION usage_summed_until() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN least(usage_closed_until(),
                 coalesce((SELECT max(at) + interval '15 minutes' FROM usage_quarters), '-infinity'));
END $$;

CREATE FUNCTION add_quarters(since timestamptz, until timestamptz) RETURNS void
BEGIN ATOMIC
    INSERT INTO usage_quarters
    SELECT quarter_of(at), user_id, agent_id, project_id, model, count(*), sum(nano_usd),
        sum(input_tokens), sum(cached_tokens), sum(cache_write_tokens), sum(output_tokens),
        sum(reasoning_tokens), sum(unpriced), sum(estimated)
    FROM usage_calls WHERE at >= since AND at < until GROUP BY 1, 2, 3, 4, 5 ORDER BY 1;
END;

-- Adds up the quarters that hold the next so many calls, and says whether there were any.
CREATE FUNCTION sum_up_usage(n_calls integer DEFAULT 2000) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    first timestamptz;
    last timestamptz;
BEGIN
    LOCK usage_quarters IN EXCLUSIVE MODE;
    DELETE FROM usage_quarters WHERE at >= usage_closed_until(); -- the clock has been put back
    SELECT quarter_of(min(created_at)), quarter_of(max(created_at)) INTO first, last
    FROM (SELECT created_at FROM ledger
          WHERE created_at >= usage_summed_until() AND created_at < usage_closed_until()
          ORDER BY created_at LIMIT n_calls) next_calls;
    IF first IS NOT NULL THEN
        PERFORM add_quarters(first, last + interval '15 minutes');
    END IF;
    RETURN first IS NOT NULL;
END $$;

-- The quarters that have lost calls to retention are added up again.
CREATE FUNCTION sum_up_again() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    quarters timestamptz[] := array(SELECT DISTINCT quarter_of(created_at) FROM gone);
BEGIN
    LOCK usage_quarters IN EXCLUSIVE MODE;
    WITH stale AS (DELETE FROM usage_quarters WHERE at = ANY (quarters) RETURNING at)
    SELECT array(SELECT DISTINCT at FROM stale) INTO quarters;
    PERFORM add_quarters(at, at + interval '15 minutes') FROM unnest(quarters) at;
    RETURN NULL;
END $$;
CREATE TRIGGER sum_up_again AFTER DELETE ON ledger REFERENCING OLD TABLE AS gone
    EXECUTE FUNCTION sum_up_again();

-- Sums that make up the period: its whole quarters that have been added up, and the calls on either
-- side of them. The planner inlines this, so a caller's conditions reach the indexes.
CREATE FUNCTION usage_between(since timestamptz, until timestamptz) RETURNS SETOF usage_quarters STABLE
BEGIN ATOMIC
    WITH whole AS NOT MATERIALIZED (
        SELECT first, greatest(first, least(quarter_of(until), usage_summed_until())) AS after
        FROM (SELECT quarter_of(since + interval '15 minutes' - interval '1 microsecond') AS first) f)
    SELECT q.* FROM usage_quarters q, whole WHERE at >= first AND at < after
    UNION ALL SELECT c.* FROM usage_calls c, whole WHERE at >= since AND at < least(first, until)
    UNION ALL SELECT c.* FROM usage_calls c, whole WHERE at >= after AND at < until;
END;
