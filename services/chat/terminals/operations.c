/* operations.c - Terminals for people, and for outside agents over /mcp. */
#include "services/chat/operations.h"

#include "common/api/auth.h"
#include "common/api/page.h"
#include "common/api/sideline.h"
#include "common/audit.h"
#include "services/chat/terminals/records.h"

enum { RUN_OUTPUT_BYTES = 64 * 1024 };

#define STATUS_FIELD                                                                               \
    "status", FIELD_TEXT, .choices = "running exited", .about = "Whether its program still runs."
#define COMMAND_FIELD "command", FIELD_TEXT, .max = TERMINAL_MAX_CHARS
#define NETWORK_FIELD                                                                              \
    "network", FIELD_BOOLEAN, .fallback = "false", .about = "It can reach public addresses."
#define COLUMNS_FIELD                                                                              \
    "columns", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE, .about = "Its width."
#define ROWS_FIELD "rows", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE, .about = "Its height."
#define WAIT_FIELD "wait_seconds", FIELD_INTEGER, .max = TERMINAL_MAX_WAIT_SECONDS
#define RESULT_FIELD                                                                               \
    "result", FIELD_RECORD, .shape = &result_shape, .nullable = true,                              \
                            .about = "How the work that it was last given ended; null until then."

#define LOG_FIELDS                                                                                 \
    { "text", FIELD_TEXT, .about = "What was printed." },                                          \
        { "offset", FIELD_INTEGER, .about = "Where that begins, in bytes of raw output." },        \
        { "next_offset", FIELD_INTEGER, .about = "Where to go on from." },                         \
        { "dropped_bytes", FIELD_INTEGER, .about = "How much before offset is missing." },         \
        { "total_bytes", FIELD_INTEGER, .about = "How much it has printed in all." },              \
        { STATUS_FIELD }, { COLUMNS_FIELD },                                                       \
    {                                                                                              \
        ROWS_FIELD                                                                                 \
    }

static const Shape result_shape = {
    .fields = FIELDS(
        { "by", FIELD_TEXT, .choices = "exit command done marker lost",
          .about = "What showed that the work had ended." },
        { "exit_code", FIELD_INTEGER, .nullable = true, .about = "Null for a marker, or if lost." },
        { "message", FIELD_TEXT, .nullable = true, .about = "From covey-done, or why it ended." },
        { "offset", FIELD_INTEGER, .about = "Where the work's output begins in the log." },
        { "end_offset", FIELD_INTEGER, .about = "Where it ends." }),
};

static const Shape terminal_shape = {
    .name = "Terminal",
    .columns = "id name status exit_code created_at",
    .whole = true,
    .fields = FIELDS(
        ID_FIELD, { "project_id", FIELD_ID, .about = "The project in whose folder it runs." },
        OWNER_FIELD,
        { "chat_id", FIELD_ID, .nullable = true, .about = "The chat whose agent opened it." },
        { "access", FIELD_TEXT, .choices = "participate view", .about = "Whether you may type." },
        { "name", FIELD_TEXT, .about = "What people call it." },
        { COMMAND_FIELD, .nullable = true, .about = "Null for a shell." }, { NETWORK_FIELD },
        { STATUS_FIELD },
        { "exit_code", FIELD_INTEGER, .nullable = true,
          .about = "128 + N after signal N. Null while it runs, and if it was lost." },
        { "reason", FIELD_TEXT, .nullable = true, .about = "Why it ended, unless it just exited." },
        { RESULT_FIELD }, CREATED_FIELD),
};

static const Shape log_shape = { .name = "TerminalLog", .fields = FIELDS(LOG_FIELDS) };
static const Shape run_shape = { .name = "TerminalRun",
                                 .fields = FIELDS(LOG_FIELDS, { RESULT_FIELD }) };

