#include "services/chat/turn/lineup.h"

#include "common/endpoint.h"
#include "common/secret.h"
#include "common/text.h"
#include "common/visibility.h"

/* Nothing here may vary between turns, or providers' caches and signatures stop matching. */
static char *system_prompt(const PGresult *rows)
{
    GString *prompt = g_string_new(NULL);
    g_string_printf(prompt, "You are %s, an AI agent. Your replies are shown as Markdown.",
                    row_text(rows, 0, "name"));

    static const char *const parts[] = { "personality", "instructions", "chat_instructions" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!text_is_blank(row_text(rows, 0, parts[i])))
            g_string_append_printf(prompt, "\n\n%s", row_text(rows, 0, parts[i]));
    return g_string_free(prompt, false);
}

static char *replay_key(const Lineup *lineup, int row)
{
    const char *base_url = row_text(lineup->rows, row, "base_url");
    g_autofree char *identity =
        g_strjoin("\n", row_text(lineup->rows, row, "provider_id"), base_url ? base_url : "",
                  row_text(lineup->rows, row, "model"), lineup->system, NULL);
    return secret_hash(identity);
}

/* The least of the run's and the agent's limits, and of the model's if either has one. */
static int64_t output_limit(const Run *run, const PGresult *rows, int row)
{
    int64_t limit = row_int(rows, row, "agent_max");
    int64_t model_max = row_int(rows, row, "model_max");
    if (run->max_output_tokens > 0 && (limit == 0 || run->max_output_tokens < limit))
        limit = run->max_output_tokens;
    return model_max > 0 ? MIN(limit, model_max) : limit;
}

static void set_prices(Candidate *candidate, const PGresult *rows, int row)
{
    double unknown = candidate->endpoint.preset->local ? 0 : PRICE_UNKNOWN;
    candidate->input_price = row_number(rows, row, "input_usd_per_mtok", unknown);
    candidate->output_price = row_number(rows, row, "output_usd_per_mtok", unknown);
    candidate->cached_price = row_number(rows, row, "cached_usd_per_mtok", candidate->input_price);
}

static void load_candidate(Lineup *lineup, const Run *run, int row)
{
    const PGresult *rows = lineup->rows;
    Candidate *candidate = &lineup->candidates[row];
    candidate->model = row_text(rows, row, "model");
    candidate->replay_key = replay_key(lineup, row);
    candidate->max_output_tokens = output_limit(run, rows, row);

    if (!row_bool(rows, row, "shared"))
        fail(&candidate->unusable, APP_ERROR_CONFLICT,
             "The agent's provider is no longer shared. Give the agent another model.");
    else if (endpoint_from_row(&candidate->endpoint, rows, row, &candidate->unusable))
        set_prices(candidate, rows, row);
}

Lineup *lineup_load(Db *db, const Run *run, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT a.name, a.personality, a.instructions, c.instructions AS chat_instructions,"
        " nullif(a.reasoning, 'default') AS effort, a.max_output_tokens AS agent_max, m.model,"
        " k.max_output_tokens AS model_max, k.input_usd_per_mtok, k.output_usd_per_mtok,"
        " k.cached_usd_per_mtok, " ENDPOINT_COLUMNS ", " SQL_VISIBLE(
            "p",
            "a.owner_id") " AND (p.owner_id = $1 OR " SQL_TRUSTED_PROVIDER ") AS shared"
                          " FROM chats c JOIN agents a ON a.id = c.agent_id JOIN agent_models m ON m.agent_id = a.id"
                          " JOIN providers p ON p.id = m.provider_id"
                          " LEFT JOIN provider_models k ON (k.provider_id, k.id) = (p.id, m.model)"
                          " WHERE c.owner_id = $1 AND c.id = $2 AND " SQL_VISIBLE(
                              "a", "$1") " ORDER BY m.position",
        DB_ARGS(run->owner.text, run->chat.text), error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_CONFLICT, NO_AGENT);

    Lineup *lineup = g_new0(Lineup, 1);
    lineup->system = system_prompt(rows);
    lineup->effort = row_text(rows, 0, "effort");
    lineup->n_candidates = (size_t)PQntuples(rows);
    lineup->candidates = g_new0(Candidate, lineup->n_candidates);
    lineup->rows = g_steal_pointer(&rows);
    for (size_t i = 0; i < lineup->n_candidates; i++)
        load_candidate(lineup, run, (int)i);
    return lineup;
}

void lineup_free(Lineup *lineup)
{
    for (size_t i = 0; i < lineup->n_candidates; i++) {
        endpoint_clear(&lineup->candidates[i].endpoint);
        g_clear_error(&lineup->candidates[i].unusable);
        g_free(lineup->candidates[i].replay_key);
    }
    g_free(lineup->candidates);
    g_free(lineup->system);
    PQclear(lineup->rows);
    g_free(lineup);
}
