#include "services/chat/folders/visit.h"

#include "common/api/sideline.h"
#include "common/sandbox/announce.h"
#include "common/slots.h"

enum {
    TIMEOUT_MS = 60 * 1000,
    MAX_BULKY = 12, /* uploads and downloads at once, which hold their files in memory */
};

static Slots bulky = { .most = MAX_BULKY };

bool visit_check_rights(Request *request, Folder *folder, bool writes, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT folder, CASE WHEN w.files = 'whole' THEN w.id END AS tree,"
        " w.id IS NULL AND may_open($1, $2, 'participate') AS may_write"
        " FROM (SELECT) one LEFT JOIN worktrees w ON w.id = $1, coalesce(w.project_id, $1) folder"
        " WHERE may_open(folder, $2, 'view')",
        DB_ARGS(folder->id.text, request->user.text), "folder", error);
    if (!rows)
        return false;
    folder->id = id_from(row_text(rows, 0, "folder"));
    folder->tree = id_from(row_text(rows, 0, "tree") ?: "");
    if (writes && !row_bool(rows, 0, "may_write"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "You may read this project's files, but not change them.");
    return true;
}

static bool call_if_room(const FileCall *call, FileReply *reply, GError **error)
{
    if (!call->upload && !g_str_equal(call->verb, "download"))
        return file_call(call, NULL, reply, error);
    g_autoptr(Slot) slot = slot_take(&bulky);
    if (!slot)
        return fail(error, APP_ERROR_TOO_MANY,
                    "%d uploads and downloads are under way. Try again in a moment.", MAX_BULKY);
    return file_call(call, NULL, reply, error);
}

bool visit(Request *request, FileCall call, FileReply *reply, GError **error)
{
    bool writes = !g_str_equal(request->operation->method, "GET");
    if (!visit_check_rights(request, &call.folder, writes, error) ||
        !sideline_begin(request, error))
        return false;

    call.arguments = call.arguments ?: request->input;
    call.upload = request->upload;
    call.uses_history = writes || call.run;
    call.timeout_ms = TIMEOUT_MS;
    bool is_done = call_if_room(&call, reply, error);
    /* One that failed may have got partway. */
    if (writes)
        folder_announce(request->db, call.folder.id.text);
    return is_done;
}

json_t *visit_for_data(Request *request, FileCall call, GError **error)
{
    g_auto(FileReply) reply = { 0 };
    if (!visit(request, call, &reply, error))
        return NULL;
    return json_incref(json_object_get(reply.head, "data")) ?: json_null();
}
