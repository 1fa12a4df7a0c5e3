#include "services/chat/model/composer.h"

#include "common/text.h"

/* The narrower phrases come first. */
static const struct {
    const char *phrase;
    Extra extra;
} complaints[] = {
    { "tools with reasoning", EXTRA_THINKING },
    { "support tools", EXTRA_TOOLS },           /* Ollama */
    { "support tool use", EXTRA_TOOLS },        /* OpenRouter */
    { "enable-auto-tool-choice", EXTRA_TOOLS }, /* vLLM */
    { "--jinja", EXTRA_TOOLS },                 /* llama.cpp */
    { "support function calling", EXTRA_TOOLS },
    { "function calling is not", EXTRA_TOOLS },
    { "tool calling is not", EXTRA_TOOLS },
    { "tools are not supported", EXTRA_TOOLS },
    { "tools is not supported", EXTRA_TOOLS },
    { "parameter: 'tools'", EXTRA_TOOLS },
    { "length of 9", EXTRA_LONG_IDS },
    { "after role 'tool'", EXTRA_INTERRUPTION },
    { "missing a thought_signature", EXTRA_UNSIGNED },
    { "must be passed back", EXTRA_UNREASONED },
    { "max_completion_tokens", EXTRA_MAX_TOKENS },
    { "stream_options", EXTRA_USAGE },
    { "cache_control", EXTRA_CACHE },
    { "prompt_cache_key", EXTRA_CACHE },
    { "reasoning.summary", EXTRA_SUMMARY },
    { "effort", EXTRA_EFFORT },
    { "adaptive", EXTRA_EFFORT },
    { "support thinking", EXTRA_EFFORT },
    { "think value", EXTRA_EFFORT },
    { "encrypted content is not supported", EXTRA_ENCRYPTED },
    { "reasoning", EXTRA_REPLAY },
    { "thinking", EXTRA_REPLAY },
    { "encrypted", EXTRA_REPLAY },
    { "signature", EXTRA_REPLAY },
    { "extra_content", EXTRA_REPLAY },
    { "different conversation", EXTRA_REPLAY },
    { "image", EXTRA_TOOL_FILES },
    { "multimodal", EXTRA_TOOL_FILES },
    { " vision", EXTRA_TOOL_FILES },
    { "image", EXTRA_EARLIER_FILES },
    { "multimodal", EXTRA_EARLIER_FILES },
    { " vision", EXTRA_EARLIER_FILES },
    { "pdf", EXTRA_EARLIER_FILES },
    { "part type", EXTRA_EARLIER_FILES },      /* Gemini behind another kind */
    { "content[].type", EXTRA_EARLIER_FILES }, /* llama.cpp */
};

bool composer_use(Composer *composer, Extra extra)
{
    composer->used |= extra & ~composer->rejected;
    return composer->used & extra;
}

bool composer_retract(Composer *composer, const char *complaint)
{
    for (size_t i = 0; i < G_N_ELEMENTS(complaints); i++) {
        if (composer->used & complaints[i].extra && strcasestr(complaint, complaints[i].phrase)) {
            composer->rejected |= complaints[i].extra;
            composer->used = 0;
            return true;
        }
    }
    return false;
}

static size_t count_files(const PromptMessage *message)
{
    return message->role == PROMPT_USER ? message->n_files : 0;
}

static bool is_empty(const PromptMessage *message)
{
    return message->role != PROMPT_TOOL && text_is_blank(message->text) &&
           count_files(message) == 0 && json_array_size(message->tool_calls) == 0;
}

bool composer_next_group(const Composer *composer, MessageGroup *group)
{
    const Prompt *prompt = composer->prompt;
    size_t next = group->end ? (size_t)(group->end - prompt->messages) : 0;
    *group = (MessageGroup){ 0 };

    for (; next < prompt->n_messages; next++) {
        const PromptMessage *message = &prompt->messages[next];
        if (is_empty(message))
            continue;
        if (!group->first)
            *group = (MessageGroup){ .role = message->role, .first = message };
        if (message->role != group->role)
            break;
        group->end = message + 1;
    }
    return group->first != NULL;
}

json_t *group_text(const MessageGroup *group)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const PromptMessage *message = group->first; message < group->end; message++) {
        if (text_is_blank(message->text))
            continue;
        if (text->len > 0)
            g_string_append(text, "\n\n");
        g_string_append(text, message->text);
    }
    return json_stringn_nocheck(text->str, text->len);
}

json_t *group_parts(const MessageGroup *group, const char *text_type, FilePart file_part)
{
    json_t *parts = json_array();
    for (const PromptMessage *message = group->first; message < group->end; message++) {
        for (size_t i = 0; i < count_files(message); i++)
            json_array_append_new(parts, file_part(&message->files[i]));
        if (!text_is_blank(message->text))
            json_array_append_new(parts, json_pack("{ss so}", "type", text_type, "text",
                                                   json_string_nocheck(message->text)));
    }
    return parts;
}

bool group_has_files(const MessageGroup *group)
{
    for (const PromptMessage *message = group->first; message < group->end; message++)
        if (count_files(message) > 0)
            return true;
    return false;
}

json_t *result_text(const Composer *composer, const PromptMessage *result)
{
    if (result->n_files > 0 && composer->rejected & EXTRA_TOOL_FILES)
        return json_sprintf("%s\n" FILE_LEFT_OUT, result->text);
    return json_string_nocheck(text_is_blank(result->text) ? "(no output)" : result->text);
}

json_t *result_files(Composer *composer, const PromptMessage *result, FilePart file_part)
{
    if (result->n_files == 0 || !composer_use(composer, EXTRA_TOOL_FILES))
        return NULL;
    json_t *parts = json_array();
    for (size_t i = 0; i < result->n_files; i++)
        json_array_append_new(parts, file_part(&result->files[i]));
    return parts;
}

json_t *result_content(Composer *composer, const PromptMessage *result, const char *text_type,
                       FilePart file_part)
{
    json_t *text = result_text(composer, result);
    json_t *parts = result_files(composer, result, file_part);
    if (!parts)
        return text;
    json_array_insert_new(parts, 0, json_pack("{ss so}", "type", text_type, "text", text));
    return parts;
}

json_t *composer_replay(Composer *composer, const MessageGroup *group, json_type type)
{
    const PromptMessage *author = group_calls(group) ? group->end - 1 : group->first;
    const char *text = group->role == PROMPT_ASSISTANT ? author->replay : NULL;
    json_auto_t *replay = text ? json_parse(text, strlen(text), NULL) : NULL;
    bool usable = replay && json_typeof(replay) == type && composer_use(composer, EXTRA_REPLAY);
    return usable ? g_steal_pointer(&replay) : NULL;
}

static char *encode(const PromptFile *file)
{
    size_t size = 0;
    const guchar *bytes = g_bytes_get_data(file->bytes, &size);
    return g_base64_encode(bytes, size);
}

json_t *prompt_file_base64(const PromptFile *file)
{
    g_autofree char *encoded = encode(file);
    return json_string_nocheck(encoded);
}

json_t *prompt_file_data_url(const PromptFile *file)
{
    g_autofree char *encoded = encode(file);
    g_autofree char *url = g_strconcat("data:", file->media_type, ";base64,", encoded, NULL);
    return json_string_nocheck(url);
}
