/* completions.c - OpenAI's API in front of agents. A call is a chat, a run and a listener. */
#include "common/chat/run.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/chat/chats/agent_name.h"
#include "services/chat/live/backlog.h"
#include "services/chat/live/frames.h"
#include "services/chat/openai/answer.h"
#include "services/chat/openai/content.h"
#include "services/chat/operations.h"

enum { MAX_KEY_BYTES = 300, TITLE_CHARS = 200 };

#define LIMIT_FIELD(name)                                                                          \
    {                                                                                              \
        name, FIELD_INTEGER, .optional = true, .nullable = true, .min = 1, .max = 10000000,        \
                             .about = "The longest reply, within the agent's own limit."           \
    }

static const Shape given_message = {
    .open = true,
    .fields = FIELDS({ "role", FIELD_TEXT, .choices = "system developer user assistant",
                       .about = "Who wrote it." },
                     { "content", FIELD_ANY, .optional = true,
                       .about = "Text, or a list of text, image_url and file parts." }),
};

static const Shape completion_input = {
    .open = true,
    .fields = FIELDS({ "model", FIELD_TEXT, .max = 300, .about = "An agent's name." },
                     { "messages", FIELD_RECORD, .shape = &given_message, .list = true,
                       .max_items = 10000,
                       .about = "The whole history; with `user`, only the last is taken." },
                     { "user", FIELD_TEXT, .optional = true, .nullable = true, .max = 300,
                       .about = "Continues your chat of this name with that agent." },
                     { "stream", FIELD_BOOLEAN, .optional = true, .nullable = true,
                       .about = "Answer in chunks." },
                     LIMIT_FIELD("max_completion_tokens"), LIMIT_FIELD("max_tokens")),
};

static const Shape completion_output = {
    .open = true,
    .fields = FIELDS({ "id", FIELD_TEXT, .about = "chatcmpl- and the run's id." },
                     { "choices", FIELD_ANY, .list = true, .about = "One choice." }),
};

static const Shape models_output = {
    .fields = FIELDS({ "object", FIELD_TEXT, .about = "Always list." },
                     { "data", FIELD_RECORD, .list = true,
                       .shape = SHAPE({ "id", FIELD_TEXT, .about = "An agent's name." },
                                      { "object", FIELD_TEXT, .about = "Always model." },
                                      { "created", FIELD_INTEGER, .about = "In Unix time." },
                                      { "owned_by", FIELD_TEXT, .about = "Always covey." }) }),
};

typedef struct {
    Request *request;
    const json_t *messages;
    const char *chat_name; /* NULL for a one-off */
    const char *dedupe_key;
    Id chat;
    RunTicket ticket;
    Watch *watch;
} Completion;

static bool is_instruction(const json_t *message)
{
    return json_has_text(message, "role", "system") || json_has_text(message, "role", "developer");
}

static const json_t *last_message(const Completion *call)
{
    return json_array_get(call->messages, json_array_size(call->messages) - 1);
}

static bool read_content(const Completion *call, const json_t *message, Content *content,
                         GError **error)
{
    return content_read(content, call->request->db, call->request->user.text, message, error);
}

/* Ignoring these would give an answer that looks right and is not what was asked for. */
static bool check_supported(const Completion *call, GError **error)
{
    const json_t *input = call->request->input;
    const char *format = json_get_text(json_object_get(input, "response_format"), "type");

    if (!json_has_text(last_message(call), "role", "user"))
        return fail(error, APP_ERROR_INVALID, "messages must end with one whose role is user.");
    if (json_array_size(json_object_get(input, "tools")) > 0 ||
        json_array_size(json_object_get(input, "functions")) > 0)
        return fail(error, APP_ERROR_INVALID,
                    "An agent cannot call tools that its caller defines.");
    if (json_get_int(input, "n") > 1)
        return fail(error, APP_ERROR_INVALID, "n must be 1.");
    if (format && !g_str_equal(format, "text"))
        return fail(error, APP_ERROR_INVALID, "response_format must be text.");
    if (call->dedupe_key && strlen(call->dedupe_key) > MAX_KEY_BYTES)
        return fail(error, APP_ERROR_INVALID, "Idempotency-Key may be at most %d bytes.",
                    MAX_KEY_BYTES);
    return true;
}

static bool gather_instructions(const Completion *call, GString *instructions, GError **error)
{
    for (size_t i = 0; i < json_array_size(call->messages); i++) {
        const json_t *message = json_array_get(call->messages, i);
        g_auto(Content) content = { 0 };
        if (!is_instruction(message))
            continue;
        if (!read_content(call, message, &content, error))
            return false;
        g_string_append_printf(instructions, "%s%s", instructions->len ? "\n\n" : "",
                               content.text->str);
    }
    return true;
}

static bool import_history(const Completion *call, Chat *chat, GError **error)
{
    for (size_t i = 0; i + 1 < json_array_size(call->messages); i++) {
        const json_t *given = json_array_get(call->messages, i);
        g_auto(Content) content = { 0 };
        if (is_instruction(given))
            continue;
        if (!read_content(call, given, &content, error))
            return false;

        const NewMessage message = {
            .role = json_get_text(given, "role"),
            .text = content.text->str,
            .attachment_ids = content.attachment_ids,
        };
        message_add(call->request->db, chat, &message);
    }
    chat_save(call->request->db, chat);
    return true;
}

