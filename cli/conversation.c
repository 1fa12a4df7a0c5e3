#include "cli/conversation.h"

#include "cli/input.h"
#include "cli/interrupt.h"
#include "cli/lookup.h"
#include "cli/status.h"
#include "cli/terminal.h"
#include "cli/zone.h"

enum {
    SILENCE_MS = 45000, /* three of an event stream's keep-alives */
    PATIENCE_MS = 60000,
    CANCEL_SILENCE_MS = 5000,
};

/* A run being followed through its chat's events. */
typedef struct {
    Reply *reply;
    json_t *headers; /* say where in the stream to resume */
} Listener;

Conversation *conversation_new(GError **error)
{
    Client *client = client_new_current(error);
    if (!client)
        return NULL;
    client->cancel = interrupt_catch();
    client->silence_ms = SILENCE_MS;
    zone_offer(client);
    client->patience_ms = PATIENCE_MS;

    Conversation *conversation = g_new0(Conversation, 1);
    conversation->client = client;
    conversation->attachment_ids = json_array();
    return conversation;
}

void conversation_free(Conversation *conversation)
{
    client_free(conversation->client);
    person_clear(&conversation->person);
    g_free(conversation->project_id);
    g_free(conversation->agent_id);
    g_free(conversation->chat_id);
    json_decref(conversation->attachment_ids);
    g_free(conversation);
}

/* Takes over both strings. */
static void move_to(Conversation *conversation, char *agent_id, char *chat_id)
{
    g_free(conversation->agent_id);
    g_free(conversation->chat_id);
    conversation->agent_id = agent_id;
    conversation->chat_id = chat_id;
}

void conversation_start(Conversation *conversation, const char *agent_id)
{
    move_to(conversation, g_strdup(agent_id), NULL);
}

bool conversation_use_project(Conversation *conversation, const char *name, GError **error)
{
    g_free(conversation->project_id);
    conversation->project_id =
        name ? lookup_id(conversation->client, "projects", name, error) : NULL;
    return !name || conversation->project_id;
}

static char *call_for_text(Client *client, const Request *request, const char *key, GError **error)
{
    json_auto_t *answer = client_call(client, request, error);
    return client_text(answer, key, error);
}

static const char *find_mode(const char *name, GError **error)
{
    static const char *const modes[] = { "general", "build", "plan", "debug" };
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (g_ascii_strcasecmp(name, modes[i]) == 0)
            return modes[i];
    return fail_null(error, APP_ERROR_INVALID, "The mode must be " MODE_CHOICES ".");
}

bool conversation_use_mode(Conversation *conversation, const char *name, GError **error)
{
    if (!name)
        return true;
    const char *mode = find_mode(name, error);
    if (mode && conversation->chat_id) {
        json_auto_t *body = json_pack("{s:s}", "mode", mode);
        g_autofree char *path = client_path("/api/chats/", conversation->chat_id, "");
        const Request request = { .method = "PATCH", .path = path, .json = body };
        json_auto_t *chat = client_call(conversation->client, &request, error);
        if (!chat)
            return false;
    }
    conversation->mode = mode ?: conversation->mode;
    return mode != NULL;
}

