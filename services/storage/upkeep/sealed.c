#include "services/storage/upkeep/sealed.h"

#include "common/secret.h"

typedef struct {
    const char *table;
    const char *column;
    const char *record; /* the column that it is bound to, which also tells the rows apart */
} SealedColumn;

/* A test fails if a column named sealed_… is missing from it. */
static const SealedColumn sealed_columns[] = {
    { "providers", "sealed_key", "id" },
    { "search_engines", "sealed_key", "id" },
    { "secrets", "sealed_value", "id" },
    { "git_credentials", "sealed_token", "id" },
    { "backends", "sealed_secrets", "id" },
    { "second_factors", "sealed_secret", "owner_id" },
    { "sso", "sealed_secret", "issuer" },
    { "connectors", "sealed_credentials", "id" },
    { "webhooks", "sealed_secrets", "id" },
    { "mcp_servers", "sealed_credentials", "id" },
    { "mcp_clients", "sealed_secret", "server_id" },
    { "mcp_grants", "sealed_tokens", "id" },
    { "mcp_grants", "sealed_attempt", "id" },
    { "mcp_connections", "sealed_credentials", "id" },
    { 0 },
};

static bool rekey_column(PGconn *pg, const SealedColumn *at, Rekeying *rekeying, GError **error)
{
    g_autofree char *select =
        g_strdup_printf("SELECT %s AS record, %s AS sealed FROM %s WHERE %s IS NOT NULL",
                        at->record, at->column, at->table, at->column);
    g_autofree char *update =
        g_strdup_printf("UPDATE %s SET %s = $1 WHERE %s = $2", at->table, at->column, at->record);
    g_autoptr(PGresult) rows = plain_query(pg, select, DB_NO_ARGS, error);

    for (int row = 0; row < PQntuples(rows); row++) {
        const char *record = row_text(rows, row, "record");
        g_autofree char *sealed =
            rekeying->from
                ? secret_reseal(row_text(rows, row, "sealed"), record, rekeying->from, rekeying->to)
                : NULL;
        if (sealed && !plain_exec(pg, update, DB_ARGS(sealed, record), error))
            return false;
        *(sealed ? &rekeying->n_resealed : &rekeying->n_unreadable) += 1;
    }
    return rows != NULL;
}

bool sealed_rekey(PGconn *pg, Rekeying *rekeying, GError **error)
{
    for (const SealedColumn *at = sealed_columns; at->table; at++)
        if (!rekey_column(pg, at, rekeying, error))
            return false;
    g_autofree char *check = secret_key_check(rekeying->to);
    return plain_exec(pg, "UPDATE installation SET key_check = $1", DB_ARGS(check), error);
}