static bool create_chat(Completion *call, const char *agent_id, GError **error)
{
    bool one_off = !call->chat_name;
    g_autoptr(GString) instructions = g_string_new(NULL);
    if (one_off && !gather_instructions(call, instructions, error))
        return false;

    g_autofree char *title = one_off ? NULL : text_summary(call->chat_name, TITLE_CHARS);
    /* A key is known only within its chat, so a one-off that is sent again must find the same one.
     */
    g_autofree char *key_name = call->dedupe_key ? secret_hash(call->dedupe_key) : NULL;
    const NewChat new_chat = {
        .owner_id = call->request->user.text,
        .agent_id = agent_id,
        .title = title,
        .instructions = instructions->str,
        .api_name = call->chat_name ?: key_name,
        .one_off = one_off,
    };
    Chat chat;
    if (!chat_create(call->request->db, &new_chat, &chat, error))
        return false;
    call->chat = chat.id;
    return !one_off || chat.version > 0 || import_history(call, &chat, error);
}

static bool find_chat(Completion *call, GError **error)
{
    Request *request = call->request;
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT a.id AS agent_id, (SELECT id FROM chats"
        "  WHERE agent_id = a.id AND owner_id = $1 AND api_name = $3) AS chat_id"
        " FROM agents a WHERE lower(a.name) = lower($2) AND" USABLE_BY_CLAIM_TO_NAME " LIMIT 1",
        DB_ARGS(request->user.text, request_text(request, "model"), call->chat_name), WHAT_MODEL,
        error);
    if (!rows)
        return false;
    if (!row_text(rows, 0, "chat_id"))
        return create_chat(call, row_text(rows, 0, "agent_id"), error);
    call->chat = id_from(row_text(rows, 0, "chat_id"));
    return true;
}

static bool submit(Db *db, void *data, GError **error)
{
    Completion *call = data;
    const Request *request = call->request;
    g_auto(Content) content = { 0 };
    if (!find_chat(call, error) || !read_content(call, last_message(call), &content, error))
        return false;

    g_clear_pointer(&call->watch, watch_abandon); /* of a try that deadlocked */
    call->watch = watch_open(request, call->chat.text);

    int64_t limit = json_get_int(request->input, "max_completion_tokens");
    const RunRequest run = {
        .owner_id = request->user.text,
        .chat_id = call->chat.text,
        .text = content.text->str,
        .attachment_ids = content.attachment_ids,
        .dedupe_key = call->dedupe_key,
        .max_output_tokens = limit > 0 ? limit : json_get_int(request->input, "max_tokens"),
    };
    return run_enqueue(db, &run, &call->ticket, error);
}

static bool start_listening(Completion *call, GError **error)
{
    Request *request = call->request;
    Cursor now = { .version = call->ticket.version };
    if (call->ticket.duplicate &&
        !backlog_now(request->db, request->user.text, call->chat.text, &now, error))
        return false;

    const Listener listener = {
        .stream = request_detach(request),
        .renderer = &answer_renderer,
        .data = answer_new(&call->ticket.run, request->input),
        .cursor = { .version = call->ticket.version, .draft = call->ticket.draft },
        .latest = now.version,
    };
    watch_start(g_steal_pointer(&call->watch), &listener);
    return true;
}

static json_t *complete(Request *request, GError **error)
{
    const char *name = request_text(request, "user");
    const char *header = request_param(request, "HTTP_IDEMPOTENCY_KEY");
    g_autofree char *key = *header ? text_from_bytes(header, strlen(header)) : NULL;

    Completion call = {
        .request = request,
        .messages = json_object_get(request->input, "messages"),
        .chat_name = text_is_blank(name) ? NULL : name,
        .dedupe_key = key,
    };
    bool started = check_supported(&call, error) &&
                   db_transact(request->db, submit, &call, error) && start_listening(&call, error);
    g_clear_pointer(&call.watch, watch_abandon);
    return started ? json_null() : NULL;
}

static json_t *list_models(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT DISTINCT ON (lower(a.name)) a.name AS id, 'model' AS object,"
                 " date_part('epoch', a.created_at)::bigint AS created, 'covey' AS owned_by"
                 " FROM agents a WHERE" USABLE_BY_CLAIM_TO_NAME,
                 DB_ARGS(request->user.text), error);
    if (!rows)
        return NULL;
    return json_pack("{s:s, s:o}", "object", "list", "data", rows_json(rows, PQntuples(rows)));
}

const Operation openai_operations[] = {
    { "POST", "/v1/chat/completions", "openai complete", ACCESS_MEMBER, complete,
      "Ask an agent, in OpenAI's format", .body = &completion_input, .output = &completion_output,
      .media_type = MEDIA_EVENTS, .format_error = answer_error, .audit = AUDIT_NEVER },
    { "GET", "/v1/models", "openai models", ACCESS_VIEWER, list_models,
      "List agents as OpenAI models", .output = &models_output, .format_error = answer_error },
    { 0 },
};
