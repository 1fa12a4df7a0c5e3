#include "common/db/plain.h"

#include "common/db/failure.h"

PGresult *plain_query(PGconn *pg, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) result =
        args.n_values == 0 ? PQexec(pg, sql)
                           : PQexecParams(pg, sql, args.n_values, NULL, args.values, NULL, NULL, 0);
    if (PQresultStatus(result) != PGRES_COMMAND_OK && PQresultStatus(result) != PGRES_TUPLES_OK) {
        failure_explain(result, error);
        return NULL;
    }
    return g_steal_pointer(&result);
}

bool plain_exec(PGconn *pg, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) result = plain_query(pg, sql, args, error);
    return result != NULL;
}
