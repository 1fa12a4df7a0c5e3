/* panels.c - Serves an extension's panels, and the one call that they may make.
 *
 * What isolates a panel is its content security policy, which nginx/api.conf adds.
 */
#include "common/embed.h"
#include "common/text.h"
#include "services/chat/extensions/health.h"
#include "services/chat/extensions/installed.h"
#include "services/chat/extensions/manifest.h"
#include "services/chat/extensions/package.h"
#include "services/chat/extensions/result.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/seat.h"
#include "services/chat/operations.h"

/* Goes before each panel's own HTML, and gives it plain styles and the bridge. */
EMBED(panel_opening, "services/chat/extensions/panel.html");

static json_t *show_panel(Request *request, GError **error)
{
    g_autoptr(Installed) installed = installed_find(request, INSTALLED_TO_USE, error);
    if (!installed)
        return NULL;
    const json_t *panel =
        manifest_find(installed->manifest, "panels", request_text(request, "name"));
    if (!panel)
        return fail_null(error, APP_ERROR_NOT_FOUND, "It has no panel of that name.");
    g_autofree char *own = package_text(request->db, json_get_text(installed->server, "bundle"),
                                        json_get_text(panel, "file"), error);
    if (!own)
        return NULL;

    g_autoptr(GString) page = g_string_new(panel_opening);
    text_append_file(page, own);
    request_answer(request, 200, "text/html; charset=utf-8", page->str, page->len);
    return json_null();
}

static json_t *call_tool(Request *request, GError **error)
{
    const McpCall call = {
        .server_id = request->id.text,
        .person_id = request->user.text,
        .tool = request_text(request, "tool"),
        .arguments = json_object_get(request->input, "arguments"),
    };
    g_autoptr(Installed) installed = installed_find(request, INSTALLED_TO_USE, error);
    /* Hooks are not in that table. */
    g_autoptr(PGresult) listed =
        installed
            ? db_query_one(request->db,
                           "SELECT FROM mcp_tools WHERE server_id = $1 AND own_name = $2",
                           DB_ARGS(call.server_id, call.tool), "tool in that extension", error)
            : NULL;
    g_autoptr(Seat) seat = listed ? seat_take(request->user.text, error) : NULL;
    if (!seat)
        return NULL;

    json_auto_t *result = mcp_call(request->db, &call, NULL, error);
    health_note(request->db, &call, *error);
    if (!result)
        return NULL;
    g_autofree char *text = result_joined_text(result);
    return json_pack("{s:s, s:O?, s:b}", "text", text, "data",
                     json_object_get(result, "structuredContent"), "is_error",
                     json_get_bool(result, "isError"));
}

const Operation extension_panel_operations[] = {
    { "GET", "/api/extensions/{id}/panel", "extensions panel", ACCESS_MEMBER, show_panel,
      "Get a panel's page, to show in a frame",
      .query = SHAPE({ "name", FIELD_LINE, .max = 100, .about = "The panel's, in the manifest." }),
      .media_type = "text/html" },
    { "POST", "/api/extensions/{id}/calls", "extensions call", ACCESS_MEMBER, call_tool,
      "Call one of an extension's tools yourself",
      .body = SHAPE({ "tool", FIELD_LINE, .max = 200, .about = "The extension's own name for it." },
                    { "arguments", FIELD_RECORD, .shape = &any_shape, .fallback = "{}",
                      .about = "What the tool takes." }),
      .output = SHAPE({ "text", FIELD_TEXT, .about = "The result's text." },
                      { "data", FIELD_ANY, .about = "Its structuredContent, or null." },
                      { "is_error", FIELD_BOOLEAN, .about = "The tool says that it failed." }) },
    { 0 },
};
