#include "services/chat/turn/call.h"

#include "common/api/validate.h"
#include "common/chat/undone.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/chat/cost.h"
#include "services/chat/turn/hooked.h"

enum {
    MIN_RESULT_BYTES = 1000,
    RESULT_SHARE = 30, /* percent of the window */
    NAME_CHARS = 100,
    SILENT_BYTES = 32,
};

static size_t result_room(const Turn *turn)
{
    int64_t bytes = turn_window(turn) * RESULT_SHARE / 100 * BYTES_PER_TOKEN;
    return bytes == 0 ? MAX_RESULT_BYTES : (size_t)CLAMP(bytes, MIN_RESULT_BYTES, MAX_RESULT_BYTES);
}

/* Models write null for an argument that they mean to leave out. */
static void drop_nulls(const json_t *schema, json_t *arguments)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (arguments, next, key, value) {
        const json_t *property = json_object_get(json_object_get(schema, "properties"), key);
        if (json_is_null(value) && !json_is_array(json_object_get(property, "type")))
            json_object_del(arguments, key);
    }
}

/* Small models write an object or a list as a string that holds its JSON. */
static void unquote_members(const json_t *schema, json_t *arguments)
{
    for (void *at = json_object_iter(arguments); at; at = json_object_iter_next(arguments, at)) {
        const json_t *property =
            json_object_get(json_object_get(schema, "properties"), json_object_iter_key(at));
        const char *text = json_string_value(json_object_iter_value(at));
        bool wants_more =
            json_has_text(property, "type", "object") || json_has_text(property, "type", "array");
        json_t *value = text && wants_more ? json_parse(text, strlen(text), NULL) : NULL;
        if (value)
            json_object_iter_set_new(arguments, at, value);
    }
}

static const ToolEntry *find_tool(Call *call, GError **error)
{
    if (!mcp_is_tool_name(call->name))
        return registry_find(call->tool_call.db, call->name, error);
    call->mcp_tool = mcp_tool_find(&call->tool_call, call->name, error);
    return call->mcp_tool ? mcp_tool_entry(call->mcp_tool) : NULL;
}

static bool check_arguments(const Call *call, const json_t *schema, GError **error)
{
    if (!call->mcp_tool)
        drop_nulls(schema, call->arguments);
    unquote_members(schema, call->arguments);
    return call->mcp_tool ? mcp_tool_check(call->mcp_tool, call->arguments, error)
                          : validate(schema, call->arguments, error);
}

static bool resolve(Call *call, const char *name, GError **error)
{
    g_free(call->name);
    call->name = text_summary(name, NAME_CHARS);
    const ToolEntry *entry = find_tool(call, error);
    if (!entry)
        return false;

    call->tool_call.tool = &entry->tool;
    g_autoptr(GError) cause = NULL;
    if (check_arguments(call, entry->schema, &cause))
        return true;
    g_autofree char *schema = json_format(entry->schema);
    return fail(error, APP_ERROR_INVALID, NOT_RUN ": %s\n%s takes %s", cause->message, call->name,
                schema);
}

static bool read_call(Call *call, const json_t *written, GError **error)
{
    const char *name = json_get_text(written, "name");
    const char *text = json_get_text(written, "arguments");
    call->name = text_summary(name, NAME_CHARS);
    call->arguments = text_is_blank(text) ? json_object() : json_parse(text, strlen(text), error);
    if (!call->arguments) {
        g_prefix_error(error, NOT_RUN ": the arguments must be one JSON object. ");
        return false;
    }
    if (!resolve(call, name, error))
        return false;

    while (g_str_equal(call->name, USE_TOOL)) {
        json_auto_t *wrapper = call->arguments;
        call->arguments = json_incref(json_object_get(wrapper, "arguments"));
        if (!resolve(call, json_get_text(wrapper, "name"), error))
            return false;
    }
    return true;
}

