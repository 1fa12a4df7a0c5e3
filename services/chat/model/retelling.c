#include "services/chat/model/retelling.h"

#include "services/chat/model/composer.h"

static bool involves_tools(const Prompt *prompt)
{
    for (size_t i = 0; i < prompt->n_messages; i++)
        if (prompt->messages[i].role == PROMPT_TOOL)
            return true;
    return prompt->n_tools > 0;
}

static void append_paragraph(GString *text, const char *paragraph)
{
    g_string_append(text, text->len > 0 ? "\n\n" : "");
    g_string_append(text, paragraph);
}

static PromptMessage retell_message(const PromptMessage *message, GStringChunk *texts)
{
    if (message->role != PROMPT_TOOL && !message->tool_calls)
        return *message;

    g_autoptr(GString) text = g_string_new(NULL);
    if (message->role == PROMPT_TOOL)
        g_string_append_printf(text, "<tool_result>\n%s\n</tool_result>", message->text);
    else
        g_string_append(text, message->text);
    for (size_t i = 0; i < json_array_size(message->tool_calls); i++) {
        const json_t *call = json_array_get(message->tool_calls, i);
        append_paragraph(text, "[I used the tool ");
        g_string_append_printf(text, "%s: %s]", json_get_text(call, "name"),
                               json_get_text(call, "arguments"));
    }
    return (PromptMessage){
        .role = message->role == PROMPT_TOOL ? PROMPT_USER : message->role,
        .text = g_string_chunk_insert(texts, text->str),
    };
}

static void copy_prompt(const Prompt *prompt, Retelling *retelling)
{
    retelling->texts = g_string_chunk_new(1024);
    retelling->messages = g_memdup2(prompt->messages, prompt->n_messages * sizeof(PromptMessage));
    retelling->prompt = *prompt;
    retelling->prompt.messages = retelling->messages;
}

const Prompt *retell_without_tools(const Prompt *prompt, Retelling *retelling)
{
    if (!involves_tools(prompt))
        return prompt;

    copy_prompt(prompt, retelling);
    for (size_t i = 0; i < prompt->n_messages; i++)
        retelling->messages[i] = retell_message(&prompt->messages[i], retelling->texts);

    retelling->prompt.n_tools = 0;
    if (prompt->n_tools > 0) {
        g_autoptr(GString) system = g_string_new(prompt->system);
        append_paragraph(
            system,
            "Your model's server allows no tools, so you cannot use any. Say so if a request needs one.");
        retelling->prompt.system = g_string_chunk_insert(retelling->texts, system->str);
    }
    return &retelling->prompt;
}

/* The replies after the person's last message are steps of the present turn. */
static size_t count_answered(const Prompt *prompt)
{
    size_t count = prompt->n_messages;
    while (count > 0 && prompt->messages[count - 1].role != PROMPT_USER)
        count--;
    while (count > 0 && prompt->messages[count - 1].role != PROMPT_ASSISTANT)
        count--;
    return count;
}

static bool brings_files(const PromptMessage *message)
{
    return message->role == PROMPT_USER && message->n_files > 0;
}

bool has_earlier_files(const Prompt *prompt)
{
    for (size_t i = count_answered(prompt); i-- > 0;)
        if (brings_files(&prompt->messages[i]))
            return true;
    return false;
}

const Prompt *retell_without_earlier_files(const Prompt *prompt, Retelling *retelling)
{
    copy_prompt(prompt, retelling);
    for (size_t i = count_answered(prompt); i-- > 0;) {
        PromptMessage *message = &retelling->messages[i];
        if (!brings_files(message))
            continue;
        g_autofree char *text = g_strconcat(message->text, "\n" FILE_LEFT_OUT, NULL);
        message->text = g_string_chunk_insert(retelling->texts, text);
        message->n_files = 0;
    }
    return &retelling->prompt;
}

void retelling_clear(Retelling *retelling)
{
    g_free(retelling->messages);
    g_clear_pointer(&retelling->texts, g_string_chunk_free);
}
