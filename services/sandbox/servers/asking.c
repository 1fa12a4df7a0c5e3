/* asking.c - Lets any copy of the chat service talk to an MCP server that runs here. */
#include "services/sandbox/operations.h"

#include "common/cancel.h"
#include "common/sandbox/parcel.h"
#include "services/sandbox/caller.h"
#include "services/sandbox/servers/roster.h"

static const Shape launch_shape = {
    .fields = FIELDS(
        { "server", FIELD_ID, .about = "Names all of its processes." },
        { "person", FIELD_ID, .about = "Whose share of the room it takes." },
        { "argv", FIELD_TEXT, .list = true }, { "bundle", FIELD_TEXT, .optional = true },
        { "variables", FIELD_TEXT, .map = true }, { "network", FIELD_BOOLEAN, .optional = true },
        { "key", FIELD_TEXT, .optional = true }, { "title", FIELD_TEXT, .optional = true },
        { "read_only", FIELD_BOOLEAN, .optional = true }),
};

static const Shape question_shape = {
    .fields = FIELDS({ "launch", FIELD_RECORD, .shape = &launch_shape },
                     { "protocol", FIELD_TEXT, .optional = true },
                     { "timeout_ms", FIELD_INTEGER, .max = G_MAXINT },
                     { "method", FIELD_TEXT, .max = 100 },
                     { "params", FIELD_RECORD, .shape = &any_shape }),
};

/* Sets asker->peer, to be given back, if it returns a version. */
static const char *reach(const Caller *caller, Asker *asker, const char *remembered, GError **error)
{
    asker->peer = roster_borrow(&caller->folder, json_object_get(caller->label, "launch"), error);
    const char *version = asker->peer ? peer_greet(asker, remembered, error) : NULL;
    if (asker->peer && !version)
        roster_give_back(asker->peer);
    return version;
}

/* Some legacy servers exit unless `initialize` is the first thing that they hear. */
static const char *reach_either_era(const Caller *caller, Asker *asker, GError **error)
{
    const char *remembered = json_get_text(caller->label, "protocol");
    g_autoptr(GError) cause = NULL;
    const char *version = reach(caller, asker, remembered, &cause);
    if (error_is(cause, APP_ERROR_UPSTREAM) && !remembered && time_left_ms(asker->deadline) > 0)
        version = reach(caller, asker, MCP_LEGACY_VERSION, NULL);
    if (!version)
        g_propagate_error(error, g_steal_pointer(&cause));
    return version;
}

static bool ask(Caller *caller, GError **error)
{
    Asker asker = { .deadline = time_after_ms(json_get_int(caller->label, "timeout_ms")),
                    .caller_fd = caller->fd };
    const char *version = reach_either_era(caller, &asker, error);
    if (!version)
        return false;

    json_auto_t *request = mcp_request(0, json_get_text(caller->label, "method"),
                                       json_incref(json_object_get(caller->label, "params")));
    if (mcp_is_modern(version))
        mcp_make_modern(request);
    json_auto_t *response = peer_ask(&asker, request, error);
    roster_give_back(asker.peer);
    if (!response)
        return false;

    json_auto_t *label = json_pack("{s:s}", "protocol", version);
    GString *parcel = parcel_new(label);
    json_append(parcel, response);
    caller_answer(caller, parcel);
    return true;
}

static json_t *handle_question(Request *request, GError **error)
{
    return caller_serve(request, &question_shape, ask, error);
}

static json_t *stop_server(Request *request, GError **error G_GNUC_UNUSED)
{
    roster_stop(request->id.text);
    return json_null();
}

const Operation server_operations[] = {
    { "POST", "/sandbox/folders/{id}/ask", "servers ask", ACCESS_SIGNED, handle_question,
      "Send a request to the folder's MCP server, which is started if need be", .upload = true,
      .media_type = PARCEL_TYPE },
    { "DELETE", "/sandbox/servers/{id}", "servers stop", ACCESS_SIGNED, stop_server,
      .summary = "Stop every process of an MCP server" },
    { 0 },
};
