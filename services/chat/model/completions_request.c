#include "services/chat/model/completions_request.h"

#include "common/text.h"
#include "services/chat/model/calls.h"

static json_t *image_part(const PromptFile *file)
{
    return json_pack("{ss s{so}}", "type", "image_url", "image_url", "url",
                     prompt_file_data_url(file));
}

static json_t *file_part(const PromptFile *file)
{
    if (prompt_file_is_image(file))
        return image_part(file);
    return json_pack("{ss s{ss so}}", "type", "file", "file", "filename", file->name, "file_data",
                     prompt_file_data_url(file));
}

static json_t *document_part(const PromptFile *file)
{
    if (prompt_file_is_image(file))
        return image_part(file);
    return json_pack("{ss so ss}", "type", "document_url", "document_url",
                     prompt_file_data_url(file), "document_name", file->name);
}

static FilePart file_part_for(const Composer *composer)
{
    if (composer->preset->quirks & QUIRK_PDFS_AS_IMAGES)
        return image_part;
    return composer->preset->quirks & QUIRK_DOCUMENT_URLS ? document_part : file_part;
}

json_t *completions_describe_tool(const PromptTool *tool)
{
    return json_pack("{ss s{ss ss sO}}", "type", "function", "function", "name", tool->name,
                     "description", tool->description, "parameters", tool->parameters);
}

/* Whether the server is known to refuse the extra: by its preset, or from its complaints. */
static bool refuses(Composer *composer, Quirk quirk, Extra extra)
{
    return composer->preset->quirks & quirk || !composer_use(composer, extra);
}

static IdRule id_rule(Composer *composer)
{
    return refuses(composer, QUIRK_STRICT_CALLS, EXTRA_LONG_IDS) ? IDS_NINE : IDS_ANY;
}

/* Gemini signs the first call of a step, though the signature may come apart from the call, and has
 * a word to stand in where another model made it. */
static json_t *call_extra(Composer *composer, const json_t *replay, size_t index)
{
    json_t *extra = json_array_get(json_object_get(replay, REPLAY_CALL_EXTRAS), index);
    if (!json_is_object(extra) && index == 0)
        extra = json_object_get(replay, "extra_content");
    if (json_is_object(extra))
        return json_incref(extra);
    if (index > 0 || !refuses(composer, QUIRK_SIGNED_CALLS, EXTRA_UNSIGNED))
        return NULL;
    return json_pack("{s{ss}}", "google", "thought_signature", "skip_thought_signature_validator");
}

static json_t *call_entries(Composer *composer, const json_t *calls, const json_t *replay)
{
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        json_array_append_new(entries,
                              json_pack("{so ss s{so so} so*}", "id",
                                        call_id(json_get_text(call, "id"), id_rule(composer)),
                                        "type", "function", "function", "name", call_name(call),
                                        "arguments", call_arguments_text(call), "extra_content",
                                        call_extra(composer, replay, i)));
    }
    return entries;
}

static json_t *assistant_message(Composer *composer, const MessageGroup *group)
{
    json_t *message = json_pack("{ss}", "role", "assistant");
    json_auto_t *replay = composer_replay(composer, group, JSON_OBJECT);
    json_object_update_missing(message, replay);
    json_object_del(message, REPLAY_CALL_EXTRAS);

    json_t *parts = json_object_get(message, "content");
    if (json_is_array(parts))
        json_array_append_new(parts,
                              json_pack("{ss so}", "type", "text", "text", group_text(group)));
    else
        json_object_set_new(message, "content", group_text(group));
    if (composer->prompt->n_tools > 0 && !json_object_get(message, "reasoning_content") &&
        refuses(composer, QUIRK_REASONED_CALLS, EXTRA_UNREASONED))
        json_object_set_new(message, "reasoning_content", json_string(""));
    if (group_calls(group))
        json_object_set_new(message, "tool_calls",
                            call_entries(composer, group_calls(group), replay));
    return message;
}

static void add_message(json_t *messages, const char *role, json_t *content)
{
    json_array_append_new(messages, json_pack("{ss so}", "role", role, "content", content));
}

