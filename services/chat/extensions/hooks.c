#include "services/chat/extensions/hooks.h"

#include "common/api/shape.h"
#include "common/api/validate.h"
#include "common/text.h"
#include "services/chat/extensions/health.h"
#include "services/chat/extensions/result.h"
#include "services/chat/mcp/catalogue.h"
#include "services/chat/mcp/client.h"

enum { REASON_CHARS = 500 };

static const char *const point_names[] = {
    [HOOK_INBOUND] = "inbound",       [HOOK_BEFORE_TOOL] = "before_tool",
    [HOOK_AFTER_TOOL] = "after_tool", [HOOK_OUTBOUND] = "outbound",
    [HOOK_TURN_ENDED] = "turn_ended",
};

/* Closed, so that a misspelt refusal is a failure and not a consent. */
static const Shape verdict_shape = {
    .fields = FIELDS({ "refuse", FIELD_TEXT, .optional = true },
                     { "text", FIELD_TEXT, .optional = true, .max = 2 * MAX_HOOK_TEXT_BYTES }),
};

static bool has_hook(const json_t *extension, HookPoint point)
{
    return json_list_has(json_object_get(extension, "hooks"), point_names[point]);
}

bool hooks_has(const json_t *extensions, HookPoint point)
{
    for (size_t i = 0; i < json_array_size(extensions); i++)
        if (has_hook(json_array_get(extensions, i), point))
            return true;
    return false;
}

static json_t *read_verdict(const json_t *result, GError **error)
{
    if (json_get_bool(result, "isError")) {
        g_autofree char *text = result_joined_text(result);
        g_autofree char *summary = text_summary(text, REASON_CHARS);
        return fail_null(error, APP_ERROR_UPSTREAM, "It answered with an error: %s", summary);
    }
    json_t *verdict = json_object_get(result, "structuredContent");
    json_auto_t *schema = shape_schema(&verdict_shape, NULL);
    if (!json_is_object(verdict) || !validate(schema, verdict, NULL))
        return fail_null(
            error, APP_ERROR_UPSTREAM,
            "Its structuredContent must be {}, {\"refuse\": \"…\"} or {\"text\": \"…\"}.");
    return json_incref(verdict);
}

static json_t *call_hook(const Hooks *hooks, const json_t *extension, HookPoint point,
                         json_t *event, GError **error)
{
    const Run *run = hooks->run;
    json_object_set_new(event, "user_id", json_string(run->owner.text));
    json_object_set_new(event, "chat_id", json_string(run->chat.text));
    json_object_set_new(event, "run_id", json_string(run->id.text));

    g_autofree char *tool = g_strconcat(MCP_HOOK_PREFIX, point_names[point], NULL);
    const McpCall call = {
        .server_id = json_get_text(extension, "id"),
        .person_id = run->owner.text,
        .shared_chat_id = hooks->shared ? run->chat.text : NULL,
        .tool = tool,
        .arguments = event,
        .timeout_ms = json_get_int(extension, "seconds") * 1000,
    };
    g_autoptr(GError) cause = NULL;
    json_auto_t *result = mcp_call(hooks->db, &call, hooks->cancel, &cause);
    /* It was removed or turned off since the turn began. */
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return json_object();
    /* The arguments are ours, so to refuse them is its fault. */
    if (error_is(cause, APP_ERROR_INVALID))
        cause->code = APP_ERROR_UPSTREAM;

    json_t *verdict = result ? read_verdict(result, &cause) : NULL;
    health_note(hooks->db, &call, cause);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return verdict;
}

static bool ask_one(const Hooks *hooks, const json_t *extension, HookPoint point, json_t *event,
                    GError **error)
{
    const char *name = json_get_text(extension, "name");
    g_autoptr(GError) cause = NULL;
    json_auto_t *verdict = call_hook(hooks, extension, point, event, &cause);
    if (error_is(cause, APP_ERROR_CANCELLED))
        return fail(error, APP_ERROR_CANCELLED, "Cancelled.");
    if (!verdict)
        return fail(error, APP_ERROR_FORBIDDEN, "The extension %s could not check it. %s", name,
                    error_detail(cause));

    if (json_object_get(verdict, "refuse")) {
        g_autofree char *reason = text_summary(json_get_text(verdict, "refuse"), REASON_CHARS);
        return fail(error, APP_ERROR_FORBIDDEN, "The extension %s refused it. %s", name, reason);
    }
    if (json_object_get(event, "text") && json_object_get(verdict, "text"))
        json_object_set(event, "text", json_object_get(verdict, "text"));
    return true;
}

bool hooks_ask(const Hooks *hooks, HookPoint point, json_t *event, GError **error)
{
    for (size_t i = 0; i < json_array_size(hooks->extensions); i++) {
        const json_t *extension = json_array_get(hooks->extensions, i);
        if (has_hook(extension, point) && !ask_one(hooks, extension, point, event, error))
            return false;
    }
    return true;
}

void hooks_tell(const Hooks *hooks, HookPoint point, json_t *event)
{
    for (size_t i = 0; i < json_array_size(hooks->extensions); i++) {
        const json_t *extension = json_array_get(hooks->extensions, i);
        if (has_hook(extension, point))
            json_decref(call_hook(hooks, extension, point, event, NULL));
    }
}
