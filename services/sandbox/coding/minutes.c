#include "services/sandbox/coding/minutes.h"

#include "common/chat/undone.h"
#include "common/id.h"
#include "common/mcp/protocol.h"
#include "common/text.h"
#include "services/sandbox/coding/action.h"

#define STILL_RUNNING "It is still running, and is shown again when it has ended."
#define UNFINISHED UNDONE_MIDWAY "the turn ended before this call had a result."
#define ONLY_FOR_GOOD NOT_RUN ": the coding agent offered no way to allow it just this once."

enum {
    MAX_CALLS = 1000, /* that have not been written down to their end */
    MAX_HELD_BYTES = 64 * 1024 * 1024,
    MAX_REPLY_BYTES = 1024 * 1024,
    PAGE_BYTES = 1024 * 1024,
    ID_CHARS = 9, /* the most that every provider takes, should the chat move to one */
};

typedef struct {
    char *their_id; /* NULL for a plan */
    json_t *action;
    json_t *request; /* for permission, until it is answered */
    size_t n_bytes;
    bool was_set_aside;
} Call;

typedef struct {
    json_t *body;
    size_t n_bytes;
} Record;

struct Minutes {
    GQueue records;
    int64_t first_number;
    GString *text;
    GString *reasoning;
    char *message_id;
    size_t n_bytes; /* of records and calls */

    GQueue calls; /* oldest first */
    Call *open;   /* the one that has a reply and no result */
    char open_id[ID_CHARS + 1];
    const char *open_name;
    bool has_asked;   /* about it; a call's id can have only one approval */
    json_t *question; /* about it, until that is answered */
};

