#include "services/missions/worktrees/face.h"

#include "common/notification.h"
#include "services/missions/graph/command.h"
#include "services/missions/graph/start.h"
#include "services/missions/worktrees/conflict.h"
#include "services/missions/worktrees/errands.h"

/* Only the sandbox knows whether there is a repository. */
bool worktrees_need_errand(const Graph *board, const Node *node, bool *needs, GError **error)
{
    if (!id_or_null(&node->origin.project))
        return true;
    g_autoptr(PGresult) rows = db_query(
        board->db,
        "SELECT FROM projects p WHERE id = $2 AND may(p, $3, 'participate')"
        " AND (NOT EXISTS (SELECT FROM boards WHERE id IN ($2, $4) AND NOT worktrees)"
        "  OR EXISTS (SELECT FROM worktrees w WHERE id = $1 AND is_begun(w)))",
        DB_ARGS(node->id, node->origin.project.text, node->origin.person.text, board->id.text),
        error);
    *needs = PQntuples(rows) > 0;
    return rows != NULL;
}

json_t *worktrees_run_errand(Db *db, Job *job, const Node *node, GError **error)
{
    g_auto(Worktree) tree = { .db = db, .job = job, .id = node->id };
    g_autoptr(GError) cause = NULL;
    json_t *finding = node_is(node, "running") ? worktree_open(&tree, &cause)
                                               : worktree_merge(&tree, node, &cause);
    if (finding)
        return finding;
    /* Or a host's reboot would fail every task of its board in turn. */
    if (error_is(cause, APP_ERROR_UNAVAILABLE) && tree.row)
        return json_pack("{s:o}", "wait",
                         json_sprintf("It waits, and will go on by itself. %s", cause->message));
    if (node_is(node, "running") && error_is(cause, APP_ERROR_CONFLICT))
        g_prefix_error(&cause, "It cannot have a worktree, which its board's settings call for. ");
    if (!error_is(cause, APP_ERROR_NOT_FOUND) || !tree.row) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return worktree_write(&tree, json_pack("{s:s}", "files", "partial"), error)
               ? json_pack("{s:s}", "objection", "Its worktree was missing, and is made anew.")
               : NULL;
}

/* Its owner hears once of each thing that only a person can clear. */
static bool wait_for(const Graph *board, const Node *node, const json_t *finding, GError **error)
{
    const char *reason = json_get_text(finding, "wait");
    command_put_off(board, node->id);
    g_autoptr(PGresult) news =
        db_query(board->db,
                 "UPDATE worktrees w SET waits_for = $2 FROM nodes n WHERE w.id = $1 AND n.id = $1"
                 " AND waits_for IS DISTINCT FROM $2 RETURNING task_key(n) AS key",
                 DB_ARGS(node->id, reason), error);
    if (PQntuples(news) == 0 || !json_get_bool(finding, "needs_person"))
        return news != NULL;
    g_autofree char *path = g_strconcat("/tasks/", node->id, NULL);
    g_autofree char *text = g_strdup_printf("The task %s, “%s”, cannot be merged yet. %s",
                                            row_text(news, 0, "key"), node->title, reason);
    return notification_add(board->db, node->origin.person.text, text, path, error);
}

void worktrees_accept(const Graph *board, const Node *node, const char *result)
{
    if (!result && !accepted_result(node))
        return;
    json_auto_t *changes = json_pack("{s:{s:s?}}", "data", "accepted", result);
    node_edit(board, node->id, changes);
}

static bool take_opening(const Graph *board, const Node *node, bool has_tree, GError **error)
{
    if (!accepted_result(node))
        return start_after_errand(board, node->id, has_tree ? node->id : NULL, error);
    if (!has_tree)
        return node_fail(board, node->id, "refused", "Its project's repository is gone.", error);
    start_without_turn(board, node->id, node->id, accepted_result(node));
    return true;
}

/* A turn that began in the tree during the landing has its work merged too. With the chats locked,
 * any other is queued only once they are back in the project's folder. */
static bool take_landing(const Graph *board, const Node *node, const char *commit, GError **error)
{
    db_defer(board->db, "SELECT FROM chats WHERE tree_id = $1 ORDER BY id FOR NO KEY UPDATE",
             DB_ARGS(node->id), NULL);
    g_autoptr(PGresult) settled =
        db_query(board->db,
                 "WITH w AS (UPDATE worktrees w SET landed = $2, waits_for = NULL"
                 "  WHERE id = $1 AND is_committed(w) AND NOT is_in_use(w) RETURNING id),"
                 " c AS (UPDATE chats SET tree_id = NULL WHERE tree_id = (TABLE w)) TABLE w",
                 DB_ARGS(node->id, commit), error);
    if (PQntuples(settled) > 0)
        return node_complete(board, node->id, node->result, error);
    command_put_off(board, node->id);
    return settled != NULL;
}

bool worktrees_take_errand(const Graph *board, const Node *node, const json_t *finding,
                           GError **error)
{
    if (json_get_text(finding, "wait"))
        return wait_for(board, node, finding, error);
    if (json_get_text(finding, "objection"))
        return node_fail_attempt(board, node->id, "command", json_get_text(finding, "objection"),
                                 error);
    if (node_is(node, "running"))
        return take_opening(board, node, json_get_bool(finding, "has_tree"), error);
    if (!json_get_text(finding, "landed"))
        return conflict_take(board, node, finding, error);

    return take_landing(board, node, json_get_text(finding, "landed"), error);
}

bool worktrees_append_brief(Db *db, const Node *node, GString *text, GError **error)
{
    g_autoptr(PGresult) tree = db_query_one(
        db,
        "SELECT branch, target, CASE WHEN command IS NULL THEN board_check(n) END AS board_check,"
        " (SELECT string_agg(name, ', ') FROM jsonb_array_elements_text(conflicts) name"
        "  WHERE resolves IS NOT NULL) AS conflicts FROM worktrees w JOIN nodes n USING (id) WHERE id = $1",
        DB_ARGS(node->id), "worktree", error);
    if (!tree)
        return false;
    g_string_append_printf(
        text,
        "\n\n## Your folder\n\nIt is a git worktree of your own, on the branch %s. When your turn"
        " ends, what you have changed is committed and merged into %s. Files that git ignores, and"
        " uncommitted plans, are copies, and changes to those are not merged. The shell can read the"
        " project's own folder, with whatever people have not committed, at " SANDBOX_ORIGIN ".",
        row_text(tree, 0, "branch"), row_text(tree, 0, "target"));
    if (row_text(tree, 0, "board_check"))
        g_string_append_printf(text, " Before the merge, this command must succeed: %s",
                               row_text(tree, 0, "board_check"));
    if (row_text(tree, 0, "conflicts"))
        g_string_append_printf(text, "\n\nIn conflict now: %s", row_text(tree, 0, "conflicts"));
    return true;
}
