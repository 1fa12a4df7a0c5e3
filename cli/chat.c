/* chat.c - `covey chat`: a conversation at the terminal. */
#include "cli/command.h"
#include "cli/conversation.h"
#include "cli/interrupt.h"
#include "cli/lookup.h"
#include "cli/markdown.h"
#include "cli/render.h"
#include "cli/senders.h"
#include "cli/status.h"
#include "cli/suggest.h"
#include "cli/terminal.h"
#include "common/skill/skill.h"
#include "common/text.h"

enum { RECALLED_MESSAGES = 10, ABOUT_CHARS = 66 };

typedef struct {
    Conversation *conversation;
    char *unfinished_run; /* the last run, if it did not complete */
    bool over;
} Session;

typedef struct {
    const char *name;
    const char *argument;
    const char *summary;
    bool (*run)(Session *session, const char *argument, GError **error);
} SlashCommand;

/* ---- Choosing what to talk in ---- */

/* Returns a borrowed agent. */
static const json_t *ask_for_agent(Session *session, const json_t *agents, GError **error)
{
    size_t n_agents = json_array_size(agents);
    terminal_write(stdout, "Which agent? Type its number or its name.\n");
    for (size_t i = 0; i < n_agents; i++) {
        const char *name = json_get_text(json_array_get(agents, i), "name");
        g_autofree char *line = g_strdup_printf("%3zu  %s\n", i + 1, name);
        terminal_write(stdout, line);
    }
    for (;;) {
        g_autofree char *answer = editor_read(session->conversation->person.editor);
        if (text_is_blank(answer))
            return fail_null(error, APP_ERROR_CANCELLED, "No agent was chosen.");
        guint64 number = 0;
        if (g_ascii_string_to_unsigned(g_strstrip(answer), 10, 1, n_agents, &number, NULL))
            return json_array_get(agents, number - 1);

        g_autoptr(GError) cause = NULL;
        const json_t *agent = lookup_pick(agents, "agents", answer, &cause);
        if (agent)
            return agent;
        terminal_complain(cause);
    }
}

static bool start_chat(Session *session, const char *name, GError **error)
{
    json_auto_t *agents = lookup_agents(session->conversation->client, error);
    if (!agents)
        return false;
    const json_t *agent = !name && json_array_size(agents) > 1
                              ? ask_for_agent(session, agents, error)
                              : lookup_pick(agents, "agents", name, error);
    if (!agent)
        return false;

    conversation_start(session->conversation, json_get_text(agent, "id"));
    g_clear_pointer(&session->unfinished_run, g_free);
    terminal_note("A new chat with %s.", json_get_text(agent, "name"));
    return true;
}

static void recall(const json_t *messages)
{
    g_auto(ToolLog) tools = { .out = stdout };
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        const char *text = json_get_text(message, "text") ?: "";
        const char *origin = json_get_text(message, "origin");
        if (origin) {
            terminal_line(stdout, STYLE_PLAIN, "[%s]", origin);
        } else if (json_has_text(message, "role", "user")) {
            terminal_line(stdout, STYLE_PLAIN, "%s> %s", json_get_text(message, "sender") ?: "",
                          text);
        } else if (json_has_text(message, "role", "assistant") && *text) {
            Markdown markdown = { 0 };
            markdown_write(&markdown, stdout, text);
            markdown_end(&markdown, stdout);
            terminal_write(stdout, "\n\n");
        }
        tool_log_take(&tools, message);
    }
}

static bool note_outcome(Session *session, const Reply *reply, bool completed)
{
    if (reply->run_id) {
        g_free(session->unfinished_run);
        session->unfinished_run = completed ? NULL : g_strdup(reply->run_id);
    }
    return completed;
}

static void explain(const Session *session, const GError *error)
{
    if (error_is(error, APP_ERROR_CANCELLED))
        terminal_note("Stopped.");
    else if (error)
        terminal_complain(error);
    if (error_is(error, APP_ERROR_UPSTREAM) && session->unfinished_run)
        terminal_note("/retry sends it again.");
}

