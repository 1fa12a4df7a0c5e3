#include "services/storage/backup/sql.h"

#include "common/id.h"
#include "common/sandbox/discard.h"

bool sql_run_all(PGconn *pg, const PGresult *statements, GError **error)
{
    for (int row = 0; row < PQntuples(statements); row++)
        if (!plain_exec(pg, PQgetvalue(statements, row, 0), DB_NO_ARGS, error))
            return false;
    return statements != NULL;
}

bool sql_generate(PGconn *pg, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) statements = plain_query(pg, sql, args, error);
    return sql_run_all(pg, statements, error);
}

bool sql_use_schema(PGconn *pg, const char *schema, GError **error)
{
    return plain_exec(pg, "SELECT set_config('search_path', quote_ident($1), true)",
                      DB_ARGS(schema), error);
}

bool sql_audit(PGconn *pg, const char *action, const char *made_at, GError **error)
{
    return plain_exec(pg,
                      "INSERT INTO audit_log (id, action, outcome, details) VALUES ($1, $2, 'done',"
                      " json_strip_nulls(json_build_object('made_at', $3::timestamptz)))",
                      DB_ARGS(id_new().text, action, made_at), error);
}

/* A second is long enough for those who only look at the lock. */
bool sql_take_turn(PGconn *pg, bool wait, GError **error)
{
    g_autoptr(PGresult) result =
        PQexec(pg, "SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock(" BACKUP_LOCK ")");
    if (PQresultStatus(result) == PGRES_TUPLES_OK)
        return true;
    if (!wait)
        return fail(error, APP_ERROR_UNAVAILABLE, "Another backup or restore is under way.");
    g_message("Waiting for another backup or restore to end.");
    return plain_exec(pg, "SELECT pg_advisory_lock(" BACKUP_LOCK ")", DB_NO_ARGS, error);
}
