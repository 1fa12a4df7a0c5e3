#include "services/chat/aside.h"

#include "common/endpoint.h"
#include "common/slots.h"
#include "common/text.h"
#include "services/chat/meter.h"

/* An aside may hold a request thread while it waits, so some must be left for everything else. */
enum { MAX_AT_ONCE = 6, MAX_MS = 3 * 60 * 1000 };

static PGresult *read_model(Db *db, const Aside *aside, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT m.model, k.context_tokens, k.max_output_tokens, NOT is_trusted(p) AS is_own,"
        " may_use(p, a.owner_id) AND (p.owner_id = $1 OR is_trusted(p)) AS has_provider,"
        " EXISTS (SELECT FROM emergency_stop WHERE scope = 'all') AS is_stopped,"
        " " PRICE_COLUMNS ", " ENDPOINT_COLUMNS
        " FROM agents a JOIN agent_models m ON m.agent_id = a.id"
        " JOIN providers p ON p.id = m.provider_id"
        " LEFT JOIN provider_models k ON (k.provider_id, k.id) = (p.id, m.model)"
        " WHERE a.id = $2 AND may(a, $1, 'participate') ORDER BY m.position LIMIT 1",
        DB_ARGS(aside->person_id, aside->agent_id), "agent", error);
    if (rows && row_bool(rows, 0, "is_stopped"))
        return fail_null(error, APP_ERROR_CONFLICT, "An admin has stopped all agents.");
    if (rows && !row_bool(rows, 0, "has_provider"))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The agent's provider is not shared with you. Choose another agent.");
    return g_steal_pointer(&rows);
}

static bool call_metered(Db *db, const Aside *aside, const PGresult *rows, Reply *reply,
                         GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    if (!endpoint_from_row(&endpoint, rows, 0, error))
        return false;

    int64_t model_max = row_int(rows, 0, "max_output_tokens");
    Prompt prompt = {
        .model = row_text(rows, 0, "model"),
        .system = aside->system,
        .messages = &(PromptMessage){ .role = PROMPT_USER, .text = aside->text },
        .n_messages = 1,
        .max_output_tokens = MIN(aside->max_output_tokens, model_max ?: G_MAXINT64),
        .context_tokens = row_int(rows, 0, "context_tokens"),
    };
    g_auto(Cancel) never = { 0 };
    Meter meter = {
        .db = db,
        .charge = {
            .purpose = aside->purpose,
            .model = prompt.model,
            .prices = meter_prices(endpoint.preset, rows, 0),
            .own_provider = row_bool(rows, 0, "is_own"),
            .user_id = aside->person_id,
            .agent_id = aside->agent_id,
            .project_id = aside->project_id,
            .provider_id = row_text(rows, 0, "provider_id"),
        },
        .preset = endpoint.preset,
        .limits = { .context_tokens = prompt.context_tokens,
                    .model_max_output = model_max },
        /* This is also how long the reservation lasts. */
        .wait_ms = MAX_MS,
        .cancel = aside->cancel ?: &never,
    };
    return meter_call(&meter, &endpoint, &prompt, reply, error);
}

char *aside_ask(Db *db, const Aside *aside, GError **error)
{
    static Slots asking = { .most = MAX_AT_ONCE };
    g_autoptr(PGresult) rows = read_model(db, aside, error);
    if (!rows)
        return NULL;

    g_autoptr(Slot) slot = slot_take(&asking);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "Covey is busy with others' requests. Try again shortly.");

    g_autoptr(Reply) reply = reply_new();
    g_autoptr(GError) cause = NULL;
    call_metered(db, aside, rows, reply, &cause);
    if (cause)
        return fail_null(error, cause->domain == APP_ERROR ? cause->code : APP_ERROR_UPSTREAM, "%s",
                         cause->message);
    if (reply->truncated)
        return fail_null(error, APP_ERROR_UPSTREAM, "The model's answer was cut off.");
    if (text_is_blank(reply->text->str))
        return fail_null(error, APP_ERROR_UPSTREAM, "The model's answer was empty.");
    return g_strdup(reply->text->str);
}
