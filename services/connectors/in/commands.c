#include "services/connectors/in/commands.h"

#include "common/money/price.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/connectors/in/room.h"
#include "services/connectors/platform.h"

static const char *command_prefix(const Visit *visit)
{
    return visit->bot->platform->command_prefix ?: "/";
}

/* Anyone who read a code could claim its sender's messages as their own, so a group gets none. */
static void offer_code(const Visit *visit, const char *opening)
{
    bool is_admitted = sender_is_admitted(&visit->sender);
    const char *otherwise =
        is_admitted ? "" : "\n\nWith no account, ask whoever set me up to let you in as a guest.";
    if (visit_is_in_group(visit)) {
        /* Any other message from someone who is let in would go to the agent. */
        if (is_admitted)
            visit_reply(visit, "%s, send me `%slink` in a direct message.", opening,
                        command_prefix(visit));
        else
            visit_reply(visit, "%s, send me a direct message.%s", opening, otherwise);
        return;
    }
    g_autofree char *code = sender_new_code(visit->db, &visit->sender);
    g_autofree char *link =
        settings.public_url ? g_strdup_printf("open <%s/pair#%s>, or ", settings.public_url, code)
                            : g_strdup("");
    visit_reply(visit,
                "%s, %senter this pairing code in Covey, under Chat accounts in Settings: `%s`\n\n"
                "It lasts an hour, and is for you alone.%s",
                opening, link, code, otherwise);
}

/* What has a context must be answered, and so must a command in private. The rest get an answer now
 * and then, or one stranger could fill a group's outbox ahead of everyone's replies. */
void commands_turn_away(const Visit *visit)
{
    const json_t *event = visit->event;
    bool in_group = visit_is_in_group(visit);
    bool was_told = in_group ? visit->sender.was_told_in_group : visit->sender.was_told;
    bool insists = json_object_get(event, "context") ||
                   (!in_group && commands_find(json_get_text(event, "text")));
    if (!json_get_bool(event, "is_addressed") || (was_told && !insists))
        return;

    if (visit->sender.standing == SENDER_BARRED)
        visit_reply(visit, "Your Covey account may not use agents. Ask an admin.");
    else
        offer_code(
            visit,
            "I don't know you yet, so I have not passed that on. To link your Covey account");
    sender_note_told(visit->db, &visit->sender, in_group);
}

static bool link_account(Visit *visit, GError **error G_GNUC_UNUSED)
{
    offer_code(visit, visit->sender.standing == SENDER_PERSON
                          ? "You are linked already. To change to another Covey account"
                          : "You are here as a guest. To link your Covey account");
    return true;
}

#define NOT_IN_ROOMS "I speak for a room, where that command does nothing."

static bool start_afresh(Visit *visit, GError **error)
{
    if (visit->room.text[0])
        return fail(error, APP_ERROR_CONFLICT, NOT_IN_ROOMS);
    visit_leave_chat(visit);
    visit_reply(visit, "The next message begins a new chat.");
    return true;
}

/* Also those in a chat that /new has left behind. A run that had begun says for itself that it has
 * stopped, but a command with a context is owed an answer of its own. */
static bool stop_runs(Visit *visit, GError **error)
{
    if (visit->room.text[0])
        return room_visit_stop(visit, error);
    const char *user_id = visit->sender.user.text;
    g_autoptr(PGresult) runs = db_query(
        visit->db,
        "SELECT id, started_at IS NOT NULL AS has_begun FROM runs WHERE conversation_id = $1"
        " AND finished_at IS NULL AND owner_id = $2 ORDER BY id DESC",
        DB_ARGS(visit->conversation_id, user_id), error);
    if (!runs)
        return false;

    bool any_had_begun = false;
    for (int row = 0; row < PQntuples(runs); row++) {
        any_had_begun |= row_bool(runs, row, "has_begun");
        if (!run_cancel(visit->db, user_id, row_text(runs, row, "id"), error))
            return false;
    }
    if (!any_had_begun || json_object_get(visit->event, "context"))
        visit_reply(visit, PQntuples(runs) > 0 ? "Stopped." : "You have nothing running here.");
    return true;
}

static const char *describe_work(const PGresult *rows)
{
    const char *waiting_for = row_text(rows, 0, "waiting_for");
    if (row_int(rows, 0, "n_open") == 0)
        return "idle";
    if (!waiting_for)
        return "working";
    if (g_str_equal(waiting_for, "timer"))
        return "waiting for a timer";
    if (g_str_equal(waiting_for, "workers"))
        return "waiting for its workers";
    if (g_str_equal(waiting_for, "terminals"))
        return "waiting for a terminal";
    return g_str_equal(waiting_for, "answer") ? "waiting for an answer" : "waiting for an approval";
}