Call *call_new(const Turn *turn, const json_t *written)
{
    Call *call = g_new0(Call, 1);
    call->id = json_get_text(written, "id");
    call->hooked = turn->lineup->hooked;
    call->result = (ToolResult){ .text = g_string_new(NULL),
                                 .details = json_object(),
                                 .attachment_ids = json_array() };
    call->tool_call = (ToolCall){
        .id = call->id,
        .run = turn->run,
        .db = db_new(),
        .cancel = turn->cancel,
        .max_bytes = result_room(turn),
        .policies = &turn->lineup->policies,
        .project_id = turn->lineup->project_id,
        .face = row_text(turn->lineup->rows, 0, "face"),
        .mounts = turn->lineup->mounts,
        .folder = turn->lineup->folder,
        .network = turn->lineup->network,
        .shared = turn->lineup->shared,
        .mode = turn->lineup->mode,
    };
    db_set_lane(call->tool_call.db, turn->run->owner.text);
    call->is_settled = !read_call(call, written, &call->error);
    call->tool_call.arguments = call->arguments;
    return call;
}

void call_run(Call *call)
{
    int64_t start = g_get_monotonic_time();
    call->tool_call.tool->run(&call->tool_call, &call->result, &call->error);
    call->milliseconds = (g_get_monotonic_time() - start) / G_TIME_SPAN_MILLISECOND;
    hooked_after_tool(call);
    call->is_settled = true;
}

GString *call_trim(const GString *whole, size_t max_bytes, const char *id)
{
    size_t head = text_fit(whole->str, max_bytes * 2 / 3);
    size_t tail = text_fit(whole->str, whole->len - max_bytes / 3);
    long offset = g_utf8_strlen(whole->str, (gssize)head);
    long n_left_out = g_utf8_strlen(whole->str + head, (gssize)(tail - head));

    GString *shown = g_string_new_len(whole->str, (gssize)head);
    g_string_append_printf(
        shown,
        "\n[%ld characters are left out. read_output with id %s and offset %ld has them.]\n%s",
        n_left_out, id, offset, whole->str + tail);
    return shown;
}

void call_seal(Call *call)
{
    GString *text = call->result.text;
    if (call->error) {
        if (error_status(call->error) == 500)
            g_warning("%s failed: %s", call->name, call->error->message);
        g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", error_detail(call->error));
    }
    if (text_is_blank(text->str))
        g_string_append(text, "(no output)");

    g_autofree char *arguments = json_dumps(call->arguments, JSON_SORT_KEYS | JSON_ENCODE_ANY);
    g_autofree char *identity = g_strjoin(" ", call->name, arguments, NULL);
    call->call_hash = secret_hash(identity);
    /* Many different commands succeed without a word, which does not make them the same. */
    bool is_silent =
        !call->error && call->tool_call.tool->effect != TOOL_READS && text->len < SILENT_BYTES;
    g_autofree char *outcome = g_strconcat(text->str, is_silent ? identity : NULL, NULL);
    call->result_hash = secret_hash(outcome);

    size_t room = call->tool_call.max_bytes;
    call->shown = text->len > room ? call_trim(text, room, call->id) : g_string_new(text->str);
}

NewMessage call_message(const Call *call)
{
    const ToolResult *result = &call->result;
    return (NewMessage){
        .role = "tool",
        .text = call->shown->str,
        .whole_text = result->text->len > call->tool_call.max_bytes ? result->text->str : NULL,
        .attachment_ids = result->attachment_ids,
        .files_for_person = result->files_for_person,
        .call_id = call->id,
        .tool = call->name,
        .is_error = call->error != NULL,
        .details = result->details,
        .milliseconds = call->milliseconds,
        .call_hash = call->call_hash,
        .result_hash = call->result_hash,
    };
}

void call_free(void *data)
{
    Call *call = data;
    if (!call)
        return;
    g_free(call->name);
    json_decref(call->arguments);
    g_clear_pointer(&call->mcp_tool, mcp_tool_free);
    db_free(call->tool_call.db);
    g_string_free(call->result.text, true);
    json_decref(call->result.details);
    json_decref(call->result.attachment_ids);
    g_clear_error(&call->error);
    g_free(call->call_hash);
    g_free(call->result_hash);
    if (call->shown)
        g_string_free(call->shown, true);
    g_free(call);
}
