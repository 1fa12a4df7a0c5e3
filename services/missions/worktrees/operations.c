#include "services/missions/worktrees/operations.h"

#include "common/api/sideline.h"
#include "common/sandbox/git_task.h"
#include "services/missions/tasks/board.h"

enum { MAX_TRIES = 4 };

/* What to compare, or JSON's null if there is nothing. Until a task's work is committed, that is
 * the tree as it stands. */
static json_t *find_work(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT project_id, $3::text AS path, CASE WHEN is_live THEN tip ELSE base END AS base,"
        " CASE WHEN NOT is_live THEN head END AS commit FROM worktrees w JOIN projects p ON p.id = project_id,"
        " LATERAL (SELECT files = 'whole' AND committed_at IS NULL AS is_live) state"
        " WHERE w.id = $1 AND may(p, $2, 'view') AND (is_live OR head IS NOT NULL)",
        DB_ARGS(request->id.text, request->user.text, request_text(request, "path")), error);
    if (!rows)
        return NULL;
    return PQntuples(rows) > 0 ? row_json(rows, 0) : json_null();
}

static json_t *compare(Request *request, const json_t *work, GError **error)
{
    if (json_is_null(work))
        return json_pack("{s:s, s:b}", "diff", "", "truncated", false);
    const GitTask task = {
        .db = request->db,
        .cancel = sideline_begin(request, error),
        .folder = { .id = id_from(json_get_text(work, "project_id")),
                    .tree = id_from(json_get_text(work, "commit") ? "" : request->id.text) },
        .person = request->user,
        .verb = "diff",
        .arguments = work,
        .needs_folder = true,
    };
    return task.cancel ? git_read(&task, error) : NULL;
}

/* Putting a tree away stops the commands in it, this one too, and then takes its files. So a read
 * counts only if it was not stopped, and the work is still where it was. */
static json_t *show_diff(Request *request, GError **error)
{
    Board board;
    json_auto_t *work =
        board_find_of_task(request, &board, error) ? find_work(request, error) : NULL;
    for (int tries = 1; work && tries < MAX_TRIES; tries++) {
        g_autoptr(GError) cause = NULL;
        json_auto_t *diff = compare(request, work, &cause);
        json_auto_t *compared = g_steal_pointer(&work);
        work = find_work(request, error);
        if (!json_equal(compared, work) || error_is(cause, APP_ERROR_CONFLICT))
            continue;
        if (!diff)
            g_propagate_error(error, g_steal_pointer(&cause));
        return g_steal_pointer(&diff);
    }
    return work ? compare(request, work, error) : NULL;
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
