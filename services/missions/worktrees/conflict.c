#include "services/missions/worktrees/conflict.h"

#include "common/sandbox/git.h"
#include "common/text.h"
#include "services/missions/tasks/task.h"

enum { URGENT = 2, TITLE_CHARS = 200, QUOTED_BYTES = 20000 };

/* Resolving one changes the branch, which would undo the work on any other. */
#define LANE "conflicts"

static char *describe(const Node *node, const PGresult *tree, const json_t *files)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The work of %s conflicts with what has since reached the branch ",
                    row_text(tree, 0, "key"));
    markdown_append_literal(text, row_text(tree, 0, "target"));
    g_string_append(text, json_array_size(files) < GIT_MAX_CONFLICTS
                              ? ", in these files:\n"
                              : ", in these files and perhaps more:\n");
    /* In a block of code, which needs no escapes that a model would take for part of a name. */
    for (size_t i = 0; i < json_array_size(files); i++) {
        g_autofree char *name = g_strdup(json_string_value(json_array_get(files, i)));
        g_string_append_printf(text, "\n    %s", g_strdelimit(name, "\r\n", '?'));
    }
    g_string_append_printf(
        text,
        "\n\nThe merge is under way in your folder. In the markers, HEAD is that task's side, and"
        " the hash is the branch's. Edit those files so that both sides' changes"
        " work, and leave no conflict marker. A binary file, or one that a side deleted, has none:"
        " change it, delete it, or keep it with `git add`. Do not abort the merge, or rebase.\n\n"
        "## What %s was to do\n\n%s\n\n%.*s",
        row_text(tree, 0, "key"), node->title, (int)text_fit(node->brief, QUOTED_BYTES),
        node->brief);
    return g_string_free(text, false);
}

static bool add_task(const Graph *board, const Node *node, const json_t *files, GError **error)
{
    g_autofree char *list = json_format(files);
    g_autoptr(PGresult) tree =
        db_query_one(board->db,
                     "UPDATE worktrees w SET conflicts = $2 FROM nodes n WHERE w.id = $1"
                     " AND n.id = $1 RETURNING target, task_key(n) AS key",
                     DB_ARGS(node->id, list), "worktree", error);
    if (!tree)
        return false;

    g_autofree char *words =
        g_strdup_printf("Resolve the conflict of %s, “%s”", row_text(tree, 0, "key"), node->title);
    g_autofree char *title = text_summary(words, TITLE_CHARS);
    g_autofree char *brief = describe(node, tree, files);
    const Origin origin = node_origin_within(node);
    json_auto_t *labels = json_pack("[s]", "conflict");
    json_auto_t *data = json_pack("{s:s, s:b}", "resolves", node->id, "in_wave",
                                  json_get_bool(node->data, "in_wave"));
    const NewTask task = {
        .node = { .origin = &origin,
                  .title = title,
                  .brief = brief,
                  .agent_id = node->agent_id,
                  .command = node->command,
                  .lane = LANE,
                  .priority = URGENT,
                  .bound = true,
                  .data = data },
        .labels = labels,
    };
    Id id;
    if (!task_create(board, &task, &id, error))
        return false;
    db_defer(board->db,
             "INSERT INTO worktrees (id, task_id, project_id, resolves, branch, target, conflicts)"
             " SELECT n.id, n.id, w.project_id, w.id, task_branch(n), target, conflicts"
             " FROM nodes n, worktrees w WHERE n.id = $1 AND w.id = $2",
             DB_ARGS(id.text, node->id), NULL);
    node_await(board, node->id, id.text,
               "Its work conflicted with others', and is not merged yet.");
    return true;
}

bool conflict_take(const Graph *board, const Node *node, const json_t *finding, GError **error)
{
    if (!json_get_text(node->data, "resolves"))
        return add_task(board, node, json_object_get(finding, "conflicts"), error);

    /* Its next attempt begins with the new conflict in its tree. */
    if (json_get_bool(finding, "has_moved"))
        return node_interrupt(board, node->id, error);
    return node_fail_attempt(board, node->id, "command",
                             "The merge was undone, so the conflict is still there.", error);
}

/* If it was completed by hand, nothing has landed: the original then makes another attempt. A wave
 * has nobody to retry it, so there the original fails too, and the wave's own rules take over. */
static bool end_original(const Graph *board, const Node *node, const char *id, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(board->db,
                 "SELECT n.result, (SELECT landed FROM worktrees WHERE id = $2) FROM nodes n"
                 " JOIN blockers ON (node_id, blocker_id) = ($1, $2)"
                 " WHERE id = $1 AND status IN ('blocked', 'ready') AND why_called_off(n) IS NULL",
                 DB_ARGS(id, node->id), error);
    if (PQntuples(rows) == 0)
        return rows != NULL;
    if (!node_is(node, "completed")) {
        g_autofree char *cause = g_strconcat("Its conflict was not resolved. ", node->error, NULL);
        return !json_get_bool(node->data, "in_wave") ||
               node_fail(board, id, node->failure ?: "face", cause, error);
    }
    if (!row_text(rows, 0, "landed"))
        return true;
    db_defer(board->db,
             "UPDATE worktrees w SET landed = r.landed, target = r.target FROM worktrees r"
             " WHERE w.id = $1 AND r.id = $2",
             DB_ARGS(id, node->id), NULL);
    /* The attempt that node_await() gave back has counted after all. */
    db_defer(board->db, "UPDATE nodes SET attempts = attempts + 1 WHERE id = $1", DB_ARGS(id),
             NULL);
    return node_complete(board, id, row_text(rows, 0, "result"), error);
}

bool conflict_note_end(const Graph *board, const Node *node, GError **error)
{
    const char *original = json_get_text(node->data, "resolves");
    if (original)
        return end_original(board, node, original, error);

    /* Its conflict's task ends with it, and must not hold up a retry. */
    if (node->tree_id && !node_is(node, "completed"))
        db_defer(board->db,
                 "DELETE FROM blockers USING worktrees w WHERE node_id = $1 AND w.id = blocker_id"
                 " AND w.resolves = $1",
                 DB_ARGS(node->id), NULL);
    return true;
}
