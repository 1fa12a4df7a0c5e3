#include "common/queues.h"

const Shape queue_shape = {
    .name = "Queue",
    .fields = FIELDS(
        { "name", FIELD_TEXT, .about = "The kind of work." },
        { "queued", FIELD_INTEGER, .about = "Waiting for a turn or a worker." },
        { "running", FIELD_INTEGER, .about = "With a worker." },
        { "waiting", FIELD_INTEGER, .about = "Parked, for a person, a timer or another try." },
        { "overdue", FIELD_INTEGER, .about = "About to be recovered by the sweep." },
        { "oldest_seconds", FIELD_INTEGER, .about = "How long the oldest queued one has waited." }),
};

/* A run that has begun was queued again by a wake or a crash, at a time that its row does not keep.
 */
static const char count_sql[] =
    "SELECT name, queued, running, waiting, overdue,"
    " greatest(floor(date_part('epoch', now() - oldest)), 0)::bigint AS oldest_seconds FROM ("
    " SELECT 1 AS place, 'runs' AS name, count(*) FILTER (WHERE status = 'queued') AS queued,"
    "  count(*) FILTER (WHERE status = 'running') AS running,"
    "  count(*) FILTER (WHERE status = 'waiting') AS waiting,"
    "  count(*) FILTER (WHERE deadline < now()) AS overdue,"
    "  min(created_at) FILTER (WHERE status = 'queued' AND started_at IS NULL) AS oldest"
    "  FROM runs WHERE finished_at IS NULL"
    " UNION ALL SELECT 2, 'inbox', count(*), 0, 0, 0, min(created_at) FROM inbox"
    "  WHERE event IS NOT NULL"
    " UNION ALL SELECT 3, 'deliveries', count(*) FILTER (WHERE due_at <= now()), 0,"
    "  count(*) FILTER (WHERE due_at > now()), 0, min(created_at) FILTER (WHERE due_at <= now())"
    "  FROM deliveries WHERE status = 'pending'"
    " UNION ALL SELECT 4, 'schedules', count(*), 0, 0, 0, min(next_at) FROM schedules"
    "  WHERE next_at <= now()"
    " UNION ALL SELECT 5, 'heartbeats', count(*), 0, 0, 0, min(next_at) FROM heartbeats"
    "  WHERE next_at <= now()"
    " UNION ALL SELECT 6, 'graphs', count(*) FILTER (WHERE due_at <= now()), 0,"
    "  count(*) FILTER (WHERE due_at > now()), 0, min(due_at) FILTER (WHERE due_at <= now())"
    "  FROM graphs WHERE due_at IS NOT NULL"
    " UNION ALL SELECT 7, 'commands', count(*) FILTER (WHERE lease IS NULL), count(lease), 0,"
    "  count(*) FILTER (WHERE deadline < now()), min(deadline) FILTER (WHERE lease IS NULL)"
    "  FROM nodes WHERE status = 'checking'"
    ") queues ORDER BY place";

json_t *queues_count(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, count_sql, DB_NO_ARGS, error);
    return rows ? rows_json(rows, PQntuples(rows)) : NULL;
}
