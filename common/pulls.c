#include "common/pulls.h"

#include "common/db/rows.h"
#include "common/settings.h"

const Queue pull_queue = {
    .name = "pulls",
    .renew_sql =
        "WITH renewed AS (UPDATE model_pulls SET deadline = in_ms($2) WHERE lease = ANY ($1)"
        " RETURNING lease) SELECT unnest($1::uuid[]) AS lease EXCEPT TABLE renewed",
};

void pulls_announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&pull_queue, row_text(rows, row, "id"), row_text(rows, row, "provider_id"));
}

bool pulls_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE model_pulls SET status = 'queued', lease = NULL, deadline = in_ms($1)"
                 " WHERE deadline < now() RETURNING id, provider_id",
                 DB_ARGS(DB_INT(settings.lease_ms)), error);
    if (rows)
        pulls_announce(rows);
    return rows != NULL;
}
