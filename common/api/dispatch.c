#include "common/api/dispatch.h"

#include "common/api/allowance.h"
#include "common/api/auth.h"
#include "common/api/query.h"
#include "common/api/router.h"
#include "common/api/sideline.h"
#include "common/api/upload.h"
#include "common/api/validate.h"
#include "common/audit.h"
#include "common/log.h"
#include "common/spare_disk.h"

/* Parsing takes far more memory than the text, and a stranger sends little but a password. */
enum { MAX_PUBLIC_JSON_BYTES = 64 * 1024 };

enum { LARGE_BODY_BYTES = 100 * 1000 };

typedef struct {
    Request *request;
    json_t *output;
} Call;

static void request_clear(Request *request)
{
    db_free(request->db);
    g_free(request->credential);
    g_free(request->scopes);
    json_decref(request->input);
    g_clear_pointer(&request->upload, g_bytes_unref);
    g_string_free(request->headers, true);
    g_string_free(request->unsent, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool add_input(Request *request, const json_t *schema, json_t *fields, GError **error)
{
    if (!fields || !validate(schema, fields, error))
        return false;
    json_object_update(request->input, fields);
    return true;
}

static bool read_query(Request *request, const Route *route, GError **error)
{
    if (!route->query_schema)
        return true;
    json_auto_t *fields =
        query_parse(request_param(request, "QUERY_STRING"), route->query_schema, error);
    return add_input(request, route->query_schema, fields, error);
}

static bool read_body(Request *request, const Route *route, GError **error)
{
    if (request->upload) /* to check a signature */
        return true;
    if (route->operation->upload) {
        request->upload = upload_read(request, error);
        return request->upload != NULL;
    }
    const bool is_public = route->operation->access == ACCESS_PUBLIC;
    g_autoptr(GBytes) body =
        request_read_body(request, is_public ? MAX_PUBLIC_JSON_BYTES : MAX_JSON_BYTES, error);
    if (!body || !route->body_schema)
        return body != NULL;

    size_t length = 0;
    const char *bytes = g_bytes_get_data(body, &length);
    json_auto_t *fields = length > 0 ? json_parse(bytes, length, error) : json_object();
    return add_input(request, route->body_schema, fields, error);
}

/* Short requests go on, so that people can still talk and make room. A sandbox minds its own disk.
 */
static bool check_disk(const Request *request, GError **error)
{
    const size_t length = g_ascii_strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
    return length < LARGE_BODY_BYTES || !*request->user.text || spare_disk_check(error);
}

static bool call_handler(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    Call *call = data;
    Request *request = call->request;
    json_decref(call->output); /* of a try that deadlocked */
    request->audited = false;
    call->output = request->operation->handle(request, error);
    return call->output && audit_success(request, call->output, error);
}

static void answer_json(Request *request, int status, const char *media_type, const json_t *value)
{
    g_autoptr(GString) body = g_string_sized_new(1024);
    json_append(body, value);
    request_answer(request, status, media_type, body->str, body->len);
}

static bool perform(Request *request, const Route *route, GError **error)
{
    const Operation *operation = request->operation = route->operation;
    if (operation->keyed && id_is_key(request->id.text)) {
        request->key = request->id;
        request->id = (Id){ 0 };
    }
    if (!auth_check(request, operation->access, error))
        return false;
    if (request->by_agent)
        log_set_run(request->run.text);
    else if (operation->access == ACCESS_SIGNED)
        log_set_run(request_param(request, "HTTP_COVEY_RUN"));
    if (request->by_agent && !operation->tool)
        return fail(error, APP_ERROR_FORBIDDEN, "Only a person may do this.");
    if (!read_query(request, route, error) || !read_body(request, route, error) ||
        !check_disk(request, error) || !allowance_check(request, error))
        return false;

    Call call = { request, NULL };
    bool succeeded = operation->transaction ? db_transact(request->db, call_handler, &call, error)
                                            : call_handler(request->db, &call, error);
    json_auto_t *output = call.output;
    if (!succeeded || request->answered)
        return succeeded;

    if (operation->output)
        answer_json(request, operation_status(operation), "application/json", output);
    else
        request_answer(request, operation_status(operation), NULL, NULL, 0);
    return true;
}

static void answer_error(Request *request, const Route *route, const GError *error)
{
    int status = error_status(error);
    g_log(NULL, status == 500 ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_DEBUG, "%s failed with %d: %s",
          route ? route->operation->name : "routing", status, error->message);

    if (status == 401)
        request_add_header(request, "WWW-Authenticate", "Bearer");
    ErrorFormat format = router_error_format(request_param(request, "DOCUMENT_URI"));
    if (format) {
        json_auto_t *body = format(error, &status);
        answer_json(request, status, "application/json", body);
    } else {
        json_auto_t *problem = response_problem(error);
        answer_json(request, status, "application/problem+json", problem);
    }
}

/* Reads that went well are most of the traffic, and of no interest unless a run made them. */
static void record(const Request *request, const Route *route, bool reads, int64_t microseconds)
{
    int status = request->status ?: 200;
    if (route)
        metrics_count_request(route->tally, status, microseconds);

    bool is_routine = reads && status < 400 && !*log_trace.run_id;
    GLogLevelFlags level = is_routine ? G_LOG_LEVEL_DEBUG : G_LOG_LEVEL_INFO;
    if (log_is_on(level))
        log_event(level, "request",
                  json_pack("{s:s*, s:i, s:I, s:s*}", "operation",
                            route ? route->operation->name : NULL, "status", status, "ms",
                            (json_int_t)(microseconds / G_TIME_SPAN_MILLISECOND), "user_id",
                            *request->user.text ? request->user.text : NULL));
}

/* nginx asks this before it stores a large body. No caller's own request has such a path. */
static bool asks_who_calls(const Request *request)
{
    return g_str_equal(request_param(request, "DOCUMENT_URI"), "/caller");
}

/* What the caller may do is left to the request itself, which can say why not. */
static bool vouch(Request *request, GError **error)
{
    static const Operation anything = { .path = "/caller", .name = "caller", .any_scope = true };
    request->operation = &anything;
    if (!auth_check(request, ACCESS_VIEWER, error))
        return false;
    request_answer(request, 204, NULL, NULL, 0);
    return true;
}

void dispatch(FCGX_Request *fcgi)
{
    g_auto(Request) request = {
        .db = db_new(),
        .input = json_object(),
        .fcgi = fcgi,
        .headers = g_string_new(NULL),
        .unsent = g_string_sized_new(1000),
    };
    const int64_t began = g_get_monotonic_time();
    const bool reads = g_str_equal(request_param(&request, "REQUEST_METHOD"), "GET");
    log_set_request(request_param(&request, "REQUEST_ID"));

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) allowed = g_string_new(NULL);
    const bool is_inquiry = asks_who_calls(&request);
    const Route *route = is_inquiry ? NULL
                                    : router_find(request_param(&request, "REQUEST_METHOD"),
                                                  request_param(&request, "DOCUMENT_URI"),
                                                  &request.id, allowed, &error);
    if (error_is(error, APP_ERROR_NO_METHOD))
        request_add_header(&request, "Allow", allowed->str);
    bool succeeded =
        is_inquiry ? vouch(&request, &error) : route && perform(&request, route, &error);
    sideline_end(&request, &error);
    if (!succeeded) {
        audit_refusal(&request, error);
        if (!request.answered)
            answer_error(&request, route, error);
    }
    record(&request, route, reads, g_get_monotonic_time() - began);
    request_finish(&request);
    log_trace = (LogTrace){ 0 };
}
