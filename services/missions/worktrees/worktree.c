#include "services/missions/worktrees/worktree.h"

#include "services/missions/tasks/board.h"

enum { GIT_MS = 10 * 60 * 1000 };

void worktree_clear(Worktree *tree)
{
    json_decref(tree->row);
}

bool worktree_read(Worktree *tree, GError **error)
{
    json_decref(tree->row);
    tree->row = db_query_record(
        tree->db,
        "SELECT p.id AS project_id, coalesce(n.owner_id, p.owner_id) AS person_id, w.files,"
        " coalesce(w.branch, task_branch(n)) AS branch, CASE WHEN is_begun(w) THEN w.target END AS target,"
        " w.has_branch, w.tip, w.checked, w.landed, w.waits_for, is_committed(w) AS is_committed,"
        " is_in_use(w) AS is_in_use, w.lease IS NOT NULL AND w.deadline > now() AS is_closing,"
        " w.resolves IS NOT NULL AS keeps_conflict, o.branch AS continues, o.head AS must_hold,"
        " board_check(n) AS board_check, now()::text AS now,"
        " coalesce(task_key(n) || ': ' || n.title, 'Keep the work of a deleted task') AS message,"
        " 'Merge ' || task_key(n) || ': ' || n.title AS merge_message,"
        " to_json(array(SELECT json_build_object('target', b.target, 'tip', b.landed) FROM blockers"
        "  JOIN worktrees b ON b.id = blocker_id WHERE node_id = $1 AND b.landed IS NOT NULL)) AS blockers"
        " FROM (SELECT $1::uuid AS id) wanted LEFT JOIN nodes n USING (id) LEFT JOIN worktrees w USING (id)"
        " LEFT JOIN worktrees o ON o.id = w.resolves"
        " JOIN projects p ON p.id = coalesce(w.project_id, n.project_id)",
        DB_ARGS(tree->id), "project", error);
    return tree->row != NULL;
}

typedef struct {
    const Worktree *tree;
    const char *changes;
} Writing;

#define CHANGEABLE                                                                                  \
    "files, committed_at, branch, has_branch, target, tip, base, head, checked, landed, conflicts," \
    " changed, waits_for, lease, deadline"

static bool write_row(Db *db, void *data, GError **error)
{
    const Writing *writing = data;
    g_autoptr(PGresult) rows = db_query(
        db,
        "WITH w AS (UPDATE worktrees w SET (" CHANGEABLE ") = (SELECT " CHANGEABLE
        "  FROM jsonb_populate_record(w, $3)) WHERE id = $1"
        "  AND (lease = $2 OR EXISTS (SELECT FROM nodes WHERE id = $1 AND lease = $2)) RETURNING id)"
        " SELECT g.id, g.owner_id FROM w LEFT JOIN nodes n USING (id) LEFT JOIN graphs g ON g.id = graph_id",
        DB_ARGS(writing->tree->id, writing->tree->job->lease.text, writing->changes), error);
    if (PQntuples(rows) == 0)
        return rows && fail(error, APP_ERROR_CANCELLED, "The task was stopped.");
    if (row_text(rows, 0, "id"))
        board_hint(&(Graph){ .db = db,
                             .id = id_from(row_text(rows, 0, "id")),
                             .owner = id_from(row_text(rows, 0, "owner_id")) });
    return true;
}

bool worktree_write(Worktree *tree, json_t *changes, GError **error)
{
    g_autofree char *text = json_format(changes);
    json_object_update_new(tree->row, changes);
    return db_transact(tree->db, write_row, &(Writing){ tree, text }, error);
}

Folder worktree_folder(const Worktree *tree)
{
    return (Folder){ .id = id_from(worktree_text(tree, "project_id")), .tree = id_from(tree->id) };
}

json_t *worktree_git(const Worktree *tree, GitPlace place, const char *verb, json_t *more,
                     GError **error)
{
    json_auto_t *arguments = more ?: json_object();
    json_object_update_missing(arguments, tree->row);
    GitTask task = {
        .db = tree->db,
        /* A change to the project's files is never cut short on purpose. */
        .cancel = place == IN_PROJECT ? NULL : &tree->job->cancel,
        .folder = worktree_folder(tree),
        .person = id_from(worktree_text(tree, "person_id")),
        .verb = verb,
        .arguments = arguments,
        .tree_use = place == IN_PROJECT_WITH_TREE ? TREE_BESIDE
                    : place == IN_NEW_TREE        ? TREE_MADE
                                                  : TREE_INSIDE,
        .needs_folder = true,
        .timeout_ms = GIT_MS,
    };
    if (place == IN_PROJECT || place == IN_PROJECT_READING)
        task.folder.tree = (Id){ 0 };
    return place == IN_PROJECT_READING ? git_read(&task, error) : git_write(&task, error);
}

bool worktree_keep(Worktree *tree, json_t *handed, GError **error)
{
    json_auto_t *kept =
        worktree_git(tree, IN_PROJECT_WITH_TREE, "tree-keep", json_copy(handed), error);
    if (!kept)
        return false;
    json_object_set_new(kept, "has_branch", json_boolean(json_get_text(kept, "branch")));
    if (json_get_text(kept, "branch"))
        json_object_set(kept, "head", json_object_get(handed, "commit"));
    return worktree_write(tree, g_steal_pointer(&kept), error);
}

bool worktree_quiet(const Worktree *tree, GError **error)
{
    const Folder folder = worktree_folder(tree);
    return sandbox_stop_from(&folder, tree->id, error);
}
