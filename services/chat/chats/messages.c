/* messages.c - Sending a message, and reading a chat's transcript. */
#include "common/api/page.h"
#include "services/chat/chats/records.h"
#include "services/chat/live/backlog.h"
#include "services/chat/operations.h"

#define FROM_VISIBLE_MESSAGE                                                                       \
    " FROM messages m JOIN chats c ON c.id = m.chat_id WHERE m.id = $2 AND may(c, $1, 'view')"

static const Shape send_input = {
    .fields = FIELDS(
        { "text", FIELD_TEXT, .fallback = "\"\"", .about = "Up to 1 MiB." },
        { "attachment_ids", FIELD_ID, .list = true, .max_items = MAX_ATTACHMENTS, .optional = true,
          .about = "Files that you have uploaded." },
        { "queue", FIELD_TEXT, .choices = "followup collect steer", .fallback = "\"followup\"",
          .about =
              "In a busy chat: wait for a turn, join the last queued message if it came within "
              "1.5 s, or cancel your other runs." },
        { "autonomous", FIELD_BOOLEAN, .fallback = "false",
          .about = "For a program's background work, which the emergency stop can halt alone." },
        { "dedupe_key", FIELD_TEXT, .optional = true, .min = 1, .max = 300,
          .about =
              "Sending the same key to this chat again stores nothing, and answers as before." }),
};

static const Shape transcript_shape = {
    .name = "Transcript",
    .backward = true,
    .fields = FIELDS(
        { "items", FIELD_RECORD, .shape = &message_shape, .list = true, .about = "Oldest first." },
        { "next", FIELD_TEXT, .nullable = true,
          .about = "The cursor of the page before this one." },
        { "runs", FIELD_RECORD, .shape = &run_shape, .list = true,
          .about = "The runs of these messages that have not completed." },
        { "event_id", FIELD_TEXT, .about = "Where to start the chat's events to miss nothing." }),
};

static QueueMode queue_mode(const Request *request)
{
    if (json_has_text(request->input, "queue", "steer"))
        return QUEUE_STEER;
    return json_has_text(request->input, "queue", "collect") ? QUEUE_COLLECT : QUEUE_FOLLOWUP;
}

static json_t *send_message(Request *request, GError **error)
{
    const RunRequest run = {
        .owner_id = request->user.text,
        .chat_id = request->id.text,
        .text = request_text(request, "text"),
        .attachment_ids = json_object_get(request->input, "attachment_ids"),
        .queue = queue_mode(request),
        .obeys_commands = true,
        .autonomous = json_get_bool(request->input, "autonomous"),
        .compacts = json_has_text(request->input, "text", COMPACT_COMMAND),
        .dedupe_key = request_text(request, "dedupe_key"),
    };
    RunTicket ticket;
    return run_enqueue(request->db, &run, &ticket, error) ? ticket_record(&ticket) : NULL;
}

/* True of `messages m` that come before the cursor $1, and are no newer than the version $4: events
 * will bring those. */
#define IS_BEFORE_CURSOR                                                                           \
    "m.chat_id = $3 AND m.version <= $4 AND (m.turn, m.version) <"                                 \
    " (coalesce(split_part($1, '_', 1)::bigint, $4 + 1), coalesce(split_part($1, '_', 2)::bigint, 0))"

static json_t *fetch_page(Request *request, const Cursor *now, GError **error)
{
    return page_fetch_backwards(
        request,
        SELECT_MESSAGES(
            ", m.turn || '_' || m.version AS _cursor",
            IS_BEFORE_CURSOR
            /* Most chats hide nothing, and then no message's run is looked up. */
            " AND (NOT EXISTS (SELECT FROM runs WHERE chat_id = $3 AND (quiet OR retried))"
            " OR (SELECT retried OR quiet FROM runs WHERE chat_id = $3 AND turn = m.turn) IS NOT TRUE)",
            "m.turn DESC, m.version DESC", "$2"),
        DB_ARGS(PAGE_VALUES(request), request->id.text, DB_INT(now->version)), error);
}

/* Of the page that lies between the request's cursor and next. */
static json_t *fetch_unsettled_runs(Request *request, const Cursor *now, const char *next,
                                    GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT " RUN_COLUMNS " FROM runs r WHERE r.chat_id = $3"
        " AND r.turn BETWEEN coalesce(split_part($2, '_', 1)::bigint, 0)"
        "  AND coalesce(split_part($1, '_', 1)::bigint, $4)"
        " AND r.status <> 'completed' AND NOT r.retried AND NOT r.quiet"
        " AND (SELECT true FROM messages m WHERE m.turn = r.turn AND " IS_BEFORE_CURSOR " LIMIT 1)"
        " ORDER BY r.turn",
        DB_ARGS(request_text(request, "cursor"), next, request->id.text, DB_INT(now->version)),
        error);
    return rows ? rows_json(rows, PQntuples(rows)) : NULL;
}

static json_t *list_messages(Request *request, GError **error)
{
    Cursor now;
    if (!backlog_now(request->db, request->user.text, request->id.text, &now, error))
        return NULL;
    json_auto_t *page = fetch_page(request, &now, error);
    if (!page)
        return NULL;

    json_auto_t *runs = fetch_unsettled_runs(request, &now, json_get_text(page, "next"), error);
    if (!runs)
        return NULL;

    g_autofree char *event_id = cursor_format(&now);
    json_object_update_new(page, json_pack("{s:O, s:s}", "runs", runs, "event_id", event_id));
    return g_steal_pointer(&page);
}

static json_t *get_message(Request *request, GError **error)
{
    return db_query_record(request->db, "SELECT " MESSAGE_COLUMNS FROM_VISIBLE_MESSAGE,
                           DB_ARGS(request->user.text, request->id.text), "message", error);
}

static json_t *download_text(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT coalesce(whole_text, text) AS text" FROM_VISIBLE_MESSAGE,
                     DB_ARGS(request->user.text, request->id.text), "message", error);
    if (!rows)
        return NULL;
    const char *text = row_text(rows, 0, "text");
    request_answer(request, 200, MEDIA_TEXT "; charset=utf-8", text, strlen(text));
    return json_null();
}

const Operation message_operations[] = {
    { "POST", "/api/chats/{id}/messages", "messages send", ACCESS_MEMBER, send_message,
      "Send a message to a chat", .body = &send_input, .output = &ticket_shape, .status = 202,
      .audit = AUDIT_NEVER },
    { "GET", "/api/chats/{id}/messages", "messages list", ACCESS_VIEWER, list_messages,
      "Read a chat's latest messages", .query = &page_query, .output = &transcript_shape,
      .tool = true, .guarded = true },
    { "GET", "/api/messages/{id}", "messages get", ACCESS_VIEWER, get_message, "Show a message",
      .output = &message_shape },
    { "GET", "/api/messages/{id}/text", "messages text", ACCESS_VIEWER, download_text,
      "Download a message's whole text, even if the model saw it trimmed",
      .media_type = MEDIA_TEXT },
    { 0 },
};