static size_t size_of(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

static void drop_record(Minutes *minutes)
{
    g_autofree Record *record = g_queue_pop_head(&minutes->records);
    minutes->n_bytes -= record->n_bytes;
    minutes->first_number++;
    json_decref(record->body);
}

static void drop_call(Minutes *minutes, Call *call)
{
    g_queue_remove(&minutes->calls, call);
    minutes->n_bytes -= call->n_bytes;
    g_free(call->their_id);
    json_decref(call->action);
    json_decref(call->request);
    g_free(call);
}

Minutes *minutes_new(int64_t first_number)
{
    Minutes *minutes = g_new(Minutes, 1);
    *minutes = (Minutes){ .first_number = first_number,
                          .text = g_string_new(NULL),
                          .reasoning = g_string_new(NULL) };
    return minutes;
}

void minutes_free(Minutes *minutes)
{
    while (minutes->records.head)
        drop_record(minutes);
    while (minutes->calls.head)
        drop_call(minutes, minutes->calls.head->data);
    g_string_free(minutes->text, true);
    g_string_free(minutes->reasoning, true);
    g_free(minutes->message_id);
    json_decref(minutes->question);
    g_free(minutes);
}

bool minutes_overflow(const Minutes *minutes)
{
    return minutes->calls.length > MAX_CALLS ||
           minutes->n_bytes + minutes->text->len + minutes->reasoning->len > MAX_HELD_BYTES;
}

/* Writing. These consume the JSON that they are given. */

static void add_record(Minutes *minutes, json_t *body)
{
    Record *record = g_new(Record, 1);
    *record = (Record){ body, size_of(body) };
    minutes->n_bytes += record->n_bytes;
    g_queue_push_tail(&minutes->records, record);
}

static void add_reply(Minutes *minutes, json_t *call)
{
    add_record(minutes, json_pack("{s:s, s:s, s:o*}", "text", minutes->text->str, "reasoning",
                                  minutes->reasoning->str, "call", call));
    g_string_truncate(minutes->text, 0);
    g_string_truncate(minutes->reasoning, 0);
}

static json_t *describe_open(const Minutes *minutes, const char *name, bool shows_changes)
{
    return json_pack("{s:s, s:s, s:o}", "id", minutes->open_id, "name", name, "arguments",
                     action_arguments(minutes->open->action, shows_changes));
}

static void open_call(Minutes *minutes, Call *call)
{
    const Id id = id_new();
    g_strlcpy(minutes->open_id, id.text + strlen(id.text) - ID_CHARS, sizeof minutes->open_id);
    minutes->open = call;
    minutes->open_name = action_name(call->action);
    minutes->has_asked = false;
    add_reply(minutes, describe_open(minutes, minutes->open_name, false));
}

static void add_result(Minutes *minutes, json_t *result)
{
    json_object_update_new(
        result, json_pack("{s:s, s:s}", "call_id", minutes->open_id, "tool", minutes->open_name));
    add_record(minutes, result);
    minutes->open = NULL;
}

static json_t *remark(const char *text, bool is_error)
{
    return json_pack("{s:s, s:b, s:{}}", "text", text, "is_error", is_error, "details");
}

static void end_call(Minutes *minutes, json_t *result)
{
    Call *call = minutes->open;
    add_result(minutes, result);
    drop_call(minutes, call);
}

/* The order of things */

static bool is_any_asking(const Minutes *minutes)
{
    for (const GList *link = minutes->calls.head; link; link = link->next)
        if (((const Call *)link->data)->request)
            return true;
    return false;
}

static Call *choose_next(const Minutes *minutes, bool is_pressed)
{
    for (const GList *link = minutes->calls.head; link; link = link->next) {
        Call *call = link->data;
        if (call->request || action_is_done(call->action) ||
            (!is_pressed && !call->was_set_aside && action_is_ripe(call->action)))
            return call;
    }
    return NULL;
}

/* Writes down all that can be. With wants_floor, no call is left open unless it is asked about. */
static void advance(Minutes *minutes, bool wants_floor)
{
    while (!minutes->question) {
        bool is_pressed = wants_floor || is_any_asking(minutes);
        Call *call = minutes->open ?: choose_next(minutes, is_pressed);
        if (!call)
            return;
        if (!minutes->open) {
            open_call(minutes, call);
        } else if (call->request && !minutes->has_asked) {
            minutes->has_asked = true;
            minutes->question = describe_open(minutes, action_name(call->action), true);
        } else if (!call->request && action_is_done(call->action)) {
            end_call(minutes, action_result(call->action));
        } else if (is_pressed) {
            call->was_set_aside = true;
            add_result(minutes, remark(STILL_RUNNING, false));
        } else {
            return;
        }
    }
}

/* Hearing */

static Call *find_call(const Minutes *minutes, const char *their_id)
{
    for (const GList *link = minutes->calls.head; link && their_id; link = link->next)
        if (g_strcmp0(((const Call *)link->data)->their_id, their_id) == 0)
            return link->data;
    return NULL;
}

static Call *add_call(Minutes *minutes, const char *their_id, json_t *action)
{
    Call *call = g_new(Call, 1);
    *call = (Call){ .their_id = g_strdup(their_id), .action = action };
    g_queue_push_tail(&minutes->calls, call);
    return call;
}

static void update_call(Minutes *minutes, Call *call, const json_t *update)
{
    action_update(call->action, update);
    minutes->n_bytes -= call->n_bytes;
    call->n_bytes = size_of(call->action) + size_of(call->request) + strlen(call->their_id ?: "");
    minutes->n_bytes += call->n_bytes;
    advance(minutes, false);
}

static void hear_chunk(Minutes *minutes, const json_t *update, GString *draft)
{
    const char *text = json_get_text(json_object_get(update, "content"), "text");
    if (!text_is_blank(text))
        advance(minutes, true);
    if (!minutes->open && minutes->text->len + minutes->reasoning->len > MAX_REPLY_BYTES)
        add_reply(minutes, NULL);

    const char *id = draft == minutes->text ? json_get_text(update, "messageId") : NULL;
    if (id && g_strcmp0(id, minutes->message_id) != 0) {
        g_string_append(draft, draft->len > 0 ? "\n\n" : "");
        g_free(minutes->message_id);
        minutes->message_id = g_strdup(id);
    }
    g_string_append(draft, text ?: "");
}

/* An update of a call that is not known is about one that has had its result. */
static void hear_update(Minutes *minutes, const json_t *update)
{
    const char *their_id = json_get_text(update, "toolCallId");
    Call *call = find_call(minutes, their_id);
    if (json_has_text(update, "sessionUpdate", "agent_message_chunk"))
        hear_chunk(minutes, update, minutes->text);
    else if (json_has_text(update, "sessionUpdate", "agent_thought_chunk"))
        hear_chunk(minutes, update, minutes->reasoning);
    else if (json_has_text(update, "sessionUpdate", "plan"))
        update_call(minutes, add_call(minutes, NULL, action_from_plan(update)), NULL);
    else if (call)
        update_call(minutes, call, update);
    else if (their_id && json_has_text(update, "sessionUpdate", "tool_call"))
        update_call(minutes, add_call(minutes, their_id, json_object()), update);
}

static void hear_request(Minutes *minutes, const json_t *request)
{
    const json_t *update = json_object_get(json_object_get(request, "params"), "toolCall");
    const char *their_id = json_get_text(update, "toolCallId");
    Call *call = find_call(minutes, their_id);
    if (!call || call->request)
        call = add_call(minutes, their_id, json_object());
    call->request = json_deep_copy(request);
    update_call(minutes, call, update);
}

bool minutes_hear(Minutes *minutes, const json_t *message)
{
    if (mcp_kind(message) == MCP_NOTIFICATION && json_has_text(message, "method", "session/update"))
        hear_update(minutes, json_object_get(json_object_get(message, "params"), "update"));
    else if (mcp_kind(message) == MCP_REQUEST &&
             json_has_text(message, "method", "session/request_permission"))
        hear_request(minutes, message);
    else
        return false;
    return true;
}

/* Answering */

static const char *find_option(const json_t *request, const char *kind)
{
    const json_t *options = json_object_get(json_object_get(request, "params"), "options");
    for (size_t i = 0; i < json_array_size(options); i++)
        if (json_has_text(json_array_get(options, i), "kind", kind))
            return json_get_text(json_array_get(options, i), "optionId");
    return NULL;
}

/* With no option, the question is called off. */
static json_t *respond(Call *call, const char *option)
{
    json_auto_t *request = g_steal_pointer(&call->request);
    return mcp_result(json_object_get(request, "id"),
                      json_pack("{s:{s:s, s:s*}}", "outcome", "outcome",
                                option ? "selected" : "cancelled", "optionId", option));
}

/* The agent is never told "always": Covey keeps that, so that the person can take it back. */
json_t *minutes_decide(Minutes *minutes, const char *call_id, const char *refusal)
{
    if (!minutes->question || g_strcmp0(call_id, minutes->open_id) != 0)
        return NULL;
    g_clear_pointer(&minutes->question, json_release);

    Call *call = minutes->open;
    const char *allowing = refusal ? NULL : find_option(call->request, "allow_once");
    json_t *response = respond(call, allowing ?: find_option(call->request, "reject_once"));
    if (!allowing)
        end_call(minutes, remark(refusal ?: ONLY_FOR_GOOD, true));
    advance(minutes, false);
    return response;
}

json_t *minutes_close(Minutes *minutes)
{
    json_t *responses = json_array();
    bool is_flooded = minutes_overflow(minutes);
    g_clear_pointer(&minutes->question, json_release);
    while (minutes->calls.head) {
        Call *call = minutes->open ?: minutes->calls.head->data;
        if (call->request)
            json_array_append_new(responses, respond(call, NULL));
        bool is_done = action_is_done(call->action);
        if (!minutes->open && is_done && !is_flooded)
            open_call(minutes, call);
        if (minutes->open)
            end_call(minutes, is_done ? action_result(call->action) : remark(UNFINISHED, true));
        else
            drop_call(minutes, call); /* it would come between the last words and the end */
    }
    return responses;
}

/* Reading */

static int64_t next_number(const Minutes *minutes)
{
    return minutes->first_number + minutes->records.length;
}

bool minutes_are_urgent(const Minutes *minutes, const Bookmark *bookmark)
{
    return minutes->question || bookmark->number != next_number(minutes);
}

bool minutes_have_news(const Minutes *minutes, const Bookmark *bookmark)
{
    return minutes_are_urgent(minutes, bookmark) || bookmark->text_at < minutes->text->len ||
           bookmark->reasoning_at < minutes->reasoning->len;
}

static bool is_any_other_writing(const Minutes *minutes)
{
    for (const GList *link = minutes->calls.head; link; link = link->next) {
        const Call *call = link->data;
        bool has_begun =
            call->was_set_aside || json_has_text(call->action, "status", "in_progress");
        if (call != minutes->open && has_begun && !call->request && action_writes(call->action) &&
            !action_is_done(call->action))
            return true;
    }
    return false;
}

static const char *rest_of(const GString *draft, size_t offset)
{
    return draft->str + text_fit(draft->str, offset);
}

json_t *minutes_read(Minutes *minutes, const Bookmark *bookmark)
{
    if (bookmark->number < minutes->first_number || bookmark->number > next_number(minutes))
        return NULL;
    while (minutes->first_number < bookmark->number)
        drop_record(minutes);
    if (minutes->records.length == 0)
        return json_pack("{s:s, s:s, s:o*, s:b}", "text", rest_of(minutes->text, bookmark->text_at),
                         "reasoning", rest_of(minutes->reasoning, bookmark->reasoning_at),
                         "question", json_deep_copy(minutes->question), "is_writing",
                         is_any_other_writing(minutes));

    json_t *records = json_array();
    size_t n_bytes = 0;
    for (const GList *link = minutes->records.head; link && n_bytes < PAGE_BYTES;
         link = link->next) {
        const Record *record = link->data;
        json_array_append_new(records, json_deep_copy(record->body));
        n_bytes += record->n_bytes;
    }
    return json_pack("{s:o}", "records", records);
}
