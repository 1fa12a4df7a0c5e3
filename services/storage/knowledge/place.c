#include "services/storage/knowledge/place.h"

bool place_read(Request *request, Place *place, GError **error)
{
    place->project_id = request_text(request, "project_id");
    place->scope = request_text(request, "scope") ?: place->project_id ? "project" : "private";
    if (g_str_equal(place->scope, "project") != (place->project_id != NULL))
        return fail(error, APP_ERROR_INVALID,
                    "Give project_id with the scope \"project\", and with no other.");
    if (!place->project_id)
        return true;

    g_autoptr(PGresult) project = db_query_one(
        request->db,
        "SELECT may_add_to(id, $2) AS may_add FROM projects p WHERE id = $1 AND may(p, $2, 'view')"
        " FOR KEY SHARE",
        DB_ARGS(place->project_id, request->user.text), "project", error);
    return project && (row_bool(project, 0, "may_add") ||
                       fail(error, APP_ERROR_FORBIDDEN, "You may only view that project."));
}
