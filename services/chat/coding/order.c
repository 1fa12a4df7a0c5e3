#include "services/chat/coding/order.h"

#include "common/secret.h"
#include "common/text.h"

#define READ_ONLY_NOTE                                                                             \
    "[The whole folder is read-only for you. Put any plan in your reply, and write no file.]"

enum { MAX_RETOLD_BYTES = 200 * 1000, RETOLD_TOOL_CHARS = 500 };

static void append_instructions(GString *out, const Lineup *lineup)
{
    static const char *const parts[] = { "personality", "instructions", "chat_instructions" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!text_is_blank(row_text(lineup->rows, 0, parts[i])))
            g_string_append_printf(out, "<instructions>\n%s\n</instructions>\n\n",
                                   row_text(lineup->rows, 0, parts[i]));
    if (lineup->shared)
        g_string_append(
            out,
            "This chat is shared: each person's message begins with their name in brackets.\n\n");
}

/* A session hears the instructions only as it starts, so new ones call for a new session. */
char *order_session_key(const Turn *turn, const Seat *seat)
{
    g_autoptr(GString) identity = g_string_new(seat->id.text);
    append_instructions(identity, turn->lineup);
    return secret_hash(identity->str);
}

/* Retelling */

static void append_message(GString *out, const PromptMessage *message)
{
    if (message->role == PROMPT_TOOL) {
        g_autofree char *gist = text_summary(message->text, RETOLD_TOOL_CHARS);
        g_string_append_printf(out, "<tool_result>%s</tool_result>\n", gist);
        return;
    }
    const char *role = message->role == PROMPT_USER ? "user" : "assistant";
    const size_t length = text_fit(message->text, MAX_RETOLD_BYTES / 2);
    if (!text_is_blank(message->text))
        g_string_append_printf(out, "<%s>\n%.*s%s\n</%s>\n", role, (int)length, message->text,
                               message->text[length] ? "\n[The rest of it is left out.]" : "",
                               role);
    for (size_t i = 0; i < json_array_size(message->tool_calls); i++) {
        const json_t *call = json_array_get(message->tool_calls, i);
        g_autofree char *gist = text_summary(json_get_text(call, "arguments"), RETOLD_TOOL_CHARS);
        g_string_append_printf(out, "<tool_call>%s %s</tool_call>\n", json_get_text(call, "name"),
                               gist);
    }
}

/* As many of the last of these as there is room for. */
static void append_retelling(GString *out, const PromptMessage *messages, size_t count)
{
    g_autoptr(GString) told = g_string_new(NULL);
    size_t first = count;
    while (first > 0 && told->len < MAX_RETOLD_BYTES)
        append_message(told, &messages[--first]);
    if (count == 0)
        return;

    g_string_append_printf(out,
                           "This part of our chat came before, and you have not seen it. What it "
                           "describes has been done already.%s\n<earlier>\n",
                           first > 0 ? " Its start is left out." : "");
    for (size_t i = first; i < count; i++)
        append_message(out, &messages[i]);
    g_string_append(out, "</earlier>");
}

/* The prompt */

static void add_text(json_t *blocks, const char *text)
{
    json_array_append_new(blocks, json_pack("{s:s, s:s}", "type", "text", "text", text));
}

static json_t *file_block(const PromptFile *file)
{
    g_autofree char *data =
        g_base64_encode(g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
    if (g_str_has_prefix(file->media_type, "image/"))
        return json_pack("{s:s, s:s, s:s}", "type", "image", "mimeType", file->media_type, "data",
                         data);
    g_autofree char *name = g_uri_escape_string(file->name, NULL, false);
    return json_pack("{s:s, s:{s:s+, s:s, s:s}}", "type", "resource", "resource", "uri",
                     "attachment:", name, "mimeType", file->media_type, "blob", data);
}

static json_t *list_blocks(const PromptMessage *messages, size_t count, const Seat *seat)
{
    json_t *blocks = json_array();
    for (size_t i = 0; i < count; i++) {
        add_text(blocks, messages[i].text);
        for (size_t j = 0; j < messages[i].n_files; j++)
            json_array_append_new(blocks, file_block(&messages[i].files[j]));
    }
    if (count == 0) /* it takes over from a model that failed midway */
        add_text(blocks, "Go on from there.");
    if (seat->read_only)
        add_text(blocks, READ_ONLY_NOTE);
    return blocks;
}

static json_t *describe_chat(const Turn *turn, const Seat *seat)
{
    g_autofree char *key = order_session_key(turn, seat);
    Prompt prompt = { 0 };
    history_fill(turn->history, &(Candidate){ .replay_key = key }, &prompt);
    const PromptMessage *messages = prompt.messages;

    size_t n_earlier = prompt.n_messages;
    while (n_earlier > 0 && messages[n_earlier - 1].role == PROMPT_USER)
        n_earlier--;
    size_t n_heard = n_earlier;
    while (n_heard > 0 && !messages[n_heard - 1].replay)
        n_heard--;
    json_auto_t *replay = n_heard > 0 ? json_loads(messages[n_heard - 1].replay, 0, NULL) : NULL;
    while (n_heard < n_earlier && messages[n_heard].role == PROMPT_TOOL)
        n_heard++;

    g_autoptr(GString) news = g_string_new(NULL);
    g_autoptr(GString) recap = g_string_new(NULL);
    if (replay)
        append_retelling(news, messages + n_heard, n_earlier - n_heard);
    append_instructions(recap, turn->lineup);
    append_retelling(recap, messages, n_earlier);
    return json_pack("{s:s*, s:s, s:s, s:o}", "session", json_get_text(replay, "session"), "news",
                     news->str, "recap", recap->str, "prompt",
                     list_blocks(messages + n_earlier, prompt.n_messages - n_earlier, seat));
}

/* Whether the chat is there for this one turn. */
static bool is_last(const Run *run)
{
    return run->standalone || run->origin == ORIGIN_WORKER || run->origin == ORIGIN_TASK ||
           run->origin == ORIGIN_WORKFLOW;
}

json_t *order_make(const Turn *turn, const Seat *seat, GError **error)
{
    if (turn->run->origin == ORIGIN_MISSION)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "A coding agent cannot lead a mission, since it lacks the tools that end "
                         "one. Let another agent lead, and have this one report to it.");

    const Candidate *candidate = turn_candidate(turn);
    json_auto_t *command = row_value(turn->lineup->rows, (int)turn->position, "command");
    json_auto_t *program = coding_agent_launch(candidate->coding_agent, command,
                                               &candidate->endpoint, candidate->model, error);
    if (!program)
        return NULL;

    json_t *launch =
        json_pack("{s:s, s:s, s:s, s:s, s:O, s:O, s:s*, s:b, s:b}", "server", turn->run->chat.text,
                  "key", seat->id.text, "person", turn->run->owner.text, "title",
                  candidate->coding_agent->label, "argv", json_object_get(program, "argv"),
                  "variables", json_object_get(program, "variables"), "relay",
                  preset_is_called(candidate->endpoint.preset) ? seat->id.text : NULL, "network",
                  seat->network, "read_only", seat->read_only);
    if (g_strcmp0(row_text(turn->lineup->rows, 0, "face"), "swarm") == 0)
        json_object_set_new(launch, "may_ask", json_true());
    json_t *order = json_pack("{s:o, s:s*, s:s*, s:b}", "launch", launch, "auth",
                              json_get_text(program, "auth"), "mode",
                              json_get_text(program, "mode"), "is_last", is_last(turn->run));
    json_object_update_new(order, describe_chat(turn, seat));
    return order;
}
