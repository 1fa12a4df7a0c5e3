#include "common/money/ledger.h"

#include "common/money/alerts.h"
#include "common/settings.h"

/* The transaction's commit returns before it is on disk; the next that waits takes it along. */
#define WITHOUT_WAITING "set_config('synchronous_commit', 'off', true)"

static char *format_entry(const Charge *charge, Tokens tokens, bool estimated, int64_t milliseconds)
{
    tokens = tokens_checked(tokens);
    json_auto_t *entry = json_pack(
        "{s:s, s:s, s:s, s:s, s:s*, s:s*, s:s*, s:s*, s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:b, s:I, s:s, s:b, s:s*, s:s*}",
        "id", charge->id.text, "purpose", charge->purpose, "model", charge->model, "user_id",
        charge->user_id, "agent_id", charge->agent_id, "project_id", charge->project_id,
        "provider_id", charge->provider_id, "run_id", charge->run_id, "input_tokens",
        (json_int_t)tokens.input, "cached_tokens", (json_int_t)tokens.cached, "cache_write_tokens",
        (json_int_t)tokens.cache_write, "output_tokens", (json_int_t)tokens.output,
        "reasoning_tokens", (json_int_t)tokens.reasoning, "nano_usd",
        (json_int_t)price_of(&charge->prices, tokens), "unpriced",
        price_is_unknown(&charge->prices, tokens), "estimated", estimated, "milliseconds",
        (json_int_t)milliseconds, "created_at", "now", "own_provider", charge->own_provider,
        "sponsor_id", charge->sponsor_id, "mission_id", charge->mission_id);
    return json_format(entry);
}

/* Reserving */

/* This write does wait for the disk, so the reservation is there before any money is spent. */
static bool confirm(Db *db, const Charge *charge, Tokens estimate, int64_t max_output,
                    GError **error)
{
    estimate.output = MIN(estimate.output, max_output);
    g_autofree char *entry = format_entry(charge, estimate, true, 0);
    return db_exec(db, "UPDATE reservations SET estimate = $2 WHERE id = $1",
                   DB_ARGS(charge->id.text, entry), error);
}

Reserved ledger_reserve(Db *db, const Charge *charge, const Need *need, int64_t *max_output,
                        GError **error)
{
    /* No cap has room for a price that is unknown. For a default one, reserve_call() presumes it.
     */
    const Prices *prices = &charge->prices;
    int64_t least =
        prices->known ? price_bound(prices, need->most_input, need->least_output) : G_MAXINT64;
    int64_t most =
        prices->known ? price_bound(prices, need->most_input, need->most_output) : G_MAXINT64;

    g_autofree char *estimate = format_entry(charge, need->estimate, true, 0);
    int64_t least_tokens = need->most_input + need->least_output;
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT *, " WITHOUT_WAITING " FROM reserve_call($1, $2, in_ms($3), $4, $5, $6, $7)",
        DB_ARGS(estimate, charge->lease,
                charge->lease ? NULL : DB_INT(need->timeout_ms + settings.lease_ms), DB_INT(least),
                DB_INT(most), DB_INT(least_tokens), DB_INT(need->most_input + need->most_output)),
        error);
    if (!rows)
        return RESERVE_FAILED;

    const char *budget_id = row_text(rows, 0, "tightest");
    if (!budget_id)
        return RESERVE_UNCAPPED;
    if (row_bool(rows, 0, "is_short")) {
        bool is_money = row_bool(rows, 0, "is_money");
        alerts_explain_refusal(db, budget_id, charge, is_money ? least : least_tokens, error);
        return RESERVE_FAILED;
    }
    if (row_bool(rows, 0, "is_crowded")) {
        alerts_explain_wait(db, budget_id, charge, error);
        return RESERVE_LATER;
    }
    *max_output =
        price_affordable(prices, need->most_input, row_int(rows, 0, "tokens") - need->most_input,
                         row_int(rows, 0, "usd"));
    return confirm(db, charge, need->estimate, *max_output, error) ? RESERVE_CAPPED
                                                                   : RESERVE_FAILED;
}

bool ledger_check_uncapped(Db *db, const Charge *charge, GError **error)
{
    g_autofree char *entry = format_entry(charge, (Tokens){ 0 }, true, 0);
    g_autoptr(PGresult) caps =
        db_query(db,
                 "SELECT id FROM budgets WHERE scope_id = ANY ((SELECT scopes_of(l)"
                 " FROM json_populate_record(NULL::ledger, $1) l)::uuid[]) AND NOT is_default"
                 " ORDER BY unit, id LIMIT 1",
                 DB_ARGS(entry), error);
    if (PQntuples(caps) > 0)
        alerts_explain_unmetered(db, row_text(caps, 0, "id"), charge, error);
    return caps && PQntuples(caps) == 0;
}

/* Settling */

static bool settle(Db *db, const char *entry, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT settle_call($1) AS to_warn, " WITHOUT_WAITING, DB_ARGS(entry), error);
    if (rows && row_text(rows, 0, "to_warn"))
        alerts_warn(db, row_text(rows, 0, "to_warn"));
    return rows != NULL;
}

bool ledger_settle(Db *db, const Charge *charge, Tokens tokens, bool estimated,
                   int64_t milliseconds, GError **error)
{
    g_autofree char *entry = format_entry(charge, tokens, estimated, milliseconds);
    return settle(db, entry, error);
}

/* A cancelled run's worker is still there, and gets a moment to settle for the true amount. */
bool ledger_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) dead = db_query(
        db,
        "WITH orphaned AS (UPDATE reservations SET expires_at = in_ms($1) WHERE id IN ("
        "  SELECT id FROM reservations v WHERE expires_at IS NULL AND NOT EXISTS ("
        "   SELECT FROM runs WHERE id = v.run_id AND lease = v.lease AND status = 'running')"
        "  FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT estimate FROM reservations WHERE expires_at < now()",
        DB_ARGS(DB_INT(settings.lease_ms / 2)), error);
    for (int row = 0; row < PQntuples(dead); row++)
        if (!settle(db, row_text(dead, row, "estimate"), error))
            return false;
    return dead != NULL;
}
