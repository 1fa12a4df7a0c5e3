#include "cli/person.h"

#include "cli/render.h"
#include "cli/terminal.h"
#include "common/error.h"
#include "common/text.h"

#include <termios.h>
#include <unistd.h>

#define NOBODY "This run was started by a script, and nobody is here to "
#define CANNOT_APPROVE NOBODY "approve it. Go on without it, and say what was left undone."
#define CANNOT_ANSWER NOBODY "answer. Do what you safely can, and say what is left open."

enum { MAX_REASON_CHARS = 2000 };

/* What was typed before the question was shown is no answer to it. */
static void prepare_to_ask(Person *person)
{
    if (!person->editor)
        person->editor = editor_new(stderr);
    tcflush(STDIN_FILENO, TCIFLUSH);
}

static char *read_answer(const Person *person, GError **error)
{
    return editor_ask(person->editor) ?: fail_null(error, APP_ERROR_CANCELLED, "Stopped.");
}

static bool is_word(const char *typed, const char *word)
{
    return g_ascii_strcasecmp(typed, word) == 0 ||
           (g_ascii_tolower(typed[0]) == word[0] && !typed[1]);
}

/* NULL if it is none of the choices. "yes, but…" is none, as the rest would go unheard. */
static json_t *decision_from(const char *answer)
{
    g_autofree char *word = g_strndup(answer, strcspn(answer, " ,:\n"));
    if (is_word(answer, "yes") || is_word(answer, "always"))
        return json_pack("{s:b, s:b}", "allow", true, "always", is_word(answer, "always"));
    if (!is_word(word, "no"))
        return NULL;
    const char *rest = answer + strlen(word);
    g_autofree char *reason = text_summary(rest + strspn(rest, " ,:"), MAX_REASON_CHARS);
    return json_pack("{s:b, s:s*}", "allow", false, "reason", *reason ? reason : NULL);
}

static json_t *ask_for_decision(Person *person, const json_t *approval, GError **error)
{
    g_autofree char *arguments = render_json(json_object_get(approval, "arguments"), true);
    prepare_to_ask(person);
    terminal_line(stderr, STYLE_BOLD, "Allow the agent to %s?", json_get_text(approval, "action"));
    terminal_write(stderr, arguments);
    const char *key = NULL;
    json_t *name = NULL;
    json_object_foreach (json_object_get(approval, "names"), key, name)
        terminal_line(stderr, STYLE_PLAIN, "%s is “%s”.", key, json_string_value(name));
    for (;;) {
        terminal_write(stderr, "Type y (once), a (always in this chat), or n and any reason.\n");
        g_autofree char *answer = read_answer(person, error);
        json_t *decision = answer ? decision_from(g_strstrip(answer)) : NULL;
        if (decision || !answer)
            return decision;
    }
}

static bool send_decision(Client *client, const char *id, const json_t *decision,
                          const Reply *reply, GError **error)
{
    g_autofree char *path = client_path("/api/approvals/", id, "/decision");
    const Request request = { .method = "POST", .path = path, .json = decision };
    g_autoptr(GError) cause = NULL;
    json_decref(client_call(client, &request, &cause));

    if (error_is(cause, APP_ERROR_CONFLICT)) /* it was decided elsewhere, or has expired */
        terminal_line(reply->notes, STYLE_BOLD, "%s", cause->message);
    else if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}

bool person_approve(Person *person, Client *client, const Reply *reply, GError **error)
{
    const Request request = { .method = "GET", .path = "/api/approvals?status=pending&limit=200" };
    json_auto_t *pending = client_call_all(client, &request, false, error);
    const json_t *approval =
        json_list_find(json_object_get(pending, "items"), "run_id", reply->run_id);
    const char *id = json_get_text(approval, "id");
    if (!id)
        return pending != NULL;

    if (person->whereabouts == PERSON_AT_INBOX) {
        terminal_line(reply->notes, STYLE_DIM,
                      "  Waiting for approval in the inbox. See `covey approvals get %s`.", id);
        return true;
    }
    json_auto_t *decision = person->whereabouts == PERSON_AT_TERMINAL
                                ? ask_for_decision(person, approval, error)
                                : json_pack("{s:b, s:s}", "allow", false, "reason", CANNOT_APPROVE);
    return decision && send_decision(client, id, decision, reply, error);
}

bool person_answer(Person *person, const Reply *reply, char **answer, GError **error)
{
    const char *question = json_get_text(reply->run, "notice") ?: "";
    if (person->whereabouts == PERSON_AT_TERMINAL) {
        prepare_to_ask(person);
        terminal_line(stderr, STYLE_BOLD, "%s", question);
        *answer = read_answer(person, error);
        return *answer != NULL;
    }

    bool waits = person->whereabouts == PERSON_AT_INBOX;
    terminal_line(reply->notes, STYLE_DIM, "  %s\n  %s", question,
                  waits ? "Waiting for an answer in the inbox."
                        : "Declined: there is no terminal.");
    *answer = waits ? NULL : g_strdup(CANNOT_ANSWER);
    return true;
}

void person_clear(Person *person)
{
    g_clear_pointer(&person->editor, editor_free);
}
