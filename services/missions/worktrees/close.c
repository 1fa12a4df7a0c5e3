#include "services/missions/worktrees/close.h"

#include "common/db/rows.h"
#include "common/sandbox/discard.h"
#include "common/settings.h"
#include "services/missions/worktrees/worktree.h"

/* How many leases pass before another try, if git has refused. */
enum { LEASES_AFTER_REFUSAL = 100 };

/* A backup's snapshot may count on any tree. */
#define SQL_IS_DUE                                                                                 \
    "(w.files <> 'none' OR w.task_id IS NULL) AND w.deadline < now() AND NOT is_in_use(w)"         \
    " AND NOT " SQL_BACKUP_RUNS

const Queue worktree_queue = {
    .name = "worktrees",
    .renew_sql = "WITH renewed AS (UPDATE worktrees SET deadline = in_ms($2) WHERE lease = ANY ($1)"
                 "  AND (files <> 'none' OR task_id IS NULL) RETURNING lease)"
                 " SELECT unnest($1::uuid[]) AS lease EXCEPT TABLE renewed",
};

bool worktree_sweep(Db *db, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT w.id, p.owner_id FROM worktrees w JOIN projects p ON p.id = project_id"
                 " WHERE NOT EXISTS (SELECT FROM nodes WHERE id = w.id AND finished_at IS NULL)"
                 " AND " SQL_IS_DUE,
                 DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(rows); row++)
        queue_announce(&worktree_queue, row_text(rows, row, "id"), row_text(rows, row, "owner_id"));
    return rows != NULL;
}

/* Locking the node means that a retry either is seen here, or sees the lease. Its chats go back to
 * the project's files, so what their runs say about the tree is noted first. */
static bool claim(Db *db, const Job *job, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "WITH w AS (UPDATE worktrees w SET lease = $2, deadline = in_ms($3),"
        "  committed_at = CASE WHEN is_committed(w) THEN committed_at END WHERE id = $1"
        "  AND (SELECT finished_at IS NULL FROM nodes WHERE id = $1 FOR SHARE) IS NOT TRUE"
        "  AND " SQL_IS_DUE " RETURNING id),"
        " c AS (UPDATE chats SET tree_id = NULL WHERE tree_id = (TABLE w)) TABLE w",
        DB_ARGS(job->id.text, job->lease.text, DB_INT(settings.lease_ms)), "worktree", error);
    return rows != NULL;
}

static bool save(Worktree *tree, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *handed = worktree_quiet(tree, &cause)
                              ? worktree_git(tree, IN_TREE, "tree-close", NULL, &cause)
                              : NULL;
    if (handed)
        return worktree_keep(tree, handed, error);
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool put_away(Worktree *tree, GError **error)
{
    if (json_has_text(tree->row, "files", "whole") &&
        (!save(tree, error) ||
         !worktree_write(tree, json_pack("{s:s}", "files", "partial"), error)))
        return false;
    const Folder folder = worktree_folder(tree);
    return (json_has_text(tree->row, "files", "none") ||
            sandbox_remove_tree(&folder, &tree->job->cancel, error)) &&
           worktree_write(tree,
                          json_pack("{s:s, s:n, s:n, s:s}", "files", "none", "waits_for", "lease",
                                    "deadline", "-infinity"),
                          error) &&
           db_exec(tree->db,
                   "DELETE FROM worktrees WHERE id = $1 AND task_id IS NULL AND files = 'none'",
                   DB_ARGS(tree->id), error);
}

/* The tree stays, and a retry of its task may use it. */
static void note_refusal(const Worktree *tree, const GError *refusal)
{
    db_exec(tree->db,
            "UPDATE worktrees SET lease = NULL, deadline = in_ms($3),"
            " waits_for = 'Its worktree is kept, since its work cannot be put on a branch: ' || $4"
            " WHERE id = $1 AND lease = $2",
            DB_ARGS(tree->id, tree->job->lease.text,
                    DB_INT((int64_t)LEASES_AFTER_REFUSAL * settings.lease_ms), refusal->message),
            NULL);
}

void worktree_work(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    g_auto(Worktree) tree = { .db = db, .job = job, .id = job->id.text };
    db_set_lane(db, job->lane.text);
    if (claim(db, job, &error)) {
        job_hold(job);
        if (worktree_read(&tree, &error) && put_away(&tree, &error))
            return;
    }
    if (error_is(error, APP_ERROR_CONFLICT))
        note_refusal(&tree, error);
    else if (!error_is(error, APP_ERROR_NOT_FOUND))
        g_message("worktree %s is not removed yet: %s", job->id.text, error->message);
}