static const Shape terminal_input = {
    .fields =
        FIELDS({ "project_id", FIELD_ID, .about = "The project in whose folder it is to run." },
               { COMMAND_FIELD, .optional = true,
                 .about = "For bash to run. Without one, it is a shell." },
               { TERMINAL_NAME_FIELD }, { NETWORK_FIELD }, { TERMINAL_MARKER_FIELD },
               { COLUMNS_FIELD, .optional = true }, { ROWS_FIELD, .optional = true }),
};

static const Shape list_query = {
    .fields = FIELDS({ "project_id", FIELD_ID, .optional = true, .about = "Only this project's." },
                     { STATUS_FIELD, .optional = true }, PAGE_FIELDS),
};

static const Shape log_query = {
    .fields = FIELDS(
        { "offset", FIELD_INTEGER, .fallback = "0", .about = "The last read's next_offset." },
        { "format", FIELD_TEXT, .choices = TERMINAL_FORMATS, .fallback = "\"text\"",
          .about = "Clean text, raw, or raw without what sets titles and fills clipboards." },
        { "max_bytes", FIELD_INTEGER, .fallback = "262144", .min = 1, .max = TERMINAL_LOG_BYTES,
          .about = "The most to read." },
        { "tail", FIELD_BOOLEAN, .fallback = "false",
          .about = "If there is more than that, read the newest." },
        { WAIT_FIELD, .fallback = "0",
          .about = "If there is nothing new, wait this long for it." }),
};

static TerminalUser user_of(const Request *request)
{
    return (TerminalUser){ request->db, request->user.text, NULL };
}

static int64_t wait_ms_of(const json_t *input)
{
    return json_get_int(input, "wait_seconds") * 1000;
}

/* The work, which may wait. Its subject is a record, or a list of them. */

typedef json_t *(*Work)(const TerminalUser *user, const json_t *subject, const json_t *input,
                        GError **error);

static json_t *read_again(const TerminalUser *user, const json_t *record,
                          const json_t *input G_GNUC_UNUSED, GError **error)
{
    const char *id = json_get_text(record, "id");
    json_auto_t *ids = json_pack("[s]", id);
    bool is_final = json_has_text(record, "status", "exited");
    return is_final || terminals_await(user, ids, 0, 0, error) ? terminals_find(user, id, error)
                                                               : NULL;
}

static json_t *read_log(const TerminalUser *user, const json_t *record, const json_t *input,
                        GError **error)
{
    json_auto_t *fields = json_copy((json_t *)input);
    json_object_del(fields, "wait_seconds");
    json_object_set_new(fields, "wait_ms", json_integer(wait_ms_of(input)));
    return terminals_read(user, record, fields, error);
}

static json_t *type_keys(const TerminalUser *user, const json_t *record, const json_t *input,
                         GError **error)
{
    return terminals_ask(user, record, "type", input, error);
}

static json_t *resize(const TerminalUser *user, const json_t *record, const json_t *input,
                      GError **error)
{
    return terminals_ask(user, record, "resize", input, error);
}

static json_t *send_text(const TerminalUser *user, const json_t *record, const json_t *input,
                         GError **error)
{
    json_auto_t *state = terminals_ask(user, record, "send", input, error);
    return state ? terminals_find(user, json_get_text(record, "id"), error) : NULL;
}

static json_t *run_command(const TerminalUser *user, const json_t *record, const json_t *input,
                           GError **error)
{
    return terminals_run(user, record, json_get_text(input, "command"), wait_ms_of(input),
                         RUN_OUTPUT_BYTES, error);
}

static json_t *close_one(const TerminalUser *user, const json_t *record,
                         const json_t *input G_GNUC_UNUSED, GError **error)
{
    return terminals_close(user, record, "Closed on request.", error)
               ? terminals_find(user, json_get_text(record, "id"), error)
               : NULL;
}

static json_t *delete_one(const TerminalUser *user, const json_t *record,
                          const json_t *input G_GNUC_UNUSED, GError **error)
{
    return terminals_delete(user, record, error) ? json_null() : NULL;
}

