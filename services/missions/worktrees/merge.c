/* merge.c - Takes a task's work from its worktree to its project's branch.
 *
 * The branch only moves forward, from the commit that was merged in to the one that was checked. So
 * it is right whatever else moves it meanwhile, and the line only saves checks from being repeated.
 */
#include "services/missions/check.h"
#include "services/missions/worktrees/errands.h"

enum { FIRST_LOOK_MS = 10, SLOWEST_LOOK_MS = 500, LOOKS_PER_DOUBLING = 8 };

#define IN_LINE "It waits for its turn to merge."

static bool find_place(const Worktree *tree, bool *is_first, GError **error)
{
    g_autoptr(PGresult) ahead = db_query(
        tree->db,
        "SELECT FROM worktrees w JOIN worktrees o USING (project_id) JOIN nodes n ON n.id = o.id"
        " WHERE w.id = $1 AND o.files <> 'none' AND (o.in_line_since, o.id) < (w.in_line_since, w.id)"
        " AND n.lease = o.line_lease AND n.deadline > now() LIMIT 1",
        DB_ARGS(tree->id), error);
    *is_first = PQntuples(ahead) == 0;
    return ahead != NULL;
}

static bool wait_in_line(Worktree *tree, GError **error)
{
    bool is_first = false;
    if (!db_exec(tree->db,
                 "UPDATE worktrees SET line_lease = $2, in_line_since = now() WHERE id = $1",
                 DB_ARGS(tree->id, tree->job->lease.text), error) ||
        !find_place(tree, &is_first, error))
        return false;
    if (!is_first && !worktree_text(tree, "waits_for") &&
        !worktree_write(tree, json_pack("{s:s}", "waits_for", IN_LINE), error))
        return false;

    for (int64_t ms = FIRST_LOOK_MS; !is_first;
         ms = MIN(ms + ms / LOOKS_PER_DOUBLING, SLOWEST_LOOK_MS))
        if (!cancel_sleep(&tree->job->cancel, ms, error) || !find_place(tree, &is_first, error))
            return false;
    return true;
}

/* Each step returns a finding, or an empty object to go on with the next. */

/* Git's refusal becomes a finding of that name. Consumes cause. */
static json_t *find_refusal(const char *name, GError *cause, GError **error)
{
    if (!error_is(cause, APP_ERROR_CONFLICT)) {
        g_propagate_error(error, cause);
        return NULL;
    }
    json_t *finding = json_pack("{s:s, s:b}", name, cause->message, "needs_person", true);
    g_error_free(cause);
    return finding;
}

static json_t *go_on_if(bool succeeded)
{
    return succeeded ? json_object() : NULL;
}

static json_t *commit(Worktree *tree, GError **error)
{
    if (!worktree_quiet(tree, error))
        return NULL;
    GError *cause = NULL;
    json_auto_t *done = worktree_git(tree, IN_TREE, "tree-commit", NULL, &cause);
    if (!done)
        return find_refusal("objection", cause, error);
    json_t *changes = json_pack("{s:s, s:b, s:n}", "committed_at", worktree_text(tree, "now"),
                                "is_committed", true, "checked");
    return go_on_if(worktree_write(tree, changes, error));
}

/* The board's check guards the branch, so it is not for a task that has changed nothing. */
static json_t *check(Worktree *tree, const Node *node, const char *commit, GError **error)
{
    const char *fallback =
        worktree_is(tree, "has_branch") ? worktree_text(tree, "board_check") : NULL;
    const Check check = {
        .command = accepted_result(node) ? NULL : node->command ?: fallback,
        .folder_id = worktree_text(tree, "project_id"),
        .tree_id = tree->id,
        .person_id = node->origin.person.text,
        .chat_id = node->chat_id,
    };
    g_auto(Verdict) verdict = { 0 };
    if (check.command && !check_run(&check, tree->job, &verdict, error))
        return NULL;
    if (verdict.objection)
        return json_pack("{s:s}", "objection", verdict.objection);
    return go_on_if(worktree_write(tree, json_pack("{s:s}", "checked", commit), error));
}

static json_t *merge_and_check(Worktree *tree, const Node *node, GError **error)
{
    json_auto_t *plan = worktree_git(tree, IN_PROJECT_READING, "tree-plan", NULL, error);
    if (!plan)
        return NULL;
    const char *target = worktree_text(tree, "target");
    if (!json_has_text(plan, "target", target))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The branch %s, which it was to be merged into, is gone. A retry takes its"
                         " work to the branch that is then checked out.",
                         target);

    const char *tip = json_get_text(plan, "tip");
    bool has_moved = !json_has_text(tree->row, "tip", tip);
    if (!worktree_write(tree, json_pack("{s:s, s:n}", "tip", tip, "waits_for"), error))
        return NULL;
    json_auto_t *merged = worktree_git(tree, IN_TREE, "tree-merge",
                                       json_pack("{s:b}", "keeps_conflict", false), error);
    if (!merged || !worktree_keep(tree, merged, error))
        return NULL;
    json_t *conflicts = json_object_get(merged, "conflicts");
    if (json_array_size(conflicts) > 0)
        return json_pack("{s:O, s:b}", "conflicts", conflicts, "has_moved", has_moved);
    return check(tree, node, json_get_text(merged, "commit"), error);
}

static json_t *land(Worktree *tree, GError **error)
{
    const char *commit = worktree_text(tree, "checked");
    GError *cause = NULL;
    json_auto_t *answer =
        worktree_git(tree, IN_PROJECT, "tree-land", json_pack("{s:s}", "commit", commit), &cause);
    if (!answer)
        return find_refusal("wait", cause, error);
    if (json_get_bool(answer, "has_landed"))
        return json_pack("{s:s}", "landed", commit);
    return go_on_if(worktree_write(tree, json_pack("{s:n}", "checked"), error));
}

/* The row is read anew each time, since a person may have written in the task's chat. */
static json_t *take_next_step(Worktree *tree, const Node *node, GError **error)
{
    if (!worktree_read(tree, error))
        return NULL;
    if (worktree_is(tree, "is_in_use"))
        return json_pack("{s:s}", "wait", "It waits for a turn or a worker that is still at work.");
    if (!worktree_is(tree, "is_committed"))
        return commit(tree, error);
    return worktree_text(tree, "checked") ? land(tree, error) : merge_and_check(tree, node, error);
}

json_t *worktree_merge(Worktree *tree, const Node *node, GError **error)
{
    if (!worktree_read(tree, error) || !wait_in_line(tree, error))
        return NULL;
    for (;;) {
        json_t *finding = take_next_step(tree, node, error);
        if (!finding || json_object_size(finding) > 0)
            return finding;
        json_decref(finding);
    }
}