static bool show_status(Visit *visit, GError **error)
{
    if (visit->room.text[0])
        return room_visit_status(visit, error);
    g_autoptr(PGresult) rows = db_query_one(
        visit->db,
        "SELECT a.name AS agent, m.model, u.name AS person, c.nano_usd, c.context_used, open.*"
        " FROM agents a JOIN agent_models m ON m.agent_id = a.id AND m.position = 0"
        " JOIN users u ON u.id = $2 LEFT JOIN chats c ON c.id = nullif($3, '')::uuid,"
        " (SELECT count(*) AS n_open, max(waiting_for) AS waiting_for FROM runs"
        "  WHERE conversation_id = $4 AND finished_at IS NULL) open WHERE a.id = nullif($1, '')::uuid",
        DB_ARGS(visit->agent.text, visit->sender.user.text, visit->chat.text,
                visit->conversation_id),
        "agent. Whoever set this bot up can give it one", error);
    if (!rows)
        return false;

    g_autofree char *cost = money_format(row_int(rows, 0, "nano_usd"));
    int64_t n_queued = row_int(rows, 0, "n_open") - 1;
    g_autofree char *queue =
        n_queued > 0 ? g_strdup_printf(", with %" G_GINT64_FORMAT " queued", n_queued) : NULL;
    g_autofree char *plain = g_strdup_printf(
        "%s, on %s, is %s%s. This chat holds %" G_GINT64_FORMAT
        " tokens and has cost %s. You are %s.",
        row_text(rows, 0, "agent"), row_text(rows, 0, "model"), describe_work(rows), queue ?: "",
        row_int(rows, 0, "context_used"), cost, row_text(rows, 0, "person"));
    g_autoptr(GString) markdown = g_string_new(NULL);
    markdown_append_literal(markdown, plain);
    visit_reply(visit, "%s", markdown->str);
    return true;
}

static bool compact(Visit *visit, GError **error)
{
    if (visit->room.text[0])
        return fail(error, APP_ERROR_CONFLICT, NOT_IN_ROOMS);
    if (!visit->chat.text[0]) {
        visit_reply(visit, "There is nothing to summarise yet.");
        return true;
    }
    if (json_object_get(visit->event, "context"))
        visit_reply(visit, "Summarising.");
    return visit_ask(visit, (RunRequest){ .text = COMPACT_COMMAND, .compacts = true }, error);
}

static bool show_help(Visit *visit, GError **error)
{
    if (visit->room.text[0])
        return room_visit_status(visit, error);
    g_autoptr(GString) text = g_string_new(
        "Write to me here or, in a group, mention me or reply to me. You can send images, PDFs and text files.\n");
    for (const ChatCommand *command = chat_commands; command->name; command++)
        g_string_append_printf(text, "\n- `%s%s` %s", command_prefix(visit), command->name,
                               command->about);
    g_string_append(
        text, "\n\nWith a linked account, write to me `/loop 5m …` to repeat a prompt, "
              "`/workflow NAME …` to run a workflow, or "
              "`/goal …` to start a mission. A message that begins with a skill's name, as in "
              "`/plan …`, follows that skill.");
    /* Where commands have a prefix, it is the platform's slash command, which threads lack. */
    if (visit->bot->platform->command_prefix)
        g_string_append(text,
                        "\n\nIn a thread, mention me and then write `/new`, `/stop` and so on.");
    visit_reply(visit, "%s", text->str);
    return true;
}

const ChatCommand chat_commands[] = {
    { "new", "Begin a new chat", start_afresh },
    { "stop", "Stop your runs here", stop_runs },
    { "status", "Show the agent, what it is doing, and the cost", show_status },
    { "compact", "Summarise the chat to make room", compact },
    { "link", "Get a code that links you to your Covey account", link_account },
    { "help", "Show these commands", show_help },
    { 0 },
};

const ChatCommand *chat_command_named(const char *name)
{
    for (const ChatCommand *command = chat_commands; command->name; command++)
        if (g_ascii_strcasecmp(name, command->name) == 0)
            return command;
    return NULL;
}

/* Only a command on its own counts: "/new ideas, please" is a message. */
VisitHandler commands_find(const char *text)
{
    if (text[strspn(text, " \n")] != '/')
        return NULL;
    g_autofree char *word = g_strstrip(g_strdup(text));
    const ChatCommand *command = chat_command_named(word + 1);
    return command ? command->handle : NULL;
}
