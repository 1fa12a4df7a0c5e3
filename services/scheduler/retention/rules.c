#include "services/scheduler/retention/rules.h"

#include "common/chat/chat.h"
#include "common/db/rows.h"
#include "common/work/graph.h"

enum { CHATS_PER_BATCH = 20, ROWS_PER_BATCH = 1000 };

#define CUTOFF "now() - $1::integer * interval '24 hours'"

/* Nothing has gone on there since, and nothing is due to. A run may end long after its message. */
#define OLD_CHATS                                                                                      \
    " FROM chats r WHERE updated_at < " CUTOFF " AND NOT EXISTS (SELECT FROM runs"                     \
    "  WHERE chat_id = r.id AND coalesce(finished_at, now()) >= " CUTOFF ")"                           \
    " AND NOT EXISTS (SELECT FROM missions WHERE chat_id = r.id"                                       \
    "  AND status IN ('draft', 'running', 'paused'))"                                                  \
    " AND NOT EXISTS (SELECT FROM nodes WHERE graph_id IN (r.id, r.graph_id) AND status < 'completed'" \
    "  AND r.id IN (graph_id, chat_id))"                                                               \
    " AND NOT EXISTS (SELECT FROM schedules WHERE chat_id = r.id AND status <> 'completed')"           \
    " AND NOT EXISTS (SELECT FROM heartbeats WHERE chat_id = r.id)"                                    \
    " AND NOT EXISTS (SELECT FROM heartbeats WHERE own_chat_id = r.id)"                                \
    " AND NOT EXISTS (SELECT FROM deliveries WHERE chat_id = r.id AND status = 'pending')"

#define OLD_AUDIT " FROM audit_log r WHERE created_at < " CUTOFF

/* A budget adds up its period from the ledger when it is made or changed; the longest periods are
 * a month and a mission. */
#define OLD_USAGE                                                                                  \
    " FROM ledger r WHERE created_at < least(" CUTOFF ", period_began('month'))"                   \
    " AND NOT EXISTS (SELECT FROM missions WHERE id = r.mission_id)"                               \
    " AND NOT EXISTS (SELECT FROM runs WHERE id = r.run_id AND finished_at IS NULL)"

#define OLD_NOTIFICATIONS " FROM notifications r WHERE created_at < " CUTOFF

/* A schedule's latest occurrence says how it last went. */
#define OLD_OCCURRENCES                                                                            \
    " FROM occurrences r WHERE greatest(created_at, last_due_at) < " CUTOFF " AND next_at IS NULL" \
    " AND EXISTS (SELECT FROM occurrences WHERE schedule_id = r.schedule_id AND number > r.number)"

#define OLD_WORKFLOW_RUNS " FROM workflow_runs r WHERE finished_at < " CUTOFF

#define OLD_ROOM_MESSAGES " FROM room_messages r WHERE created_at < " CUTOFF

#define COUNT(old) "SELECT count(*)" old

/* Rows may share a time, and those already dealt with are gone, so this takes up at the cursor. */
#define REMOVE(table, old, key)                                                                    \
    "WITH gone AS (DELETE FROM " table " WHERE id = ANY (array(SELECT id" old " AND " key " >= $2" \
    " ORDER BY " key " LIMIT $3)) RETURNING " key " AS cursor) SELECT cursor FROM gone ORDER BY 1"

#define FIRST_ID "00000000-0000-0000-0000-000000000000"
#define FIRST_TIME "-infinity"

typedef struct {
    const char *id;
    const char *days;
    bool *removed;
} Removal;

/* Somebody may have written in the chat since it was picked. */
static bool remove_if_still_old(Db *db, void *data, GError **error)
{
    const Removal *removal = data;
    /* What a crash brings back, the next pass removes again. */
    db_defer(db, "SELECT set_config('synchronous_commit', 'off', true)", DB_NO_ARGS, NULL);
    db_defer(db, "SELECT FROM missions WHERE chat_id = $1 ORDER BY id FOR UPDATE",
             DB_ARGS(removal->id), NULL);
    db_defer(db, "SELECT FROM chats WHERE id = $1 FOR UPDATE", DB_ARGS(removal->id), NULL);
    g_autoptr(PGresult) rows = db_query(db, "SELECT owner_id" OLD_CHATS " AND id = $2",
                                        DB_ARGS(removal->days, removal->id), error);
    *removal->removed = PQntuples(rows) > 0;
    return rows && (!*removal->removed ||
                    chat_delete(db, row_text(rows, 0, "owner_id"), removal->id, error));
}

static bool remove_chat(Db *db, const char *id, const char *days, bool *removed, GError **error)
{
    *removed = false;
    return db_transact(db, remove_if_still_old, &(Removal){ id, days, removed }, error);
}

/* It may have been retried since it was picked. */
static bool remove_if_still_ended(Db *db, void *data, GError **error)
{
    const Removal *removal = data;
    db_defer(db, "SELECT FROM graphs WHERE id = $1 FOR UPDATE", DB_ARGS(removal->id), NULL);
    g_autoptr(PGresult) rows = db_query(db, "SELECT" OLD_WORKFLOW_RUNS " AND id = $2",
                                        DB_ARGS(removal->days, removal->id), error);
    *removal->removed = PQntuples(rows) > 0;
    if (*removal->removed)
        graph_delete(&(Graph){ db, .id = id_from(removal->id) });
    return rows != NULL;
}

static bool remove_workflow_run(Db *db, const char *id, const char *days, bool *removed,
                                GError **error)
{
    *removed = false;
    return db_transact(db, remove_if_still_ended, &(Removal){ id, days, removed }, error);
}

/* Where a table has an index on its time, a pass never looks at the rows that are too young. */
const RetentionRule retention_rules[] = {
    { "chats", "chats_days", COUNT(OLD_CHATS),
      "SELECT id AS cursor" OLD_CHATS " AND id > $2 ORDER BY id LIMIT $3", FIRST_ID, remove_chat,
      CHATS_PER_BATCH },
    { "audit", "audit_days", COUNT(OLD_AUDIT), REMOVE("audit_log", OLD_AUDIT, "created_at"),
      FIRST_TIME, NULL, ROWS_PER_BATCH },
    { "usage", "usage_days", COUNT(OLD_USAGE), REMOVE("ledger", OLD_USAGE, "created_at"),
      FIRST_TIME, NULL, ROWS_PER_BATCH },
    { "notifications", "notifications_days", COUNT(OLD_NOTIFICATIONS),
      REMOVE("notifications", OLD_NOTIFICATIONS, "id"), FIRST_ID, NULL, ROWS_PER_BATCH },
    { "occurrences", "occurrences_days", COUNT(OLD_OCCURRENCES),
      REMOVE("occurrences", OLD_OCCURRENCES, "id"), FIRST_ID, NULL, ROWS_PER_BATCH },
    { "workflow_runs", "workflow_runs_days", COUNT(OLD_WORKFLOW_RUNS),
      "SELECT id AS cursor" OLD_WORKFLOW_RUNS " AND id > $2 ORDER BY id LIMIT $3", FIRST_ID,
      remove_workflow_run, CHATS_PER_BATCH },
    { "room_messages", "room_messages_days", COUNT(OLD_ROOM_MESSAGES),
      REMOVE("room_messages", OLD_ROOM_MESSAGES, "id"), FIRST_ID, NULL, ROWS_PER_BATCH },
    { 0 },
};