static bool is_own(const Session *session, const json_t *run)
{
    g_autofree char *own_id = senders_own_id(session->conversation->client);
    return !own_id || json_has_text(run, "user_id", own_id);
}

/* Takes up a run that waits for this person, if there is one. */
static bool rejoin(Session *session, const json_t *page)
{
    const json_t *runs = json_object_get(page, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        if (!(json_has_text(run, "waiting_for", "approval") ||
              json_has_text(run, "waiting_for", "answer")) ||
            !is_own(session, run))
            continue;
        g_auto(Reply) reply = { .screen = stdout, .notes = stderr };
        g_autoptr(GError) error = NULL;
        note_outcome(session, &reply,
                     conversation_rejoin(session->conversation, page, run, &reply, &error));
        explain(session, error);
        return true;
    }
    return false;
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static bool open_chat(Session *session, const char *chat_id, GError **error)
{
    if (!chat_id)
        return fail(error, APP_ERROR_INVALID, "Which chat? /chats lists their ids.");
    if (!conversation_continue(session->conversation, chat_id, error))
        return false;
    g_clear_pointer(&session->unfinished_run, g_free);

    json_auto_t *page = conversation_latest(session->conversation, RECALLED_MESSAGES, error);
    const json_t *messages = json_object_get(page, "items");
    const json_t *run = last_of(json_object_get(page, "runs"));
    senders_name(session->conversation->client, messages);
    recall(messages);
    if (!rejoin(session, page) && run &&
        json_has_text(last_of(messages), "run_id", json_get_text(run, "id"))) {
        session->unfinished_run = is_own(session, run) ? g_strdup(json_get_text(run, "id")) : NULL;
        terminal_note("That message has no reply: its run is %s.", json_get_text(run, "status"));
    }
    return page != NULL;
}

static json_t *recent_chats(Session *session, GError **error)
{
    const Request request = { .method = "GET", .path = "/api/chats?limit=20" };
    json_auto_t *page = client_call(session->conversation->client, &request, error);
    json_t *chats = json_object_get(page, "items");
    if (page && json_array_size(chats) == 0)
        g_set_error_literal(error, WORKSPACE_ERROR, 0, "You have no chats yet.");
    return json_array_size(chats) > 0 ? json_incref(chats) : NULL;
}

static bool choose_chat(Session *session, const json_t *options, GError **error)
{
    const char *name = json_get_text(options, "agent");
    const char *chat_id = json_get_text(options, "chat");
    bool latest = json_get_bool(options, "continue");
    if ((name != NULL) + (chat_id != NULL) + latest > 1)
        return fail(error, APP_ERROR_INVALID, "Give only one of --agent, --chat and --continue.");
    const char *project = json_get_text(options, "project");
    if (project && (chat_id || latest))
        return fail(error, APP_ERROR_INVALID, "--project is for a new chat; a chat keeps its own.");
    if (!conversation_use_project(session->conversation, project, error))
        return false;

    if (latest) {
        json_auto_t *chats = recent_chats(session, error);
        return chats && open_chat(session, json_get_text(json_array_get(chats, 0), "id"), error);
    }
    return chat_id ? open_chat(session, chat_id, error) : start_chat(session, name, error);
}

/* ---- Turns ---- */

/* Sends text or, without any, the unfinished run's message again. */
static bool take_turn(Session *session, const char *text, GError **error)
{
    g_auto(Reply) reply = { .screen = stdout, .notes = stderr };
    bool completed =
        text ? conversation_say(session->conversation, text, &reply, error)
             : conversation_retry(session->conversation, session->unfinished_run, &reply, error);
    return note_outcome(session, &reply, completed);
}

/* ---- Slash commands ---- */

static bool slash_attach(Session *session, const char *path, GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return fail(error, APP_ERROR_INVALID, "Which file? Type /attach FILE.");

    /* A file dragged onto a terminal arrives quoted for the shell. */
    g_autofree char *unquoted =
        g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : g_shell_unquote(path, NULL);
    if (unquoted)
        path = unquoted;
    g_autofree char *full =
        g_str_has_prefix(path, "~/") ? g_strconcat(g_get_home_dir(), path + 1, NULL) : NULL;
    if (!conversation_attach(session->conversation, full ? full : path, error))
        return false;
    terminal_note("%s will go with your next message.", path);
    return true;
}

static bool slash_retry(Session *session, const char *argument G_GNUC_UNUSED, GError **error)
{
    if (!session->unfinished_run)
        return fail(error, APP_ERROR_INVALID, "There is no failed or stopped reply to try again.");
    return take_turn(session, NULL, error);
}

static bool slash_compact(Session *session, const char *argument G_GNUC_UNUSED, GError **error)
{
    g_auto(Reply) reply = { .screen = stdout, .notes = stderr };
    return note_outcome(session, &reply,
                        conversation_compact(session->conversation, &reply, error));
}

static bool slash_mode(Session *session, const char *name, GError **error)
{
    if (!conversation_use_mode(session->conversation, name ?: "", error))
        return false;
    terminal_note("The mode is now %s.", session->conversation->mode);
    return true;
}

static bool slash_chats(Session *session, const char *argument G_GNUC_UNUSED, GError **error)
{
    json_auto_t *chats = recent_chats(session, error);
    json_auto_t *columns = json_pack("[s, s, s]", "id", "updated_at", "title");
    g_autofree char *table = chats ? render_table(chats, columns, terminal_columns()) : NULL;
    if (table)
        terminal_write(stdout, table);
    return table != NULL;
}

static bool slash_quit(Session *session, const char *argument G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    session->over = true;
    return true;
}

static bool slash_help(Session *session, const char *argument, GError **error);

/* Returns a new array of the skills that the next message could call. */
static json_t *offered_skills(const Session *session, GError **error)
{
    const Conversation *conversation = session->conversation;
    g_autoptr(GString) path = g_string_new("/api/skills/offered");
    if (conversation->chat_id)
        g_string_append_printf(path, "?chat_id=%s", conversation->chat_id);
    else if (conversation->project_id)
        g_string_append_printf(path, "?project_id=%s", conversation->project_id);
    const Request request = { .method = "GET", .path = path->str };
    json_auto_t *page = client_call(conversation->client, &request, error);
    return json_incref(json_object_get(page, "items"));
}

static bool slash_skills(Session *session, const char *argument G_GNUC_UNUSED, GError **error)
{
    json_auto_t *skills = offered_skills(session, error);
    for (size_t i = 0; i < json_array_size(skills); i++) {
        const json_t *skill = json_array_get(skills, i);
        g_autofree char *about = text_summary(json_get_text(skill, "description"), ABOUT_CHARS);
        g_autofree char *line = g_strdup_printf("/%-12s %s\n", json_get_text(skill, "name"), about);
        terminal_write(stdout, line);
    }
    return skills != NULL;
}

static const SlashCommand slash_commands[] = {
    { "/attach", "FILE", "Send a file with the next message", slash_attach },
    { "/retry", "", "Try a failed or stopped reply again", slash_retry },
    { "/compact", "", "Summarise the history, to make room", slash_compact },
    { "/mode", "MODE", "Change to " MODE_CHOICES, slash_mode },
    { "/new", "[AGENT]", "Start another chat", start_chat },
    { "/chats", "", "List your latest chats", slash_chats },
    { "/open", "ID", "Continue one of them", open_chat },
    { "/skills", "", "List the skills that /NAME calls", slash_skills },
    { "/help", "", "Show this list", slash_help },
    { "/quit", "", "Leave, as Ctrl-D does", slash_quit },
};

static bool slash_help(Session *session G_GNUC_UNUSED, const char *argument G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(slash_commands); i++) {
        const SlashCommand *command = &slash_commands[i];
        g_autofree char *usage = g_strconcat(command->name, " ", command->argument, NULL);
        printf("%-14s%s\n", usage, command->summary);
    }
    terminal_write(stdout, "Ctrl-C stops a reply. End a line with \\ to add another.\n"
                           "Start with a space to send a message that begins with a slash.\n");
    return true;
}

