#include "services/chat/git/serve.h"

#include "common/api/sideline.h"

static bool check_right(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db,
                     "SELECT may(p, $2, 'participate') AS takes_part FROM projects p"
                     " WHERE id = $1 AND may(p, $2, 'view')",
                     DB_ARGS(request->id.text, request->user.text), "project", error);
    bool only_reads = g_str_equal(request->operation->method, "GET");
    return rows && (only_reads || row_bool(rows, 0, "takes_part") ||
                    fail(error, APP_ERROR_FORBIDDEN, "You may only view this project."));
}

json_t *git_serve(Request *request, GitPerform perform, GError **error)
{
    const GitTask task = {
        .db = request->db,
        .cancel = check_right(request, error) ? sideline_begin(request, error) : NULL,
        .folder.id = request->id,
        .person = request->user,
        .verb = strchr(request->operation->name, ' ') + 1,
        .arguments = request->input,
    };
    return task.cancel ? perform(&task, error) : NULL;
}
