/* ollama.c - Ollama's own chat API.
 *
 * Its Chat Completions drop the oldest messages, without a word, once a prompt outgrows the
 * context, and have no way to say how large that should be. Reply.replay is {thinking}.
 */
#include "common/text.h"
#include "services/chat/model/calls.h"
#include "services/chat/model/completions_request.h"
#include "services/chat/model/wire.h"

/* Writing a request */

/* Consumes text. */
static json_t *add_message(json_t *messages, const char *role, json_t *text)
{
    json_t *message = json_pack("{ss so}", "role", role, "content", text);
    json_array_append_new(messages, message);
    return message;
}

static void add_to_list(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

/* Ollama takes no PDF. */
static void add_files(json_t *message, const PromptMessage *source)
{
    for (size_t i = 0; i < source->n_files; i++) {
        const PromptFile *file = &source->files[i];
        if (prompt_file_is_image(file))
            add_to_list(message, "images", prompt_file_base64(file));
        else
            json_object_set_new(
                message, "content",
                json_sprintf("%s\n" FILE_LEFT_OUT, json_get_text(message, "content")));
    }
}

static void add_question(json_t *messages, const MessageGroup *group)
{
    json_t *message = add_message(messages, "user", group_text(group));
    for (const PromptMessage *part = group->first; part < group->end; part++)
        add_files(message, part);
}

static void add_reply(json_t *messages, Composer *composer, const MessageGroup *group)
{
    json_t *message = add_message(messages, "assistant", group_text(group));
    json_auto_t *replay = composer_replay(composer, group, JSON_OBJECT);
    json_object_update_missing(message, replay);

    for (size_t i = 0; i < json_array_size(group_calls(group)); i++) {
        const json_t *call = json_array_get(group_calls(group), i);
        add_to_list(message, "tool_calls",
                    json_pack("{so s{so so}}", "id", call_id(json_get_text(call, "id"), IDS_ANY),
                              "function", "name", call_name(call), "arguments",
                              call_arguments(call)));
    }
}

/* Some models' templates find a result's call by the tool's name. */
static void add_results(json_t *messages, Composer *composer, const MessageGroup *group)
{
    const json_t *calls = group->first[-1].tool_calls;
    for (const PromptMessage *result = group->first; result < group->end; result++) {
        json_t *message = add_message(messages, "tool", result_text(composer, result));
        json_object_set_new(message, "tool_call_id", call_id(result->call_id, IDS_ANY));
        json_object_set_new(message, "tool_name",
                            call_name(json_array_get(calls, (size_t)(result - group->first))));
        if (result->n_files > 0 && composer_use(composer, EXTRA_TOOL_FILES))
            add_files(message, result);
    }
}

static json_t *compose_messages(Composer *composer)
{
    json_t *messages = json_array();
    if (!text_is_blank(composer->prompt->system))
        add_message(messages, "system", json_string(composer->prompt->system));

    for (MessageGroup group = { 0 }; composer_next_group(composer, &group);) {
        if (group.role == PROMPT_USER)
            add_question(messages, &group);
        else if (group.role == PROMPT_ASSISTANT)
            add_reply(messages, composer, &group);
        else
            add_results(messages, composer, &group);
    }
    return messages;
}

static json_t *count_if_set(int64_t count)
{
    return count > 0 ? json_integer(count) : NULL;
}

static json_t *compose(Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    const bool has_effort = prompt->effort && composer_use(composer, EXTRA_EFFORT);
    return json_pack("{ss sb sb ss* s{so* so*} so}", "model", prompt->model, "truncate", false,
                     "shift", false, "think", has_effort ? prompt->effort : NULL, "options",
                     "num_ctx", count_if_set(prompt->context_tokens), "num_predict",
                     count_if_set(prompt->max_output_tokens), "messages",
                     compose_messages(composer));
}

/* Reading lines. A call comes whole, and the last line has the counts. */

static void read_calls(Assembly *assembly, const json_t *calls)
{
    for (size_t i = 0; i < json_array_size(calls) && !assembly->error; i++) {
        const json_t *entry = json_array_get(calls, i);
        const json_t *function = json_object_get(entry, "function");
        Piece *call = assembly_add_call(assembly, 0, json_get_text(entry, "id"),
                                        json_get_text(function, "name"));
        assembly_add_arguments(assembly, call, json_object_get(function, "arguments"));
    }
}

static void read_thinking(Assembly *assembly, const json_t *text)
{
    if (json_string_length(text) == 0)
        return;
    Piece *thought = assembly_find(assembly->thoughts, 0)
                         ?: assembly_add_thought(assembly, 0, json_object(), "thinking");
    assembly_extend(assembly, thought, text);
    assembly_add_reasoning(assembly, text);
}

static void read_line(Assembly *assembly, json_t *line)
{
    const json_t *message = json_object_get(line, "message");
    read_thinking(assembly, json_object_get(message, "thinking"));
    assembly_add_text(assembly, json_object_get(message, "content"));
    read_calls(assembly, json_object_get(message, "tool_calls"));
    if (!json_get_bool(line, "done"))
        return;

    usage_set(&assembly->reply->usage, token_count(line, "prompt_eval_count"), 0, 0,
              token_count(line, "eval_count"));
    assembly->reply->truncated = json_has_text(line, "done_reason", "length");
    assembly->complete = assembly->closed = true;
}

static json_t *replay(Assembly *assembly)
{
    Piece *thought = assembly_find(assembly->thoughts, 0);
    return thought ? json_incref(piece_object(thought)) : NULL;
}

const Wire wire_ollama = {
    .call_path = "/../api/chat", /* beside /v1; libcurl resolves the dots */
    .models_path = "/models",
    .key_prefix = "Authorization: Bearer ",
    .streams_lines = true,
    .describe_tool = completions_describe_tool,
    .compose = compose,
    .read = read_line,
    .replay = replay,
};