bool conversation_continue(Conversation *conversation, const char *name, GError **error)
{
    g_autofree char *chat_id = lookup_id(conversation->client, "chats", name, error);
    if (!chat_id)
        return false;
    g_autofree char *path = client_path("/api/chats/", chat_id, "");
    g_autoptr(GError) cause = NULL;
    json_auto_t *chat =
        client_call(conversation->client, &(Request){ .method = "GET", .path = path }, &cause);

    if (cause && !error_is(cause, APP_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!json_get_text(chat, "id")) {
        g_set_error(error, WORKSPACE_ERROR, 0, "There is no chat `%s`. See `covey chats list`.",
                    chat_id);
        return false;
    }
    if (!json_get_text(chat, "agent_id")) {
        g_set_error(error, WORKSPACE_ERROR, 0,
                    "This chat's agent was deleted. Give it another with "
                    "`covey chats update %s --agent-id ID`.",
                    chat_id);
        return false;
    }
    move_to(conversation, g_strdup(json_get_text(chat, "agent_id")),
            g_strdup(json_get_text(chat, "id")));
    return true;
}

bool conversation_attach(Conversation *conversation, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = input_bytes(path, error);
    if (!bytes)
        return false;

    g_autofree char *name = input_name(path);
    g_autofree char *target = client_path("/api/attachments?name=", name, "");
    const Request request = { .method = "POST", .path = target, .bytes = bytes };
    g_autofree char *id = call_for_text(conversation->client, &request, "id", error);
    if (!id) {
        g_prefix_error(error, "Cannot attach %s: ", name);
        return false;
    }
    return json_array_append_new(conversation->attachment_ids, json_string(id)) == 0;
}

bool conversation_attach_all(Conversation *conversation, const json_t *paths, GError **error)
{
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!conversation_attach(conversation, json_string_value(json_array_get(paths, i)), error))
            return false;
    return true;
}

json_t *conversation_latest(Conversation *conversation, int limit, GError **error)
{
    g_autofree char *rest = g_strdup_printf("/messages?limit=%d", limit);
    g_autofree char *path = client_path("/api/chats/", conversation->chat_id, rest);
    return client_call(conversation->client, &(Request){ .method = "GET", .path = path }, error);
}

/* ---- A turn ---- */

static bool is_at_rest(const Reply *reply)
{
    return reply_has_ended(reply) || reply->needs_person;
}

static bool take_event(const SseEvent *event, void *data)
{
    Listener *listener = data;
    json_auto_t *value = json_parse(event->data, event->length, NULL);
    if (*event->id)
        json_object_set_new(listener->headers, "Last-Event-ID", json_string(event->id));
    reply_take(listener->reply, event->name, value);
    return !is_at_rest(listener->reply);
}

static bool listen_once(Conversation *conversation, Listener *listener, GError **error)
{
    g_autofree char *path = client_path("/api/chats/", conversation->chat_id, "/events");
    const Request request = { .method = "GET", .path = path, .headers = listener->headers };
    g_autoptr(Response) response = client_open(conversation->client, &request, error);
    if (!response || !response_read_events(response, take_event, listener, error))
        return false;
    return is_at_rest(listener->reply) ||
           fail(error, APP_ERROR_UNAVAILABLE, "The server ended the stream before the reply.");
}

static char *start_run(Conversation *conversation, const char *path, const json_t *body,
                       GError **error)
{
    const Request request = {
        .method = "POST", .path = path, .json = body, .uninterruptible = true
    };
    char *run_id = call_for_text(conversation->client, &request, "run_id", error);
    if (run_id && body)
        json_array_clear(conversation->attachment_ids);
    return run_id;
}

static json_t *message_body(const Conversation *conversation, const char *text)
{
    g_autofree char *key = g_uuid_string_random();
    return json_pack("{s:s, s:O, s:s}", "text", text, "attachment_ids",
                     conversation->attachment_ids, "dedupe_key", key);
}

static bool answer_question(Conversation *conversation, Reply *reply, GError **error)
{
    g_autofree char *answer = NULL;
    if (!person_answer(&conversation->person, reply, &answer, error))
        return false;
    if (!answer)
        return true;

    json_auto_t *body = message_body(conversation, answer);
    g_autofree char *path = client_path("/api/chats/", conversation->chat_id, "/messages");
    g_autofree char *run_id = start_run(conversation, path, body, error);
    /* An answer that comes after the question has closed gets a run of its own. */
    if (run_id)
        reply_begin(reply, run_id);
    return run_id != NULL;
}

/* The stream is closed while the person thinks, and resumes where it was. */
static bool listen_or_ask(Conversation *conversation, Listener *listener, GError **error)
{
    Reply *reply = listener->reply;
    if (!reply->needs_person)
        return listen_once(conversation, listener, error) ||
               client_recover(conversation->client, error);

    reply->needs_person = false;
    return json_has_text(reply->run, "waiting_for", "approval")
               ? person_approve(&conversation->person, conversation->client, reply, error)
               : answer_question(conversation, reply, error);
}

