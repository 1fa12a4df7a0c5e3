#include "services/chat/model/draft.h"

#include "common/text.h"

/* The narrower phrases come first. */
static const struct {
    const char *phrase;
    Extra extra;
} complaints[] = {
    { "max_completion_tokens", EXTRA_MAX_TOKENS },
    { "stream_options", EXTRA_USAGE },
    { "cache_control", EXTRA_CACHE },
    { "prompt_cache_key", EXTRA_CACHE },
    { "reasoning.summary", EXTRA_SUMMARY },
    { "effort", EXTRA_EFFORT },
    { "adaptive", EXTRA_EFFORT },
    { "support thinking", EXTRA_EFFORT },
    { "encrypted content is not supported", EXTRA_ENCRYPTED },
    { "reasoning", EXTRA_REPLAY },
    { "thinking", EXTRA_REPLAY },
    { "encrypted", EXTRA_REPLAY },
    { "signature", EXTRA_REPLAY },
    { "extra_content", EXTRA_REPLAY },
    { "different conversation", EXTRA_REPLAY },
};

bool draft_use(Draft *draft, Extra extra)
{
    draft->used |= extra & ~draft->rejected;
    return draft->used & extra;
}

bool draft_retract(Draft *draft, const char *complaint)
{
    for (size_t i = 0; i < G_N_ELEMENTS(complaints); i++) {
        if (draft->used & complaints[i].extra && strcasestr(complaint, complaints[i].phrase)) {
            draft->rejected |= complaints[i].extra;
            draft->used = 0;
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
    return text_is_blank(message->text) && count_files(message) == 0;
}

bool draft_next_turn(const Draft *draft, DraftTurn *turn)
{
    const Prompt *prompt = draft->prompt;
    size_t next = turn->end ? (size_t)(turn->end - prompt->messages) : 0;
    *turn = (DraftTurn){ 0 };

    for (; next < prompt->n_messages; next++) {
        const PromptMessage *message = &prompt->messages[next];
        if (is_empty(message))
            continue;
        if (!turn->first)
            *turn = (DraftTurn){ .role = message->role, .first = message };
        if (message->role != turn->role)
            break;
        turn->end = message + 1;
    }
    return turn->first != NULL;
}

json_t *draft_text(const DraftTurn *turn)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const PromptMessage *message = turn->first; message < turn->end; message++) {
        if (text_is_blank(message->text))
            continue;
        if (text->len > 0)
            g_string_append(text, "\n\n");
        g_string_append(text, message->text);
    }
    return json_stringn_nocheck(text->str, text->len);
}

json_t *draft_parts(const DraftTurn *turn, const char *text_type,
                    json_t *(*file_part)(const PromptFile *file))
{
    json_t *parts = json_array();
    for (const PromptMessage *message = turn->first; message < turn->end; message++) {
        for (size_t i = 0; i < count_files(message); i++)
            json_array_append_new(parts, file_part(&message->files[i]));
        if (!text_is_blank(message->text))
            json_array_append_new(parts, json_pack("{ss so}", "type", text_type, "text",
                                                   json_string_nocheck(message->text)));
    }
    return parts;
}

bool draft_has_files(const DraftTurn *turn)
{
    for (const PromptMessage *message = turn->first; message < turn->end; message++)
        if (count_files(message) > 0)
            return true;
    return false;
}

json_t *draft_replay(Draft *draft, const DraftTurn *turn, json_type type)
{
    const char *text = turn->role == PROMPT_ASSISTANT ? turn->first->replay : NULL;
    json_auto_t *replay = text ? json_parse(text, strlen(text), NULL) : NULL;
    bool usable = replay && json_typeof(replay) == type && draft_use(draft, EXTRA_REPLAY);
    return usable ? g_steal_pointer(&replay) : NULL;
}

static char *encode(const PromptFile *file)
{
    size_t size = 0;
    const guchar *bytes = g_bytes_get_data(file->bytes, &size);
    return g_base64_encode(bytes, size);
}

json_t *draft_base64(const PromptFile *file)
{
    g_autofree char *encoded = encode(file);
    return json_string_nocheck(encoded);
}

json_t *draft_data_url(const PromptFile *file)
{
    g_autofree char *encoded = encode(file);
    g_autofree char *url = g_strconcat("data:", file->media_type, ";base64,", encoded, NULL);
    return json_string_nocheck(url);
}