static bool run_slash_command(Session *session, const char *entry, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(entry, " ", 2);
    const char *argument = text_is_blank(parts[1]) ? NULL : g_strstrip(parts[1]);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(slash_commands); i++) {
        if (g_ascii_strcasecmp(parts[0], slash_commands[i].name) == 0)
            return slash_commands[i].run(session, argument, error);
        g_ptr_array_add(names, (char *)slash_commands[i].name);
    }

    json_auto_t *skills = offered_skills(session, error);
    if (!skills)
        return false;
    g_autofree char *wanted = skill_name_in_command(entry);
    if (json_list_find(skills, "name", wanted))
        return take_turn(session, entry, error);

    g_autofree char *guess = suggest(parts[0], names);
    return fail(error, APP_ERROR_INVALID, "There is no command %s.%s", parts[0],
                *guess ? guess : " See /help and /skills.");
}

/* ---- The loop ---- */

static void take_entry(Session *session, const char *entry)
{
    g_autoptr(GError) error = NULL;
    interrupt_reset();
    if (entry[0] == '/' && !strchr(entry, '\n'))
        run_slash_command(session, entry, &error);
    else
        take_turn(session, entry, &error);

    explain(session, error);
    clearerr(stdout); /* Ctrl-C may have cut a write short */
    terminal_write(stdout, "\n");
}

