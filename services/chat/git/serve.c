#include "services/chat/git/serve.h"

#include "common/audit.h"
#include "common/log.h"
#include "services/chat/live/background.h"

/* More than the sandbox has room for, so that the queue which counts is its own, fair one. */
enum { MAX_THREADS = 256 };

typedef struct {
    const Operation *operation;
    GitPerform perform;
    Id project;
    Id person;
    json_t *input;
    char *address;
    LogTrace trace;
    Stream *stream;
    GString *response;
} Visit;

static bool only_reads(const Operation *operation)
{
    return g_str_equal(operation->method, "GET");
}

static void finish(void *data)
{
    g_autofree Visit *visit = data;
    stream_write(visit->stream, visit->response);
    stream_end(visit->stream);
    g_string_free(visit->response, true);
    json_decref(visit->input);
    g_free(visit->address);
}

static void respond(Visit *visit, int status, const char *media_type, const json_t *body)
{
    response_begin(visit->response, status, body ? media_type : NULL);
    g_string_append(visit->response, "\r\n");
    if (body)
        json_append(visit->response, body);
    background_return(finish, visit);
}

static bool audit(Db *db, const Visit *visit, GError **error)
{
    const AuditEntry entry = {
        .action = visit->operation->name,
        .user_id = visit->person.text,
        .subject_id = visit->project.text,
        .address = visit->address,
    };
    return only_reads(visit->operation) || audit_add(db, &entry, error);
}

static void attend(void *data, void *unused G_GNUC_UNUSED)
{
    Visit *visit = data;
    const Operation *operation = visit->operation;
    log_trace = visit->trace;
    g_autoptr(Db) db = db_new();
    const GitTask task = {
        .db = db,
        .folder.id = visit->project,
        .person = visit->person,
        .verb = strchr(operation->name, ' ') + 1,
        .arguments = visit->input,
    };
    g_autoptr(GError) error = NULL;
    json_auto_t *output = visit->perform(&task, &error);
    if (output && audit(db, visit, &error)) {
        respond(visit, operation_status(operation), "application/json",
                operation->output ? output : NULL);
    } else {
        json_auto_t *problem = response_problem(error);
        respond(visit, error_status(error), "application/problem+json", problem);
    }
}

static GThreadPool *pool(void)
{
    static GThreadPool *threads;
    if (g_once_init_enter(&threads))
        g_once_init_leave(&threads, g_thread_pool_new(attend, NULL, MAX_THREADS, false, NULL));
    return threads;
}

static bool check_right(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db,
                     "SELECT may(p, $2, 'participate') AS takes_part FROM projects p"
                     " WHERE id = $1 AND may(p, $2, 'view')",
                     DB_ARGS(request->id.text, request->user.text), "project", error);
    return rows && (only_reads(request->operation) || row_bool(rows, 0, "takes_part") ||
                    fail(error, APP_ERROR_FORBIDDEN, "You may only view this project."));
}

json_t *git_serve(Request *request, GitPerform perform, GError **error)
{
    if (!check_right(request, error))
        return NULL;
    Visit *visit = g_new(Visit, 1);
    *visit = (Visit){
        .operation = request->operation,
        .perform = perform,
        .project = request->id,
        .person = request->user,
        .input = json_deep_copy(request->input),
        .address = g_strdup(request_param(request, "REMOTE_ADDR")),
        .trace = log_trace,
        .response = g_string_new(NULL),
    };
    request->audited = true; /* once it has succeeded */
    visit->stream = request_detach(request);
    g_thread_pool_push(pool(), visit, NULL);
    return json_null();
}
