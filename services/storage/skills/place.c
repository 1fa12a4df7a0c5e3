#include "services/storage/skills/place.h"

static bool check_project(Request *request, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(request->db,
                                            "SELECT may(p, $1, 'participate') AS may_write"
                                            " FROM projects p WHERE id = $2 AND may(p, $1, 'view')",
                                            DB_ARGS(request->user.text, id), "project", error);
    return rows && (row_bool(rows, 0, "may_write") ||
                    fail(error, APP_ERROR_FORBIDDEN, "You may only view that project."));
}

bool skill_place_read(Request *request, SkillPlace *place, GError **error)
{
    const char *project_id = request_text(request, "project_id");
    const char *scope = request_text(request, "scope") ?: project_id ? "project" : "private";
    *place = (SkillPlace){ request->user.text, scope, .project_id = project_id };

    if (g_str_equal(scope, "project") != (project_id != NULL))
        return fail(error, APP_ERROR_INVALID, "project_id and the scope `project` go together.");
    if (g_str_equal(scope, "team") && request->access < ACCESS_ADMIN)
        return fail(error, APP_ERROR_FORBIDDEN, "Only admins may write the team's skills.");
    return !project_id || check_project(request, project_id, error);
}
