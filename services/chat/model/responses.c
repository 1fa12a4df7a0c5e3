/* responses.c - OpenAI's Responses API, with nothing stored at the provider.
 *
 * Reply.replay is the output's reasoning items, then its message less the content.
 */
#include "common/text.h"
#include "services/chat/model/calls.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

enum { MIN_OUTPUT_TOKENS = 16, MAX_CACHE_KEY = 64 };

/* Writing a request */

static json_t *file_part(const PromptFile *file)
{
    if (prompt_file_is_image(file))
        return json_pack("{ss so ss}", "type", "input_image", "image_url",
                         prompt_file_data_url(file), "detail", "auto");
    return json_pack("{ss ss so}", "type", "input_file", "filename", file->name, "file_data",
                     prompt_file_data_url(file));
}

/* Strict is the default here, and would make every argument required. */
static json_t *describe_tool(const PromptTool *tool)
{
    return json_pack("{ss ss ss sO sb}", "type", "function", "name", tool->name, "description",
                     tool->description, "parameters", tool->parameters, "strict", false);
}

static void add_message(json_t *input, Composer *composer, const MessageGroup *group)
{
    json_auto_t *items = composer_replay(composer, group, JSON_ARRAY);
    json_array_extend(input, items);

    json_t *message = json_array_get(items, json_array_size(items) - 1);
    if (json_has_text(message, "type", "message")) {
        json_object_set_new(message, "content",
                            json_pack("[{ss so s[]}]", "type", "output_text", "text",
                                      group_text(group), "annotations"));
        return;
    }
    if (text_is_blank(group->first->text) && group->role == PROMPT_ASSISTANT)
        return;
    const char *role = group->role == PROMPT_USER ? "user" : "assistant";
    json_t *content =
        group_has_files(group) ? group_parts(group, "input_text", file_part) : group_text(group);
    /* OpenAI does not need the type, but llama.cpp does. */
    json_array_append_new(
        input, json_pack("{ss ss so}", "type", "message", "role", role, "content", content));
}

static json_t *call_item(const json_t *call)
{
    return json_pack("{ss so so so}", "type", "function_call", "call_id",
                     call_id(json_get_text(call, "id"), IDS_PLAIN), "name", call_name(call),
                     "arguments", call_arguments_text(call));
}

static json_t *result_item(Composer *composer, const PromptMessage *result)
{
    return json_pack("{ss so so}", "type", "function_call_output", "call_id",
                     call_id(result->call_id, IDS_PLAIN), "output",
                     result_content(composer, result, "input_text", file_part));
}

static void add_group(json_t *input, Composer *composer, const MessageGroup *group)
{
    if (group->role == PROMPT_TOOL) {
        for (const PromptMessage *result = group->first; result < group->end; result++)
            json_array_append_new(input, result_item(composer, result));
        return;
    }
    add_message(input, composer, group);
    const json_t *calls = group_calls(group);
    for (size_t i = 0; i < json_array_size(calls); i++)
        json_array_append_new(input, call_item(json_array_get(calls, i)));
}

/* A model that does not reason refuses these settings, so an unknown one gets them only if asked.
 */
static void add_reasoning_settings(json_t *body, Composer *composer)
{
    const char *effort = composer->prompt->effort;
    const PresetModel *known = preset_find_model(composer->preset, composer->prompt->model);
    json_auto_t *settings = json_object();

    bool has_effort = effort && composer_use(composer, EXTRA_EFFORT);
    if (has_effort)
        json_object_set_new(settings, "effort", json_string(effort));
    if ((has_effort || (known && known->thinking == THINKING_EFFORT)) &&
        composer_use(composer, EXTRA_SUMMARY))
        json_object_set_new(settings, "summary", json_string("auto"));
    if (json_object_size(settings) > 0)
        json_object_set(body, "reasoning", settings);
    if (composer_use(composer, EXTRA_ENCRYPTED))
        json_object_set_new(body, "include", json_pack("[s]", "reasoning.encrypted_content"));
}

static json_t *compose(Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    json_t *body = json_pack("{ss sb sb}", "model", prompt->model, "stream", true, "store", false);

    add_reasoning_settings(body, composer);
    if (prompt->max_output_tokens > 0)
        json_object_set_new(body, "max_output_tokens",
                            json_integer(MAX(prompt->max_output_tokens, MIN_OUTPUT_TOKENS)));
    if (prompt->cache_key && strlen(prompt->cache_key) <= MAX_CACHE_KEY &&
        composer_use(composer, EXTRA_CACHE))
        json_object_set_new(body, "prompt_cache_key", json_string(prompt->cache_key));
    if (!text_is_blank(prompt->system))
        json_object_set_new(body, "instructions", json_string(prompt->system));

    json_t *input = json_array();
    for (MessageGroup group = { 0 }; composer_next_group(composer, &group);)
        add_group(input, composer, &group);
    json_object_set_new(body, "input", input);
    return body;
}

/* Reading events. Text and reasoning are taken from deltas, and all else from finished items. */

static void read_reasoning_parts(Assembly *assembly, const json_t *parts)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        assembly->new_paragraph = true;
        assembly_add_reasoning(assembly, json_object_get(json_array_get(parts, i), "text"));
    }
}