static json_t *await_results(const TerminalUser *user, const json_t *records, const json_t *input,
                             GError **error)
{
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_array_append(ids, json_object_get(json_array_get(records, i), "id"));
    size_t all = json_array_size(ids);
    size_t wanted = MIN((size_t)json_get_int(input, "count") ?: all, all);
    json_t *items = terminals_await(user, ids, wanted, wait_ms_of(input), error)
                        ? terminals_find_all(user, ids, error)
                        : NULL;
    return items ? page_whole(items) : NULL;
}

/* Handlers */

/* A run's token would get round its agent's policies, which only the tools of its own apply. */
static bool check_not_a_run(const Request *request, GError **error)
{
    return !request->by_agent || fail(error, APP_ERROR_FORBIDDEN, "Use the terminal_ tools.");
}

/* The work on a list of records reads them again by itself. */
static bool is_still_allowed(const Request *request, const json_t *subject, GError **error)
{
    json_auto_t *asked = json_pack("{s:b}", request->credential, true);
    json_auto_t *valid = auth_recheck(request->db, asked, error);
    if (!valid)
        return false;
    if (!json_get_bool(valid, request->credential))
        return fail(error, APP_ERROR_UNAUTHENTICATED, "That token or login has ended.");
    const TerminalUser user = user_of(request);
    const char *id = json_get_text(subject, "id");
    json_auto_t *record = id ? terminals_find(&user, id, error) : NULL;
    return !id || record;
}

/* It is audited first, since a request that fails may yet have typed. */
static json_t *carry_out(Request *request, const json_t *subject, Work work, GError **error)
{
    bool ends_waits = work == close_one || work == delete_one;
    Cancel *cancel = (ends_waits ? sideline_begin_relief : sideline_begin)(request, error);
    const TerminalUser user = { request->db, request->user.text, cancel };
    json_auto_t *output = user.cancel && audit_success(request, json_null(), error)
                              ? work(&user, subject, request->input, error)
                              : NULL;
    return output && (!request->operation->output || is_still_allowed(request, subject, error))
               ? g_steal_pointer(&output)
               : NULL;
}

static json_t *serve(Request *request, Work work, GError **error)
{
    const TerminalUser user = user_of(request);
    json_auto_t *record =
        check_not_a_run(request, error) ? terminals_find(&user, request->id.text, error) : NULL;
    bool only_reads = g_str_equal(request->operation->method, "GET");
    if (!record || (!only_reads && !terminals_check_use(record, error)))
        return NULL;
    return carry_out(request, record, work, error);
}

#define HANDLER(work)                                                                              \
    static json_t *handle_##work(Request *request, GError **error)                                 \
    {                                                                                              \
        return serve(request, work, error);                                                        \
    }

HANDLER(read_again)
HANDLER(read_log)
HANDLER(type_keys)
HANDLER(resize)
HANDLER(send_text)
HANDLER(run_command)
HANDLER(close_one)
HANDLER(delete_one)

static json_t *wait_for_terminals(Request *request, GError **error)
{
    const TerminalUser user = user_of(request);
    const json_t *ids = json_object_get(request->input, "ids");
    json_auto_t *records =
        check_not_a_run(request, error) ? terminals_find_all(&user, ids, error) : NULL;
    return records ? carry_out(request, records, await_results, error) : NULL;
}

static json_t *create_terminal(Request *request, GError **error)
{
    const TerminalUser user = user_of(request);
    const NewTerminal wanted = {
        .project_id = request_text(request, "project_id"),
        .name = request_text(request, "name"),
        .command = request_text(request, "command"),
        .marker = request_text(request, "marker"),
        .network = json_get_bool(request->input, "network"),
        .columns = (int)json_get_int(request->input, "columns"),
        .rows = (int)json_get_int(request->input, "rows"),
    };
    return check_not_a_run(request, error) && sideline_begin(request, error)
               ? terminals_open(&user, &wanted, error)
               : NULL;
}

