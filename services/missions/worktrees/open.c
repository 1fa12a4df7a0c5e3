/* open.c - Gets a task's worktree ready for an attempt. */
#include "services/missions/worktrees/errands.h"

static bool add_row(const Worktree *tree, const json_t *plan, GError **error)
{
    return db_exec(tree->db,
                   "INSERT INTO worktrees (id, task_id, project_id, branch, target)"
                   " VALUES ($1, $1, $2, $3, $4) ON CONFLICT DO NOTHING",
                   DB_ARGS(tree->id, worktree_text(tree, "project_id"),
                           worktree_text(tree, "branch"), json_get_text(plan, "target")),
                   error);
}

/* It may have one only so as to say why it waited. */
static bool drop_idle_row(const Worktree *tree, GError **error)
{
    return !worktree_text(tree, "files") ||
           db_exec(tree->db,
                   "DELETE FROM worktrees w WHERE id = $1 AND files = 'none' AND NOT is_begun(w)",
                   DB_ARGS(tree->id), error);
}

/* A project's folder is made on first use. A task that must wait needs a row for its reason. */
static json_t *make_plan(const Worktree *tree, bool is_new, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *plan = worktree_git(tree, IN_PROJECT_READING, "tree-plan",
                                json_pack("{s:b}", "is_new", is_new), &cause);
    if (plan)
        return plan;
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return json_object();
    if (error_is(cause, APP_ERROR_UNAVAILABLE) && !add_row(tree, NULL, error))
        return NULL;
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* A tree that holds uncommitted work is left as it is. Any other catches up with its target. */
static bool prepare(Worktree *tree, json_t *plan, bool is_new, GError **error)
{
    json_auto_t *changes = json_pack("{s:s, s:O, s:n, s:n, s:n, s:n}", "files", "whole", "target",
                                     json_object_get(plan, "target"), "committed_at", "checked",
                                     "landed", "waits_for");
    if (worktree_text(tree, "landed") || !worktree_is(tree, "has_branch"))
        json_object_update_new(changes, json_pack("{s:n, s:n}", "base", "head"));

    if (is_new || worktree_is(tree, "is_committed")) {
        json_auto_t *opened =
            worktree_git(tree, is_new ? IN_NEW_TREE : IN_TREE, "tree-open", json_copy(plan), error);
        if (!opened)
            return false;
        json_object_set(changes, "tip", json_object_get(plan, "tip"));
        json_object_set_new(changes, "conflicts",
                            worktree_is(tree, "keeps_conflict")
                                ? json_incref(json_object_get(opened, "conflicts"))
                                : json_array());
    }
    return worktree_write(tree, g_steal_pointer(&changes), error);
}

json_t *worktree_open(Worktree *tree, GError **error)
{
    if (!worktree_read(tree, error))
        return NULL;
    if (worktree_is(tree, "is_closing"))
        return json_pack("{s:s}", "wait", "It waits until its last worktree has been put away.");

    bool is_new = !json_has_text(tree->row, "files", "whole");
    json_auto_t *plan = make_plan(tree, is_new, error);
    if (!plan)
        return NULL;
    if (json_object_size(plan) == 0 && !is_new)
        return fail_null(error, APP_ERROR_CONFLICT, "Its project's repository is gone.");
    if (json_object_size(plan) == 0)
        return drop_idle_row(tree, error) ? json_object() : NULL;
    if (!add_row(tree, plan, error))
        return NULL;
    if (json_get_text(plan, "wait"))
        return g_steal_pointer(&plan);

    if (is_new && !worktree_write(tree, json_pack("{s:s}", "files", "partial"), error))
        return NULL;
    return prepare(tree, plan, is_new, error) ? json_pack("{s:b}", "has_tree", true) : NULL;
}
