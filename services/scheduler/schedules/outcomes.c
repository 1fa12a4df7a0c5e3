#include "services/scheduler/schedules/outcomes.h"

#include "common/hint.h"
#include "common/notification.h"
#include "common/schedule/schedule.h"
#include "services/scheduler/allowance.h"

enum { LONGEST_LOOK_MS = 60 * SECOND_MS, BATCH_SIZE = 500 };

bool outcomes_tell(Db *db, const PGresult *rows, int row, const char *what, const char *why,
                   GError **error)
{
    g_autofree char *text = g_strdup_printf("Your %s “%s” %s. %s", row_text(rows, row, "kind"),
                                            row_text(rows, row, "name"), what, why);
    g_autofree char *path = g_strconcat("/schedules/", row_text(rows, row, "id"), NULL);
    return notification_add(db, row_text(rows, row, "owner_id"), text, path, error);
}

/* A schedule that has a problem already has said so. A paused one keeps the reason for its pause.
 */
bool outcomes_note(Db *db, const char *id, const char *failure, GError **error)
{
    g_autoptr(PGresult) changed = db_query(
        db,
        "UPDATE schedules s SET problem = $2 FROM (SELECT problem FROM schedules WHERE id = $1 FOR NO KEY UPDATE) before"
        " WHERE id = $1 AND (status <> 'paused' OR before.problem IS NULL)"
        " RETURNING id, owner_id, kind, name, before.problem IS NULL AND $2::text IS NOT NULL AS is_news",
        DB_ARGS(id, failure), error);
    if (PQntuples(changed) > 0 && row_bool(changed, 0, "is_news"))
        return outcomes_tell(db, changed, 0, "failed", failure, error);
    return changed != NULL;
}

/* Says nothing of a run that was cancelled, or deleted with its chat. */
static bool look(Db *db, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(PGresult) ended = db_query(
        db,
        "WITH due AS (SELECT o.id, coalesce(r.status, w.status) AS status, coalesce(r.error, w.error) AS error,"
        "  coalesce(r.status, w.status, 'cancelled') >= 'completed' AS has_ended"
        "  FROM occurrences o LEFT JOIN runs r ON r.id = o.run_id"
        "  LEFT JOIN workflow_runs w ON w.id = o.run_id WHERE o.next_at <= now()"
        "  ORDER BY o.next_at LIMIT $1 FOR NO KEY UPDATE OF o SKIP LOCKED),"
        " seen AS (UPDATE occurrences o SET next_at = CASE WHEN NOT has_ended"
        "  THEN least(now() + (now() - o.created_at) / 2, in_ms($2)) END FROM due WHERE o.id = due.id"
        "  RETURNING o.schedule_id, o.run_id, o.number, due.*)"
        " SELECT s.id, s.owner_id, seen.run_id, seen.error, seen.status = 'failed' OR seen.status = 'completed'"
        "  AND (s.problem IS NOT NULL OR count(seen.error) OVER (PARTITION BY s.id) > 0) AS matters"
        " FROM seen JOIN schedules s ON s.id = schedule_id WHERE has_ended ORDER BY s.id, number",
        DB_ARGS(DB_INT(BATCH_SIZE), DB_INT(LONGEST_LOOK_MS)), error);

    for (int row = 0; row < PQntuples(ended); row++) {
        const char *id = row_text(ended, row, "id");
        db_defer(db, SQL_CHARGE("schedules"), DB_ARGS(id, row_text(ended, row, "run_id")), NULL);
        if (row_bool(ended, row, "matters") &&
            !outcomes_note(db, id, row_text(ended, row, "error"), error))
            return false;
        hint_after_commit(db, "schedule", row_text(ended, row, "owner_id"), id);
    }
    return ended != NULL;
}

static bool look_at_due(Db *db, GError **error)
{
    return db_transact(db, look, NULL, error);
}

const ClockSource outcome_source = { "schedules' outcomes", SELECT_WAIT " FROM occurrences",
                                     look_at_due };
