/* run.c - `covey run`: one message and its reply, for scripts. */
#include "cli/command.h"
#include "cli/conversation.h"
#include "cli/input.h"
#include "cli/lookup.h"
#include "cli/render.h"
#include "cli/status.h"
#include "cli/terminal.h"
#include "common/text.h"

static char *read_prompt(const json_t *options, GError **error)
{
    const char *given = json_get_text(options, "prompt");
    bool piped = json_get_bool(options, "stdin");
    if (!given && !piped)
        return fail_null(error, APP_ERROR_INVALID, "Give a prompt, --stdin or both.");
    g_autofree char *input = piped ? input_text("-", error) : g_strdup("");
    if (!input)
        return NULL;

    g_autofree char *prompt =
        g_strconcat(given ? given : "", given && *input ? "\n\n" : "", input, NULL);
    if (text_is_blank(prompt) && !json_object_get(options, "attach"))
        return fail_null(error, APP_ERROR_INVALID, "The prompt is empty.");
    return g_steal_pointer(&prompt);
}

static bool choose_chat(Conversation *conversation, const json_t *options, GError **error)
{
    const char *chat_id = json_get_text(options, "chat");
    const char *name = json_get_text(options, "agent");
    const char *project = json_get_text(options, "project");
    if (chat_id && (name || project))
        return fail(error, APP_ERROR_INVALID,
                    "--agent and --project are for a new chat, not --chat.");
    if (chat_id)
        return conversation_continue(conversation, chat_id, error);

    json_auto_t *agents = lookup_agents(conversation->client, error);
    const json_t *agent = agents ? lookup_pick(agents, "agents", name, error) : NULL;
    if (agent)
        conversation_start(conversation, json_get_text(agent, "id"));
    return agent && conversation_use_project(conversation, project, error);
}

static Whereabouts whereabouts(const json_t *options)
{
    if (json_get_bool(options, "inbox"))
        return PERSON_AT_INBOX;
    return terminal_is(stdin) && terminal_is(stderr) ? PERSON_AT_TERMINAL : PERSON_ABSENT;
}

static void print_report(const char *chat_id, const Reply *reply, const GError *cause)
{
    static const char *const from_run[] = { "status", "usd", "input_tokens", "output_tokens" };
    g_autofree char *message =
        cause ? text_from_bytes(cause->message, strlen(cause->message)) : NULL;
    json_auto_t *report =
        json_pack("{s:b, s:i, s:s?, s:s?, s:s?, s:s?}", "ok", !cause, "exit_code", status_of(cause),
                  "text", cause ? NULL : json_get_text(reply->message, "text"), "error", message,
                  "chat_id", chat_id, "run_id", reply->run_id);
    for (size_t i = 0; i < G_N_ELEMENTS(from_run); i++) {
        json_t *value = json_object_get(reply->run, from_run[i]);
        json_object_set(report, from_run[i], value ? value : json_null());
    }
    json_object_set_new(report, "tools", json_incref(reply->tools.calls) ?: json_array());
    g_autofree char *text = render_json(report, true);
    fputs(text, stdout);
}

/* A pipe gets the text exactly, as whole lines. */
static void print_text(const char *text)
{
    bool ends_line = !*text || g_str_has_suffix(text, "\n");
    g_autofree char *lines = g_strconcat(text, ends_line ? "" : "\n", NULL);
    if (terminal_is(stdout))
        terminal_write(stdout, lines);
    else
        fputs(lines, stdout);
}

static bool run(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    bool as_json = json_get_bool(options, "json");
    bool quiet = json_get_bool(options, "quiet");
    /* A reset cannot take text back out of a pipe, so only a person sees the reply grow. */
    bool live = terminal_is(stdout) && !as_json && !quiet;
    g_auto(Reply) reply = { .screen = live ? stdout : NULL, .notes = quiet ? NULL : stderr };

    g_autoptr(GError) cause = NULL;
    g_autofree char *prompt = read_prompt(options, &cause);
    g_autoptr(Conversation) conversation = prompt ? conversation_new(&cause) : NULL;
    if (conversation)
        conversation->person.whereabouts = whereabouts(options);
    bool completed =
        conversation && choose_chat(conversation, options, &cause) &&
        conversation_use_mode(conversation, json_get_text(options, "mode"), &cause) &&
        conversation_attach_all(conversation, json_object_get(options, "attach"), &cause) &&
        conversation_say(conversation, prompt, &reply, &cause);

    if (as_json)
        print_report(conversation ? conversation->chat_id : NULL, &reply, cause);
    else if (completed && !live)
        print_text(json_get_text(reply.message, "text"));
    if (completed && live && !json_object_get(options, "chat"))
        terminal_note("To go on, add --chat %s", conversation->chat_id);

    if (!completed)
        g_propagate_error(error, g_steal_pointer(&cause));
    return completed;
}

static const Field fields[] = {
    { .name = "prompt", .description = "The message to send.", .bare = true },
    { .name = "stdin",
      .description = "Send standard input, after the prompt if there is one.",
      .type = FIELD_BOOLEAN },
    { .name = "agent", .description = "The agent's name or id. Not needed if there is only one." },
    { .name = "project", .description = "The name or id of the project to work in." },
    { .name = "mode",
      .description = "What the agent may do: " MODE_CHOICES ". The chat keeps it." },
    { .name = "chat",
      .description = "The id or title of a chat to continue, in place of a new one." },
    { .name = "attach",
      .description = "An image, PDF or text file to send along.",
      .type = FIELD_FILE,
      .repeated = true },
    { .name = "inbox",
      .description =
          "Wait for approvals and answers to be given elsewhere. Otherwise they are asked for at the terminal or, without one, refused.",
      .type = FIELD_BOOLEAN },
    { .name = "json",
      .description = "Print the outcome as one JSON object, also after a failure.",
      .type = FIELD_BOOLEAN },
    { .name = "quiet",
      .description = "Print only the finished reply, or an error.",
      .type = FIELD_BOOLEAN },
};

const Command command_run = {
    .name = "run",
    .summary = "Send one message and print the reply",
    .description = "The exit status is 0 if the reply completed, 1 if it failed, 2 for bad input, "
                   "3 if the server cannot be reached, 4 if the agent or chat does not exist, and "
                   "130 after Ctrl-C, which also cancels the run.",
    .fields = fields,
    .n_fields = G_N_ELEMENTS(fields),
    .run = run,
};
