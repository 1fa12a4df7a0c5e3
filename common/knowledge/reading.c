#include "common/knowledge/reading.h"

#include "common/db/rows.h"
#include "common/settings.h"

const Queue reading_queue = {
    .name = "documents",
    .renew_sql =
        "WITH held AS (SELECT lease FROM documents WHERE deadline IS NOT NULL AND lease = ANY ($1)),"
        " renewed AS (UPDATE documents SET deadline = in_ms($2) WHERE id IN ("
        "  SELECT id FROM documents WHERE deadline IS NOT NULL AND lease = ANY ($1)"
        "  FOR NO KEY UPDATE SKIP LOCKED))"
        " SELECT unnest($1::uuid[]) AS lease EXCEPT SELECT lease FROM held",
};

void reading_announce(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&reading_queue, row_text(rows, row, "id"), row_text(rows, row, "owner_id"));
}

bool reading_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "UPDATE documents SET status = 'queued', lease = NULL, deadline = in_ms($1)"
        " WHERE id = ANY (array(SELECT id FROM documents WHERE deadline < now()"
        "  ORDER BY deadline LIMIT 50 FOR NO KEY UPDATE SKIP LOCKED)) RETURNING id, owner_id",
        DB_ARGS(DB_INT(settings.lease_ms)), error);
    if (rows)
        reading_announce(rows);
    return rows != NULL;
}
