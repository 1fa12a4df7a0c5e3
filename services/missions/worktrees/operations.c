#include "services/missions/worktrees/operations.h"

#include "common/api/sideline.h"
#include "common/sandbox/git_task.h"
#include "services/missions/tasks/board.h"

static json_t *compare(Request *request, const json_t *tree, GError **error)
{
    const GitTask task = {
        .db = request->db,
        .cancel = sideline_begin(request, error),
        .folder = { .id = id_from(json_get_text(tree, "project_id")),
                    .tree = id_from(json_get_text(tree, "commit") ? "" : request->id.text) },
        .person = request->user,
        .verb = "diff",
        .arguments = tree,
        .needs_folder = true,
    };
    return task.cancel ? git_read(&task, error) : NULL;
}

/* Until its work is committed, it is the tree as it stands that is compared. */
static json_t *show_diff(Request *request, GError **error)
{
    Board board;
    if (!board_find_of_task(request, &board, error))
        return NULL;
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT project_id, $3::text AS path, CASE WHEN is_live THEN tip ELSE base END AS base,"
        " CASE WHEN NOT is_live THEN head END AS commit FROM worktrees w JOIN projects p ON p.id = project_id,"
        " LATERAL (SELECT files = 'whole' AND committed_at IS NULL AS is_live) state"
        " WHERE w.id = $1 AND may(p, $2, 'view') AND (is_live OR head IS NOT NULL)",
        DB_ARGS(request->id.text, request->user.text, request_text(request, "path")), error);
    if (PQntuples(rows) == 0)
        return rows ? json_pack("{s:s, s:b}", "diff", "", "truncated", false) : NULL;
    json_auto_t *tree = row_json(rows, 0);
    return compare(request, tree, error);
}

const Operation worktree_operations[] = {
    { "GET", "/api/tasks/{id}/diff", "tasks diff", ACCESS_VIEWER, show_diff,
      "Show what a task has changed in its worktree", .keyed = true,
      .query = SHAPE({ "path", FIELD_TEXT, .optional = true, .min = 1, .max = 4096,
                       .about = "Only this file or folder." }),
      .output = SHAPE({ "diff", FIELD_TEXT, .about = "A unified diff." },
                      { "truncated", FIELD_BOOLEAN, .about = "It was cut at 1 MiB." }) },
    { 0 },
};
