#include "common/secret.h"
#include "common/settings.h"
#include "services/connectors/platform.h"

static Transport transport_named(const char *name)
{
    if (g_str_equal(name, "webhook"))
        return TRANSPORT_WEBHOOK;
    return g_str_equal(name, "connection") ? TRANSPORT_CONNECTION : TRANSPORT_AUTO;
}

Bot *bot_from_row(const PGresult *rows, GError **error)
{
    const char *id = row_text(rows, 0, "id");
    const char *sealed = row_text(rows, 0, "sealed_credentials");
    const Platform *platform = platform_find(row_text(rows, 0, "kind"), error);
    if (!platform)
        return NULL;

    Bot *bot = g_new(Bot, 1);
    *bot = (Bot){
        .id = id_from(id),
        .owner = id_from(row_text(rows, 0, "owner_id")),
        .platform = platform,
        /* Those that were sealed under another master key count as missing. */
        .credentials = secret_open_json(sealed, id),
        .identity = row_value(rows, 0, "identity"),
        .api_base = g_strdup(row_text(rows, 0, "api_base") ?: platform->api_base),
        .webhook_url =
            settings.public_url ? g_strconcat(settings.public_url, HOOK_PATH, id, NULL) : NULL,
        .transport = transport_named(row_text(rows, 0, "transport")),
        .enabled = row_bool(rows, 0, "enabled"),
        .revision = row_int(rows, 0, "revision"),
    };
    return bot;
}

Bot *bot_load(Db *db, const char *id, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(db, "SELECT " BOT_COLUMNS " FROM connectors k WHERE id = $1", DB_ARGS(id),
                     "connector", error);
    return rows ? bot_from_row(rows, error) : NULL;
}

void bot_free(Bot *bot)
{
    json_decref(bot->credentials);
    json_decref(bot->identity);
    g_free(bot->api_base);
    g_free(bot->webhook_url);
    g_free(bot);
}