static void converse(Session *session)
{
    terminal_note("/help lists commands. Ctrl-C stops a reply; Ctrl-D leaves.");
    while (!session->over) {
        g_autofree char *entry = editor_read(session->conversation->person.editor);
        if (!entry)
            break;
        if (!text_is_blank(entry))
            take_entry(session, entry);
    }
    if (session->conversation->chat_id)
        terminal_note("To go on later: covey chat --chat %s", session->conversation->chat_id);
}

static bool chat(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    if (!terminal_is(stdin) || !terminal_is(stdout))
        return fail(error, APP_ERROR_INVALID, "This needs a terminal. Scripts use `covey run`.");

    g_autoptr(Conversation) conversation = conversation_new(error);
    if (!conversation)
        return false;
    conversation->person = (Person){ PERSON_AT_TERMINAL, editor_new(stdout) };
    Session session = { .conversation = conversation };

    bool ready = choose_chat(&session, options, error) &&
                 conversation_use_mode(conversation, json_get_text(options, "mode"), error) &&
                 conversation_attach_all(conversation, json_object_get(options, "attach"), error);
    if (ready)
        converse(&session);
    g_free(session.unfinished_run);
    return ready;
}

static const Field fields[] = {
    { .name = "agent", .description = "The name or id of the agent to start a chat with." },
    { .name = "project", .description = "The name or id of the project for new chats to work in." },
    { .name = "mode",
      .description = "What the agent may do: " MODE_CHOICES ". The chat keeps it." },
    { .name = "chat", .description = "The id or title of a chat to continue." },
    { .name = "continue", .description = "Continue your latest chat.", .type = FIELD_BOOLEAN },
    { .name = "attach",
      .description = "An image, PDF or text file to send with the first message.",
      .type = FIELD_FILE,
      .repeated = true },
};

const Command command_chat = {
    .name = "chat",
    .summary = "Talk with an agent",
    .description = "Ctrl-C stops a reply, Ctrl-D leaves, and /help lists the commands within.",
    .fields = fields,
    .n_fields = G_N_ELEMENTS(fields),
    .run = chat,
};