static void read_unstreamed(Assembly *assembly, const json_t *item)
{
    const json_t *content = json_object_get(item, "content");
    if (json_has_text(item, "type", "reasoning")) {
        read_reasoning_parts(assembly, json_object_get(item, "summary"));
        read_reasoning_parts(assembly, content);
        return;
    }
    for (size_t i = 0; i < json_array_size(content); i++) {
        assembly_add_text(assembly, json_object_get(json_array_get(content, i), "text"));
        assembly_add_text(assembly, json_object_get(json_array_get(content, i), "refusal"));
    }
}

/* With nothing stored, a reasoning item that only has an id would refer to nothing. */
static bool can_replay(const json_t *item)
{
    return json_get_text(item, "encrypted_content") ||
           json_array_size(json_object_get(item, "content")) > 0;
}

static void keep_item(Assembly *assembly, json_t *item)
{
    if (json_has_text(item, "type", "function_call")) {
        Piece *call = assembly_add_call(assembly, 0, json_get_text(item, "call_id"),
                                        json_get_text(item, "name"));
        assembly_add_arguments(assembly, call, json_object_get(item, "arguments"));
    } else if (json_has_text(item, "type", "reasoning") && can_replay(item)) {
        assembly_add_thought(assembly, 0, json_incref(item), NULL);
    } else if (json_has_text(item, "type", "message")) {
        json_t *envelope = json_copy(item);
        json_object_del(envelope, "content");
        assembly_add_thought(assembly, 0, envelope, NULL);
    }
}

void responses_read_usage(Usage *usage, const json_t *counts)
{
    const json_t *details = json_object_get(counts, "input_tokens_details");
    if (!json_is_object(counts))
        return;
    usage_set(usage, token_count(counts, "input_tokens"), token_count(details, "cached_tokens"),
              token_count(details, "cache_write_tokens"), token_count(counts, "output_tokens"));
    usage->reasoning_tokens =
        token_count(json_object_get(counts, "output_tokens_details"), "reasoning_tokens");
}

/* The finished response repeats all its items. They are read only for what no event has given. */
static void read_output(Assembly *assembly, const json_t *output)
{
    const bool has_items = assembly->calls->len + assembly->thoughts->len > 0;
    const bool has_reasoning = assembly->reply->reasoning->len > 0;
    const bool has_text = assembly->has_text;

    for (size_t i = 0; i < json_array_size(output) && !assembly->error; i++) {
        json_t *item = json_array_get(output, i);
        if (!has_items)
            keep_item(assembly, item);
        if ((json_has_text(item, "type", "message") && !has_text) ||
            (json_has_text(item, "type", "reasoning") && !has_reasoning))
            read_unstreamed(assembly, item);
    }
}

static void read_response(Assembly *assembly, const json_t *response, const char *status)
{
    responses_read_usage(&assembly->reply->usage, json_object_get(response, "usage"));
    const bool incomplete = g_strcmp0(status, "incomplete") == 0;
    if (!incomplete && g_strcmp0(status, "completed") != 0) {
        assembly_report(assembly, response);
        return;
    }
    read_output(assembly, json_object_get(response, "output"));
    if (json_has_text(json_object_get(response, "incomplete_details"), "reason", "content_filter"))
        failure_filtered(assembly_error(assembly));
    assembly->reply->truncated = incomplete;
    assembly->complete = assembly->closed = true;
}

static bool is_one_of(const char *type, const char *one, const char *other)
{
    return g_str_equal(type, one) || g_str_equal(type, other);
}

static void read_event(Assembly *assembly, json_t *event)
{
    const char *type = json_get_text(event, "type");
    if (!type && json_object_get(event, "output"))
        read_response(assembly, event, json_get_text(event, "status"));
    if (!type || !g_str_has_prefix(type, "response."))
        return;
    type += strlen("response.");

    if (is_one_of(type, "output_text.delta", "refusal.delta"))
        assembly_add_text(assembly, json_object_get(event, "delta"));
    else if (is_one_of(type, "reasoning_summary_text.delta", "reasoning_text.delta"))
        assembly_add_reasoning(assembly, json_object_get(event, "delta"));
    else if (is_one_of(type, "reasoning_summary_text.done", "reasoning_text.done"))
        assembly->new_paragraph = true;
    else if (g_str_equal(type, "output_item.done"))
        keep_item(assembly, json_object_get(event, "item"));
    else if (is_one_of(type, "completed", "incomplete") || g_str_equal(type, "failed"))
        read_response(assembly, json_object_get(event, "response"), type);
}

static json_t *replay(Assembly *assembly)
{
    const GPtrArray *thoughts = assembly->thoughts;
    json_auto_t *items = json_array();
    json_t *message = NULL;
    for (guint i = 0; i < thoughts->len; i++) {
        json_t *item = piece_object(thoughts->pdata[i]);
        if (json_has_text(item, "type", "message"))
            message = item;
        else
            json_array_append(items, item);
    }
    if (json_array_size(items) == 0 && !json_get_text(message, "phase"))
        return NULL;
    json_array_append(items, message);
    return g_steal_pointer(&items);
}

const Wire wire_responses = {
    .call_path = "/responses",
    .models_path = "/models",
    .key_prefix = "Authorization: Bearer ",
    .describe_tool = describe_tool,
    .compose = compose,
    .read = read_event,
    .replay = replay,
};
