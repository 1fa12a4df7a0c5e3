/* runs.c - Operations on runs. */
#include "common/api/page.h"
#include "common/api/sideline.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/chat/chats/records.h"
#include "services/chat/operations.h"

#define FROM_VISIBLE_RUN                                                                           \
    " FROM runs r JOIN chats c ON c.id = r.chat_id WHERE r.id = $2 AND may(c, $1, 'view')"

enum { OUTPUT_BYTES = 32 * 1024 };

static const Shape list_query = {
    .fields = FIELDS({ "status", FIELD_TEXT, .optional = true, .choices = "queued running waiting",
                       .about = "Only these." },
                     PAGE_FIELDS),
};

static const Shape step_shape = {
    .name = "RunStep",
    .columns = "kind name milliseconds usd error",
    .fields = FIELDS({ "kind", FIELD_TEXT, .choices = "reply summary tool approval",
                       .about = "A model call of either purpose, a tool, or a wait for a person." },
                     { "name", FIELD_TEXT, .about = "The model or the tool." },
                     { "started_at", FIELD_TIME, .about = "When it began." },
                     { "milliseconds", FIELD_INTEGER, .about = "How long it took." },
                     { "input_tokens", FIELD_INTEGER, .about = "Of a model call." },
                     { "output_tokens", FIELD_INTEGER, .about = "Of a model call." },
                     { "usd", FIELD_NUMBER, .about = "What it cost." },
                     { "error", FIELD_TEXT, .nullable = true, .about = "Why it failed." }),
};

static json_t *list_open_runs(Request *request, GError **error)
{
    return page_fetch(
        request,
        "SELECT " RUN_COLUMNS
        ", r.id AS _cursor FROM (SELECT * FROM runs WHERE finished_at IS NULL OFFSET 0) r"
        " WHERE r.owner_id = $3 AND r.status = coalesce($4, r.status) AND r.id > " SQL_AFTER_CURSOR
        " ORDER BY r.id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, request_text(request, "status")), error);
}

static json_t *get_run(Request *request, GError **error)
{
    return db_query_record(request->db, "SELECT " RUN_COLUMNS FROM_VISIBLE_RUN,
                           DB_ARGS(request->user.text, request->id.text), "run", error);
}

static json_t *show_timeline(Request *request, GError **error)
{
    json_auto_t *run = get_run(request, error);
    if (!run)
        return NULL;
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "SELECT purpose::text AS kind, model AS name, created_at - milliseconds * interval '1 ms' AS started_at,"
        "  milliseconds, input_tokens, output_tokens, nano_usd::float8 / 1e9 AS usd, error"
        "  FROM ledger LEFT JOIN call_failures USING (id) WHERE run_id = $3"
        " UNION ALL SELECT 'tool', tool, created_at - milliseconds * interval '1 ms', milliseconds, 0, 0, 0,"
        "  CASE WHEN is_error THEN left(text, 300) END FROM messages WHERE chat_id = $1 AND turn = $2 AND role = 'tool'"
        " UNION ALL SELECT 'approval', tool, created_at,"
        "  (date_part('epoch', coalesce(decided_at, now()) - created_at) * 1000)::bigint, 0, 0, 0,"
        "  CASE WHEN status NOT IN ('pending', 'allowed') THEN status::text END"
        "  FROM approvals WHERE chat_id = $1 AND turn = $2 ORDER BY started_at",
        DB_ARGS(json_get_text(run, "chat_id"), DB_INT(json_get_int(run, "turn")), request->id.text),
        error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

/* The end of what the command has written; "" if it has ended, or cannot be asked. */
static char *read_tail(SandboxReading reading)
{
    SandboxProgress size = { 0 };
    SandboxProgress tail = { 0 };
    char *text = NULL;
    if (sandbox_read(&reading, NULL, &size, NULL)) {
        reading.offset = size.total_bytes - MIN(size.total_bytes, OUTPUT_BYTES);
        reading.max_bytes = OUTPUT_BYTES;
        if (sandbox_read(&reading, NULL, &tail, NULL))
            text = text_from_bytes(tail.result.output->str, tail.result.output->len);
    }
    sandbox_result_clear(&size.result);
    sandbox_result_clear(&tail.result);
    return text ?: g_strdup("");
}

static json_t *show_output(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT folder_of(c) AS folder" FROM_VISIBLE_RUN,
                     DB_ARGS(request->user.text, request->id.text), "run", error);
    if (!rows || !sideline_begin(request, error))
        return NULL;

    const SandboxReading reading = { .folder.id = id_from(row_text(rows, 0, "folder")),
                                     .job = request->id };
    g_autofree char *text = read_tail(reading);
    return json_pack("{s:s}", "text", text);
}

static bool check_in_charge(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db, "SELECT $1::uuid IN (r.owner_id, c.owner_id) AS allowed" FROM_VISIBLE_RUN,
        DB_ARGS(request->user.text, request->id.text), "run", error);
    if (rows && !row_bool(rows, 0, "allowed"))
        return fail(error, APP_ERROR_FORBIDDEN, "That run is someone else's.");
    return rows != NULL;
}

static json_t *cancel_run(Request *request, GError **error)
{
    if (!check_in_charge(request, error) ||
        !run_cancel(request->db, request->user.text, request->id.text, error))
        return NULL;
    return get_run(request, error);
}

static json_t *retry_run(Request *request, GError **error)
{
    RunTicket ticket;
    if (!check_in_charge(request, error) ||
        !run_retry(request->db, request->user.text, request->id.text, &ticket, error))
        return NULL;
    return ticket_record(&ticket);
}

const Operation run_operations[] = {
    { "GET", "/api/runs", "runs list", ACCESS_VIEWER, list_open_runs,
      "List your runs that have not ended", .query = &list_query, .output = &run_shape,
      .list = true },
    { "GET", "/api/runs/{id}/timeline", "runs timeline", ACCESS_VIEWER, show_timeline,
      "List a run's model calls, tools and waits, with time and cost", .output = &step_shape,
      .list = true },
    { "GET", "/api/runs/{id}", "runs get", ACCESS_VIEWER, get_run, "Show how a run stands",
      .output = &run_shape },
    { "GET", "/api/runs/{id}/output", "runs output", ACCESS_VIEWER, show_output,
      "Show what a run's command has written so far",
      .output = SHAPE(
          { "text", FIELD_TEXT, .about = "Its last 32 KiB; empty if no command is running." }) },
    { "POST", "/api/runs/{id}/cancel", "runs cancel", ACCESS_MEMBER, cancel_run,
      "Stop a run, or take a message out of the queue", .output = &run_shape, .transaction = true },
    { "POST", "/api/runs/{id}/retry", "runs retry", ACCESS_MEMBER, retry_run,
      "Send a failed or cancelled run's message again", .output = &ticket_shape, .status = 202,
      .transaction = true },
    { 0 },
};