/* Tries once, with a client of its own: whoever pressed Ctrl-C does not want to wait. */
static void cancel_run(const Client *interrupted, Reply *reply)
{
    g_autoptr(Client) client = client_new(interrupted->url, interrupted->token);
    client->silence_ms = CANCEL_SILENCE_MS;
    g_autofree char *path = client_path("/api/runs/", reply->run_id, "/cancel");
    json_auto_t *run = client_call(client, &(Request){ .method = "POST", .path = path }, NULL);
    if (run)
        reply_take(reply, "run", run);
    else
        terminal_note("The server could not be told to stop. Try `covey runs cancel %s`.",
                      reply->run_id);
}

static bool follow(Conversation *conversation, const char *event_id, Reply *reply, GError **error)
{
    json_auto_t *headers = json_pack("{s:s}", "Last-Event-ID", event_id);
    Listener listener = { .reply = reply, .headers = headers };
    g_autoptr(GError) cause = NULL;
    while (!reply_has_ended(reply) && listen_or_ask(conversation, &listener, &cause))
        continue;

    reply_end_line(reply);
    if (!cause)
        return reply_check(reply, error);
    if (error_is(cause, APP_ERROR_CANCELLED))
        cancel_run(conversation->client, reply);
    if (error_is(cause, APP_ERROR_UNAVAILABLE))
        g_prefix_error(&cause, "The message is stored, and its reply will be in the chat %s. ",
                       conversation->chat_id);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* The place in the event stream is noted before the run exists, so even a run that ends before the
 * stream opens is heard in full. */
static bool take_turn(Conversation *conversation, const char *path, const json_t *body,
                      Reply *reply, GError **error)
{
    json_auto_t *page = conversation_latest(conversation, 1, error);
    g_autofree char *event_id = client_text(page, "event_id", error);
    if (!event_id)
        return false;

    g_autofree char *run_id = start_run(conversation, path, body, error);
    if (!run_id)
        return false;
    reply_begin(reply, run_id);
    return follow(conversation, event_id, reply, error);
}

static bool ensure_chat(Conversation *conversation, GError **error)
{
    if (conversation->chat_id)
        return true;
    json_auto_t *body =
        json_pack("{s:s, s:s*, s:s*}", "agent_id", conversation->agent_id, "project_id",
                  conversation->project_id, "mode", conversation->mode);
    const Request request = { .method = "POST", .path = "/api/chats", .json = body };
    conversation->chat_id = call_for_text(conversation->client, &request, "id", error);
    return conversation->chat_id != NULL;
}

bool conversation_say(Conversation *conversation, const char *text, Reply *reply, GError **error)
{
    if (!ensure_chat(conversation, error))
        return false;

    json_auto_t *body = message_body(conversation, text);
    g_autofree char *path = client_path("/api/chats/", conversation->chat_id, "/messages");
    return take_turn(conversation, path, body, reply, error);
}

bool conversation_retry(Conversation *conversation, const char *run_id, Reply *reply,
                        GError **error)
{
    g_autofree char *path = client_path("/api/runs/", run_id, "/retry");
    return take_turn(conversation, path, NULL, reply, error);
}

bool conversation_compact(Conversation *conversation, Reply *reply, GError **error)
{
    if (!conversation->chat_id)
        return fail(error, APP_ERROR_INVALID, "This chat has nothing to summarise yet.");
    g_autofree char *path = client_path("/api/chats/", conversation->chat_id, "/compactions");
    return take_turn(conversation, path, NULL, reply, error);
}

bool conversation_rejoin(Conversation *conversation, const json_t *page, json_t *run, Reply *reply,
                         GError **error)
{
    g_autofree char *event_id = client_text(page, "event_id", error);
    g_autofree char *run_id = event_id ? client_text(run, "id", error) : NULL;
    if (!run_id)
        return false;
    reply_begin(reply, run_id);
    reply_take(reply, "run", run);
    return follow(conversation, event_id, reply, error);
}
