/* edits.c - Reviewing, undoing and redoing what a turn changed in its folder. */
#include "common/api/page.h"
#include "common/sandbox/announce.h"
#include "common/sandbox/files.h"
#include "services/chat/folders/visit.h"
#include "services/chat/operations.h"

#define PATH_FIELD "path", FIELD_TEXT, .about = "From the top of the folder."
#define UNDONE_FIELD "undone", FIELD_BOOLEAN, .about = "True from an undo until a redo."

static const Shape summary_shape = {
    .name = "EditedTurn",
    .columns = "run_id files undone",
    .fields = FIELDS({ "run_id", FIELD_ID, .about = "The turn." },
                     { "folder_id", FIELD_ID, .about = "Where it worked." },
                     { "files", FIELD_INTEGER, .about = "How many it changed." }, { UNDONE_FIELD },
                     { "may_undo", FIELD_BOOLEAN, .about = "True if you may write there." }),
};

static const Shape edit_shape = {
    .name = "Edit",
    .columns = "path status problem",
    .fields = FIELDS(
        { PATH_FIELD },
        { "status", FIELD_TEXT, .choices = "added changed deleted", .about = "What became of it." },
        { "problem", FIELD_TEXT, .nullable = true, .choices = "shared no_copy",
          .about =
              "Why it cannot be undone: the change may be partly someone else's, or no copy was kept." }),
};

static const Shape edits_shape = {
    .fields =
        FIELDS({ "items", FIELD_RECORD, .shape = &edit_shape, .list = true, .about = "By path." },
               { "complete", FIELD_BOOLEAN, .about = "False if the turn may have changed more." },
               { UNDONE_FIELD }),
};

static const Shape move_input = {
    .fields =
        FIELDS({ "partly", FIELD_BOOLEAN, .fallback = "false",
                 .about = "Do not refuse, but leave the files that are in the way as they are." }),
};

static const Shape move_output = {
    .fields = FIELDS(
        { "left", FIELD_TEXT, .list = true, .about = "The files that it left as they are." }),
};

static json_t *list_turns(Request *request, GError **error)
{
    g_autoptr(PGresult) chat =
        db_query_one(request->db, "SELECT FROM chats c WHERE id = $1 AND may(c, $2, 'view')",
                     DB_ARGS(request->id.text, request->user.text), "chat", error);
    if (!chat)
        return NULL;
    return page_fetch(
        request,
        "SELECT id AS run_id, edited_folder AS folder_id, edited_files AS files, id AS _cursor,"
        " edits_undone AS undone, may_open(edited_folder, $4, 'participate') AS may_undo FROM runs"
        " WHERE chat_id = $3 AND edited_files > 0 AND may_open(edited_folder, $4, 'view')"
        " AND coalesce(finished_at, now()) > now() - make_interval(days => $5)"
        " AND ($1::uuid IS NULL OR id < $1) ORDER BY id DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->id.text, request->user.text,
                DB_INT(EDITS_KEPT_DAYS)),
        error);
}

static bool check_recorded(const PGresult *turn, GError **error)
{
    if (row_bool(turn, 0, "is_too_old"))
        return fail(error, APP_ERROR_NOT_FOUND, "A turn's edits are kept for only %d days.",
                    EDITS_KEPT_DAYS);
    if (row_int(turn, 0, "edited_files") > 0)
        return true;
    if (row_bool(turn, 0, "ran_unwatched"))
        return fail(error, APP_ERROR_NOT_FOUND,
                    "What that turn changed is not on record. Commands are recorded only in a "
                    "project whose files' paths add up to at most 16 MiB, and not in the "
                    "background. A restore loses all records.");
    return fail(error, APP_ERROR_NOT_FOUND, "That turn made no edits of a kind that is recorded.");
}

