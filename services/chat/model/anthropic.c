/* anthropic.c - Anthropic's Messages API.
 *
 * Reply.replay is the thinking blocks, in order. Where text or a call came before one of them, a
 * block with nothing but its type keeps the place.
 */
#include "common/text.h"
#include "services/chat/model/calls.h"
#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

enum {
    DEFAULT_MAX_TOKENS = 32000, /* the field is required, and every current model allows this */
    MIN_THINKING_BUDGET = 1024,
    PLACE_INDEX = -1, /* of the thoughts that only keep a place */
};

/* Writing a request */

static json_t *file_block(const PromptFile *file)
{
    return json_pack("{ss s{ss ss so}}", "type", prompt_file_is_image(file) ? "image" : "document",
                     "source", "type", "base64", "media_type", file->media_type, "data",
                     prompt_file_base64(file));
}

static json_t *describe_tool(const PromptTool *tool)
{
    return json_pack("{ss ss sO}", "name", tool->name, "description", tool->description,
                     "input_schema", tool->parameters);
}

static json_t *call_block(const json_t *call)
{
    return json_pack("{ss so so so}", "type", "tool_use", "id",
                     call_id(json_get_text(call, "id"), IDS_PLAIN), "name", call_name(call),
                     "input", call_arguments(call));
}

static json_t *result_block(Composer *composer, const PromptMessage *result)
{
    return json_pack("{ss so so so*}", "type", "tool_result", "tool_use_id",
                     call_id(result->call_id, IDS_PLAIN), "content",
                     result_content(composer, result, "text", file_block), "is_error",
                     result->is_error ? json_true() : NULL);
}

static void add_blocks(json_t *content, Composer *composer, const MessageGroup *group)
{
    json_auto_t *thoughts = composer_replay(composer, group, JSON_ARRAY);
    json_auto_t *parts = group_parts(group, "text", file_block);
    const json_t *calls = group_calls(group);
    size_t next_call = 0;

    for (size_t i = 0; i < json_array_size(thoughts); i++) {
        json_t *block = json_array_get(thoughts, i);
        if (json_has_text(block, "type", "text")) {
            json_array_extend(content, parts);
            json_array_clear(parts);
        } else if (!json_has_text(block, "type", "tool_use")) {
            json_array_append(content, block);
        } else if (next_call < json_array_size(calls)) {
            json_array_append_new(content, call_block(json_array_get(calls, next_call++)));
        }
    }
    json_array_extend(content, parts);
    while (next_call < json_array_size(calls))
        json_array_append_new(content, call_block(json_array_get(calls, next_call++)));
}

/* Results open a user message, which then takes whatever the person said next. */
static json_t *compose_messages(Composer *composer)
{
    json_t *messages = json_array();
    json_t *content = NULL;
    PromptRole previous = PROMPT_ASSISTANT;

    for (MessageGroup group = { 0 }; composer_next_group(composer, &group); previous = group.role) {
        if (previous != PROMPT_TOOL || group.role != PROMPT_USER) {
            content = json_array();
            json_array_append_new(messages,
                                  json_pack("{ss so}", "role",
                                            group.role == PROMPT_ASSISTANT ? "assistant" : "user",
                                            "content", content));
        }
        if (group.role == PROMPT_TOOL)
            for (const PromptMessage *result = group.first; result < group.end; result++)
                json_array_append_new(content, result_block(composer, result));
        else
            add_blocks(content, composer, &group);
    }
    return messages;
}

static int64_t thinking_budget(const char *effort)
{
    if (g_str_equal(effort, "low"))
        return 2048;
    return g_str_equal(effort, "medium") ? 8192 : 16000;
}

static void add_thinking(json_t *body, const Composer *composer, int64_t max_tokens)
{
    const char *effort = composer->prompt->effort;
    const PresetModel *known = preset_find_model(composer->preset, composer->prompt->model);
    if (!known || known->thinking != THINKING_BUDGET) {
        json_object_set_new(body, "thinking",
                            json_pack("{ss ss}", "type", "adaptive", "display", "summarized"));
        json_object_set_new(body, "output_config", json_pack("{ss}", "effort", effort));
        return;
    }
    /* Thinking counts towards max_tokens; half of that is left for the answer. */
    json_int_t budget = MIN(thinking_budget(effort), max_tokens / 2);
    if (budget >= MIN_THINKING_BUDGET)
        json_object_set_new(body, "thinking",
                            json_pack("{ss sI}", "type", "enabled", "budget_tokens", budget));
}

static json_t *compose(Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    const int64_t model_max = prompt->model_max_output ?: DEFAULT_MAX_TOKENS;
    json_int_t max_tokens = prompt->max_output_tokens ?: MIN(model_max, DEFAULT_MAX_TOKENS);
    json_t *body =
        json_pack("{ss sb sI}", "model", prompt->model, "stream", true, "max_tokens", max_tokens);
    if (prompt->effort && composer_use(composer, EXTRA_EFFORT))
        add_thinking(body, composer, max_tokens);

    /* At the top level this caches up to the newest message, and leaves the messages untouched. On
     * the system prompt it serves the agent's other chats as well. */
    json_auto_t *cache =
        composer_use(composer, EXTRA_CACHE) ? json_pack("{ss}", "type", "ephemeral") : NULL;
    if (cache)
        json_object_set(body, "cache_control", cache);
    if (!text_is_blank(prompt->system))
        json_object_set_new(body, "system",
                            json_pack("[{ss ss sO*}]", "type", "text", "text", prompt->system,
                                      "cache_control", cache));

    json_object_set_new(body, "messages", compose_messages(composer));
    return body;
}