static json_t *list_terminals(Request *request, GError **error)
{
    const TerminalUser user = user_of(request);
    const char *project_id = request_text(request, "project_id");
    if (!check_not_a_run(request, error) || !sideline_begin(request, error) ||
        !terminals_refresh(&user, project_id, error))
        return NULL;
    return page_fetch(
        request,
        SELECT_TERMINALS " WHERE me.id = $3 AND p.id = coalesce($4, p.id)"
                         " AND t.status = coalesce($5, t.status) AND t.id > " SQL_AFTER_CURSOR
                         " ORDER BY t.id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), user.person, project_id, request_text(request, "status")),
        error);
}

const Operation terminal_operations[] = {
    { "POST", "/api/terminals", "terminals create", ACCESS_MEMBER, create_terminal,
      "Open a terminal in a project: a shell, or one command", .body = &terminal_input,
      .output = &terminal_shape, .status = 201, .tool = true },
    { "GET", "/api/terminals", "terminals list", ACCESS_VIEWER, list_terminals,
      "List the terminals of your projects", .query = &list_query, .output = &terminal_shape,
      .list = true, .tool = true },
    { "GET", "/api/terminals/{id}", "terminals get", ACCESS_VIEWER, handle_read_again,
      "Show a terminal", .output = &terminal_shape, .tool = true },
    { "GET", "/api/terminals/{id}/log", "terminals log", ACCESS_VIEWER, handle_read_log,
      "Read what a terminal has printed, from an offset", .query = &log_query, .output = &log_shape,
      .tool = true },
    { "POST", "/api/terminals/{id}/send", "terminals send", ACCESS_MEMBER, handle_send_text,
      "Paste text into a terminal, and press Enter", .body = SHAPE(TERMINAL_SENDING_FIELDS),
      .output = &terminal_shape, .tool = true },
    { "POST", "/api/terminals/{id}/run", "terminals run", ACCESS_MEMBER, handle_run_command,
      "Run a command in a terminal's shell, and get its output and exit code",
      .body = SHAPE({ COMMAND_FIELD, .min = 1, .about = "For its bash." },
                    { WAIT_FIELD, .fallback = "30",
                      .about = "After this long it goes on, and the result is null." }),
      .output = &run_shape, .tool = true },
    { "POST", "/api/terminals/wait", "terminals wait", ACCESS_MEMBER, wait_for_terminals,
      "Wait for all, the first or some terminals to finish their work",
      .body = SHAPE({ TERMINAL_IDS_FIELD }, { TERMINAL_COUNT_FIELD },
                    { WAIT_FIELD, .fallback = "30", .about = "The longest to wait." }),
      .output = &terminal_shape, .list = true, .tool = true, .audit = AUDIT_NEVER },
    { "POST", "/api/terminals/{id}/keys", "terminals type", ACCESS_MEMBER, handle_type_keys,
      "Press keys in a terminal",
      .body = SHAPE({ "keys", FIELD_TEXT, .max = TERMINAL_MAX_CHARS,
                      .about = "Passed on exactly: \\r is Enter, and \\u0003 is Ctrl-C." }),
      .tool = true, .audit = AUDIT_NEVER },
    { "POST", "/api/terminals/{id}/size", "terminals resize", ACCESS_MEMBER, handle_resize,
      "Change a terminal's size", .body = SHAPE({ COLUMNS_FIELD }, { ROWS_FIELD }),
      .audit = AUDIT_NEVER },
    { "POST", "/api/terminals/{id}/close", "terminals close", ACCESS_MEMBER, handle_close_one,
      "End all that runs in a terminal, and keep its log", .output = &terminal_shape,
      .tool = true },
    { "DELETE", "/api/terminals/{id}", "terminals delete", ACCESS_MEMBER, handle_delete_one,
      "Close a terminal, and take it off the list", .status = 204 },
    { 0 },
};