static PGresult *find_turn(Request *request, GError **error)
{
    g_autoptr(PGresult) turn = db_query_one(
        request->db,
        "SELECT edited_folder, edited_files, edits_undone, finished_at IS NOT NULL AS has_ended,"
        " coalesce(finished_at, now()) <= now() - make_interval(days => $3) AS is_too_old,"
        " edits_have_gaps OR c.project_id IS NULL AND EXISTS (SELECT FROM messages m"
        "  WHERE m.chat_id = c.id AND m.turn = r.turn AND m.tool = 'shell') AS ran_unwatched"
        " FROM runs r JOIN chats c ON c.id = r.chat_id"
        " WHERE r.id = $1 AND may(c, $2, 'view')",
        DB_ARGS(request->id.text, request->user.text, DB_INT(EDITS_KEPT_DAYS)), "run", error);
    return turn && check_recorded(turn, error) ? g_steal_pointer(&turn) : NULL;
}

static FileCall call_for(const Request *request, const PGresult *turn, const char *verb)
{
    return (FileCall){ .folder.id = id_from(row_text(turn, 0, "edited_folder")),
                       .verb = verb,
                       .run = request->id.text };
}

static json_t *get_edits(Request *request, GError **error)
{
    g_autoptr(PGresult) turn = find_turn(request, error);
    json_t *edits = turn ? visit_for_data(request, call_for(request, turn, "edits"), error) : NULL;
    if (!edits)
        return NULL;
    json_object_set_new(edits, "undone", row_value(turn, 0, "edits_undone"));
    if (row_bool(turn, 0, "ran_unwatched"))
        json_object_set_new(edits, "complete", json_false());
    return edits;
}

static json_t *get_diff(Request *request, GError **error)
{
    g_autoptr(PGresult) turn = find_turn(request, error);
    g_auto(FileReply) reply = { 0 };
    if (!turn || !visit(request, call_for(request, turn, "diff"), &reply, error))
        return NULL;
    const char *diff = json_get_text(reply.head, "diff");
    request_answer(request, 200, "text/plain; charset=utf-8", diff, strlen(diff));
    return json_null();
}

static json_t *revert(Request *request, bool is_undo, GError **error)
{
    g_autoptr(PGresult) turn = find_turn(request, error);
    if (!turn)
        return NULL;
    if (!row_bool(turn, 0, "has_ended"))
        return fail_null(error, APP_ERROR_CONFLICT, "That turn has not ended. Stop it first.");

    json_auto_t *arguments = json_pack("{s:b, s:b, s:b}", "undo", is_undo, "partly",
                                       json_get_bool(request->input, "partly"), "has_gaps",
                                       row_bool(turn, 0, "ran_unwatched"));
    FileCall call = call_for(request, turn, "revert");
    call.arguments = arguments;
    json_auto_t *outcome = visit_for_data(request, call, error);
    if (!outcome || !db_exec(request->db, "UPDATE runs SET edits_undone = $2 WHERE id = $1",
                             DB_ARGS(request->id.text, DB_BOOL(is_undo)), error))
        return NULL;
    folder_announce(request->db, call.folder.id.text);
    return g_steal_pointer(&outcome);
}

static json_t *undo(Request *request, GError **error)
{
    return revert(request, true, error);
}

static json_t *redo(Request *request, GError **error)
{
    return revert(request, false, error);
}

const Operation edit_operations[] = {
    { "GET", "/api/chats/{id}/edits", "edits list", ACCESS_VIEWER, list_turns,
      "List a chat's turns that changed files in the last 7 days, newest first",
      .query = &page_query, .output = &summary_shape, .list = true },
    { "GET", "/api/runs/{id}/edits", "edits get", ACCESS_VIEWER, get_edits,
      "List the files that a turn changed", .output = &edits_shape },
    { "GET", "/api/runs/{id}/diff", "edits diff", ACCESS_VIEWER, get_diff,
      "Show a turn's change to one file, as a unified diff",
      .query = SHAPE({ PATH_FIELD, .min = 1, .max = 4096 }), .media_type = "text/plain" },
    { "POST", "/api/runs/{id}/undo", "edits undo", ACCESS_MEMBER, undo,
      "Put the files that a turn changed back as they were", .body = &move_input,
      .output = &move_output },
    { "POST", "/api/runs/{id}/redo", "edits redo", ACCESS_MEMBER, redo,
      "Make a turn's changes again", .body = &move_input, .output = &move_output },
    { 0 },
};