/* Only a user message can hold files, so those of results are returned, as the parts of one. */
static json_t *add_results(json_t *messages, Composer *composer, const MessageGroup *group)
{
    json_t *parts = json_array();
    for (const PromptMessage *result = group->first; result < group->end; result++) {
        json_array_append_new(messages, json_pack("{ss so so}", "role", "tool", "tool_call_id",
                                                  call_id(result->call_id, id_rule(composer)),
                                                  "content", result_text(composer, result)));
        json_auto_t *files = result_files(composer, result, file_part_for(composer));
        json_array_extend(parts, files);
    }
    if (json_array_size(parts) > 0)
        json_array_insert_new(
            parts, 0,
            json_pack("{ss ss}", "type", "text", "text", "[Files from the tool results above:]"));
    return parts;
}

static void add_user_message(json_t *messages, Composer *composer, json_t *content)
{
    const json_t *last = json_array_get(messages, json_array_size(messages) - 1);
    if (json_has_text(last, "role", "tool") &&
        refuses(composer, QUIRK_STRICT_CALLS, EXTRA_INTERRUPTION))
        add_message(messages, "assistant", json_string("I have the results."));
    add_message(messages, "user", content);
}

static json_t *compose_messages(Composer *composer)
{
    json_t *messages = json_array();
    json_t *files = NULL; /* the content of the last message, if that holds the files of results */
    if (!text_is_blank(composer->prompt->system))
        add_message(messages, "system", json_string(composer->prompt->system));

    for (MessageGroup group = { 0 }; composer_next_group(composer, &group);) {
        if (group.role == PROMPT_ASSISTANT) {
            json_array_append_new(messages, assistant_message(composer, &group));
            files = NULL;
        } else if (group.role == PROMPT_TOOL) {
            json_auto_t *parts = add_results(messages, composer, &group);
            files = json_array_size(parts) > 0 ? parts : NULL;
            if (files)
                add_user_message(messages, composer, json_incref(files));
        } else if (files) {
            json_auto_t *parts = group_parts(&group, "text", file_part_for(composer));
            json_array_extend(files, parts);
        } else {
            add_user_message(messages, composer,
                             group_has_files(&group)
                                 ? group_parts(&group, "text", file_part_for(composer))
                                 : group_text(&group));
        }
    }
    return messages;
}

static void ask_for_caching(Composer *composer, json_t *body)
{
    const char *model = composer->prompt->model;
    const unsigned quirks = composer->preset->quirks;
    if (quirks & QUIRK_CLAUDE_CACHE && g_str_has_prefix(model, "anthropic/") &&
        composer_use(composer, EXTRA_CACHE))
        json_object_set_new(body, "cache_control", json_pack("{ss}", "type", "ephemeral"));
    if (quirks & QUIRK_AUTO_CACHE && strstr(model, "/claude"))
        json_object_set_new(body, "requesty", json_pack("{sb}", "auto_cache", true));
}

json_t *completions_compose(Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    const unsigned quirks = composer->preset->quirks;
    json_t *body = json_pack("{ss sb}", "model", prompt->model, "stream", true);

    if (!(quirks & QUIRK_NO_STREAM_OPTIONS) && composer_use(composer, EXTRA_USAGE))
        json_object_set_new(body, "stream_options", json_pack("{sb}", "include_usage", true));
    ask_for_caching(composer, body);
    if (quirks & QUIRK_CUTS_PROMPTS)
        json_object_set_new(body, "plugins",
                            json_pack("[{ss sb}]", "id", "context-compression", "enabled", false));
    if (prompt->n_tools > 0 && !composer_use(composer, EXTRA_THINKING))
        json_object_set_new(body, "reasoning_effort", json_string("none"));
    else if (prompt->effort && composer_use(composer, EXTRA_EFFORT))
        json_object_set_new(body, "reasoning_effort", json_string(prompt->effort));
    if (prompt->max_output_tokens > 0) {
        const char *name =
            composer_use(composer, EXTRA_MAX_TOKENS) ? "max_tokens" : "max_completion_tokens";
        json_object_set_new(body, name, json_integer(prompt->max_output_tokens));
    }
    json_object_set_new(body, "messages", compose_messages(composer));
    return body;
}