/* Reading events */

static int64_t count_or(const json_t *counts, const char *key, int64_t earlier)
{
    const json_t *count = json_object_get(counts, key);
    return json_is_number(count) ? token_count(counts, key) : earlier;
}

/* Counts are running totals, and an event may leave some out. Cached input is counted apart. */
void anthropic_read_usage(Usage *usage, const json_t *counts)
{
    if (!json_is_object(counts))
        return;
    int64_t fresh =
        count_or(counts, "input_tokens",
                 usage->input_tokens - usage->cached_tokens - usage->cache_write_tokens);
    int64_t cached = count_or(counts, "cache_read_input_tokens", usage->cached_tokens);
    int64_t written = count_or(counts, "cache_creation_input_tokens", usage->cache_write_tokens);
    usage_set(usage, fresh + cached + written, cached, written,
              count_or(counts, "output_tokens", usage->output_tokens));
}

static void read_stop_reason(Assembly *assembly, const json_t *holder)
{
    if (json_has_text(holder, "stop_reason", "refusal"))
        failure_filtered(assembly_error(assembly));
    if (json_has_text(holder, "stop_reason", "max_tokens") ||
        json_has_text(holder, "stop_reason", "model_context_window_exceeded"))
        assembly->reply->truncated = true;
}

/* Blocks and their deltas name their contents alike. */
static void read_contents(Assembly *assembly, int64_t index, const json_t *contents)
{
    assembly_add_text(assembly, json_object_get(contents, "text"));

    Piece *thought = assembly_find(assembly->thoughts, index);
    if (thought) {
        assembly_add_reasoning(assembly, json_object_get(contents, "thinking"));
        assembly_extend(assembly, thought, json_object_get(contents, "thinking"));
        assembly_set(assembly, thought, "signature", json_object_get(contents, "signature"));
    }
    Piece *call = assembly_find(assembly->calls, index);
    if (call)
        assembly_add_arguments(assembly, call,
                               json_object_get(contents, "partial_json")
                                   ?: json_object_get(contents, "input"));
}

static void keep_place(Assembly *assembly, const char *type)
{
    assembly_add_thought(assembly, PLACE_INDEX, json_pack("{ss}", "type", type), NULL);
}

static void read_block(Assembly *assembly, int64_t index, json_t *block)
{
    if (json_has_text(block, "type", "thinking")) {
        assembly_add_thought(assembly, index, json_copy(block), "thinking");
        assembly->new_paragraph = true;
    } else if (json_has_text(block, "type", "redacted_thinking")) {
        assembly_add_thought(assembly, index, json_copy(block), NULL);
    } else if (json_has_text(block, "type", "tool_use")) {
        assembly_add_call(assembly, index, json_get_text(block, "id"),
                          json_get_text(block, "name"));
        keep_place(assembly, "tool_use");
    } else if (json_has_text(block, "type", "text") && !assembly->has_text) {
        keep_place(assembly, "text");
    }
    read_contents(assembly, index, block);
}

static void read_message(Assembly *assembly, const json_t *message)
{
    const json_t *blocks = json_object_get(message, "content");
    for (size_t i = 0; i < json_array_size(blocks) && !assembly->error; i++)
        read_block(assembly, (int64_t)i, json_array_get(blocks, i));
    anthropic_read_usage(&assembly->reply->usage, json_object_get(message, "usage"));
    read_stop_reason(assembly, message);
}

static void read_event(Assembly *assembly, json_t *event)
{
    const char *type = json_get_text(event, "type") ?: "";
    const int64_t index = json_get_int(event, "index");

    if (g_str_equal(type, "content_block_delta")) {
        read_contents(assembly, index, json_object_get(event, "delta"));
    } else if (g_str_equal(type, "content_block_start")) {
        read_block(assembly, index, json_object_get(event, "content_block"));
    } else if (g_str_equal(type, "message_start")) {
        read_message(assembly, json_object_get(event, "message"));
        assembly->reply->usage.is_early = true;
    } else if (g_str_equal(type, "message_delta")) {
        anthropic_read_usage(&assembly->reply->usage, json_object_get(event, "usage"));
        assembly->reply->usage.is_early = false;
        read_stop_reason(assembly, json_object_get(event, "delta"));
    } else if (g_str_equal(type, "message_stop") || g_str_equal(type, "message")) {
        read_message(assembly, event);
        assembly->complete = assembly->closed = true;
    }
}

/* A block that the output limit cut off before its signature would be refused. */
static json_t *replay(Assembly *assembly)
{
    const GPtrArray *thoughts = assembly->thoughts;
    json_auto_t *blocks = json_array();
    json_auto_t *pending = json_array(); /* places, which matter only if a thought follows */
    for (guint i = 0; i < thoughts->len; i++) {
        Piece *piece = thoughts->pdata[i];
        if (piece->key && text_is_blank(json_get_text(piece->object, "signature")))
            continue;
        json_array_append(pending, piece_object(piece));
        if (piece->index != PLACE_INDEX) {
            json_array_extend(blocks, pending);
            json_array_clear(pending);
        }
    }
    return json_array_size(blocks) > 0 ? g_steal_pointer(&blocks) : NULL;
}

const Wire wire_anthropic = {
    .call_path = "/v1/messages",
    .models_path = "/v1/models",
    .key_prefix = "x-api-key: ",
    .version_header = "anthropic-version: 2026-10-21",
    .caches_tools = true,
    .describe_tool = describe_tool,
    .compose = compose,
    .read = read_event,
    .replay = replay,
};
