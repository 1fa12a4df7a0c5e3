#include "services/storage/backup/credentials.h"

#include "services/storage/backup/sql.h"

#define OWNER "(SELECT email FROM users WHERE id = s.owner_id)"

/* s is the staged row, and l the live one. A secret goes only where it was saved to go. */
static const struct {
    const char *table;
    const char *column;
    const char *same;
    const char *label;
    bool is_optional; /* the rest stay as '', which opens under no key */
} credentials[] = {
    { "users", "password_hash", "(s.id, lower(s.email)) = (l.id, lower(l.email))",
      "'the password of ' || email", true },
    { "providers", "sealed_key",
      "s.id = l.id AND (s.kind, s.base_url) IS NOT DISTINCT FROM (l.kind, l.base_url)",
      "format('the key of the provider %s (%s)', name, " OWNER ")", true },
    { "search_engines", "sealed_key", "(s.id, s.kind, s.base_url) = (l.id, l.kind, l.base_url)",
      "'the key of the search engine ' || kind", true },
    { "sso", "sealed_secret", "(s.issuer, s.client_id) = (l.issuer, l.client_id)",
      "'the client secret for single sign-on'", true },
    /* A subscription is a connector too. Its secret signs, and is itself never sent. */
    { "connectors", "sealed_credentials",
      "s.id = l.id AND s.api_base IS NOT DISTINCT FROM l.api_base",
      "format('the %s %s (%s)', CASE kind WHEN 'webhook' THEN 'secret of the subscription'"
      " ELSE 'credentials of the connector' END, name, " OWNER ")",
      false },
    { "subscriptions", "url", "s.id = l.id",
      "format('the address of the subscription %s (%s)',"
      " (SELECT name FROM connectors WHERE id = s.id), " OWNER ")",
      false },
    { "secrets", "sealed_value", "(s.id, s.hosts::jsonb) = (l.id, l.hosts::jsonb)",
      "format('the secret %s (%s)', name, " OWNER ")", false },
    { "git_credentials", "sealed_token", "(s.id, s.url) = (l.id, l.url)",
      "format('the git credential for %s (%s)', url, " OWNER ")", false },
    { "webhooks", "sealed_secrets", "(s.id, s.scheme::text) = (l.id, l.scheme::text)",
      "format('the secret of the webhook %s (%s)', name, " OWNER ")", false },
    { "mcp_servers", "sealed_credentials",
      "s.id = l.id AND (s.url, s.command::text, s.bundle, s.network)"
      " IS NOT DISTINCT FROM (l.url, l.command::text, l.bundle, l.network)",
      "format('the credentials of the MCP server or extension %s (%s)', name, " OWNER ")", false },
    { "mcp_connections", "sealed_credentials",
      "(s.id, s.owner_id) = (l.id, l.owner_id) AND EXISTS (SELECT FROM mcp_servers a, %1$I.mcp_servers b"
      " WHERE (a.id, b.id) = (s.server_id, l.server_id) AND (a.url, a.command::text, a.bundle, a.network)"
      " IS NOT DISTINCT FROM (b.url, b.command::text, b.bundle, b.network))",
      "format('the credentials of %s for the MCP server %s', " OWNER ","
      " (SELECT name FROM mcp_servers WHERE id = s.server_id))",
      false },
    { "mcp_clients", "sealed_secret",
      "(s.server_id, s.url, s.issuer, s.client_id) IS NOT DISTINCT FROM (l.server_id, l.url, l.issuer, l.client_id)",
      "'the OAuth client secret for ' || url", false },
    { "mcp_grants", "sealed_tokens", "(s.id, s.owner_id, s.url) = (l.id, l.owner_id, l.url)",
      "format('the login of %s at %s', " OWNER ", url)", true },
    { "second_factors", "sealed_secret", "false",
      "format('the second factor of %s, who cannot log in until an admin removes it', " OWNER ")",
      false },
};

/* Whoever keeps today's password has today's second factor, or none if they have none today. A link
 * to a chat must not come to show messages that are yet to be written. */
static const char keep_rows[] =
    "CREATE TEMPORARY TABLE same_people ON COMMIT DROP AS SELECT s.id FROM users s"
    " JOIN %1$I.users l ON (s.id, lower(s.email)) = (l.id, lower(l.email))"
    " WHERE s.erased_at IS NULL;"
    "DELETE FROM second_factors WHERE owner_id IN (TABLE same_people);"
    "INSERT INTO second_factors SELECT * FROM %1$I.second_factors"
    " WHERE owner_id IN (TABLE same_people);"
    "INSERT INTO tokens SELECT * FROM %1$I.tokens WHERE owner_id IN (TABLE same_people);"
    "INSERT INTO share_links SELECT l.* FROM %1$I.share_links l JOIN chats c ON c.id = l.chat_id"
    " WHERE l.owner_id IN (TABLE same_people) AND l.version <= c.version";

static bool run_with_live(PGconn *pg, const char *template, const char *live, GError **error)
{
    return sql_generate(pg, "SELECT format($1, $2::text)", DB_ARGS(template, live), error);
}

bool credentials_keep(PGconn *pg, const char *live, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(credentials); i++) {
        const char *table = credentials[i].table;
        const char *column = credentials[i].column;
        g_autofree char *update = g_strdup_printf(
            "UPDATE %s s SET %s = l.%s FROM %%I.%s l WHERE s.%s = '' AND l.%s <> '' AND %s", table,
            column, column, table, column, column, credentials[i].same);
        if (!run_with_live(pg, update, live, error))
            return false;
    }
    return run_with_live(pg, keep_rows, live, error);
}

static bool list_one(PGconn *pg, size_t i, GString *report, GError **error)
{
    const char *column = credentials[i].column;
    g_autofree char *update =
        g_strdup_printf("UPDATE %s s SET %s = %s WHERE %s = ''"
                        " RETURNING regexp_replace(%s, '[[:cntrl:]]', ' ', 'g') AS label",
                        credentials[i].table, column, credentials[i].is_optional ? "NULL" : "''",
                        column, credentials[i].label);
    g_autoptr(PGresult) rows = plain_query(pg, update, DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(rows); row++)
        g_string_append_printf(report, "  %s\n", row_text(rows, row, "label"));
    return rows != NULL;
}

bool credentials_list_missing(PGconn *pg, GString *report, GError **error)
{
    if (!plain_exec(pg, "DELETE FROM second_factors WHERE sealed_secret = '' AND NOT confirmed",
                    DB_NO_ARGS, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(credentials); i++)
        if (!list_one(pg, i, report, error))
            return false;
    return true;
}
