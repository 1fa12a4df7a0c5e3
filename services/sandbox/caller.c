#include "services/sandbox/caller.h"

#include "common/api/validate.h"
#include "common/log.h"
#include "common/sandbox/parcel.h"
#include "services/sandbox/folders.h"
#include "services/sandbox/thread.h"

typedef struct {
    Caller caller;
    Serve serve;
    LogTrace trace;
} Visit;

typedef struct {
    Stream *stream;
    GString *head;
    GString *body;
    bool is_last;
} Answer;

static gboolean send_answer(void *data)
{
    g_autofree Answer *answer = data;
    g_autoptr(GString) head = answer->head;
    g_autoptr(GString) body = answer->body;
    stream_write(answer->stream, head);
    stream_write(answer->stream, body);
    if (answer->is_last)
        stream_end(answer->stream);
    return G_SOURCE_REMOVE;
}

static void respond(Caller *caller, int status, const char *media_type, GString *body)
{
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){ g_steal_pointer(&caller->stream), g_string_new(NULL), body, true };
    if (!caller->has_head) {
        response_begin(answer->head, status, media_type);
        g_string_append_printf(answer->head, "Content-Length: %zu\r\n\r\n", body->len);
    }
    caller->fd = -1;
    g_idle_add_full(G_PRIORITY_DEFAULT, send_answer, answer, NULL);
}

void caller_tell(Caller *caller, GString *line)
{
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){ caller->stream, g_string_new(NULL), line, false };
    if (!caller->has_head) {
        response_begin(answer->head, 200, PARCEL_TYPE);
        g_string_append(answer->head, "X-Accel-Buffering: no\r\n\r\n");
    }
    caller->has_head = true;
    g_idle_add_full(G_PRIORITY_DEFAULT, send_answer, answer, NULL);
}

void caller_answer(Caller *caller, GString *parcel)
{
    respond(caller, 200, PARCEL_TYPE, parcel);
}

/* error is why it has had no answer, or NULL. */
static void end_visit(Visit *visit, const GError *error)
{
    if (error) {
        json_auto_t *problem = response_problem(error);
        respond(&visit->caller, error_status(error), "application/problem+json",
                parcel_new(problem));
    }
    json_decref(visit->caller.label);
    g_clear_pointer(&visit->caller.payload, g_bytes_unref);
    g_free(visit);
}

static void *attend(void *data)
{
    Visit *visit = data;
    g_autoptr(GError) error = NULL;
    log_trace = visit->trace;
    visit->serve(&visit->caller, &error);
    end_visit(visit, error);
    return NULL;
}

static void turn_away(Visit *visit)
{
    g_autoptr(GError) error = NULL;
    fail(&error, APP_ERROR_TOO_MANY, "The server has no thread to spare. Try again later.");
    end_visit(visit, error);
}

bool caller_find_store(const Request *request, Id *store, GError **error)
{
    return folder_find_store(request_param(request, "HTTP_COVEY_STORE"), store, error);
}

static void list_mounts(Caller *caller)
{
    const json_t *list = json_object_get(caller->label, "mounts");
    caller->n_mounts = MIN(json_array_size(list), G_N_ELEMENTS(caller->mounts));
    for (size_t i = 0; i < caller->n_mounts; i++) {
        const json_t *mount = json_array_get(list, i);
        caller->mounts[i] =
            (SandboxMount){ json_get_text(mount, "digest"), json_get_text(mount, "path") };
    }
}

json_t *caller_serve(Request *request, const Shape *label_shape, Serve serve, GError **error)
{
    Folder folder = { .id = request->id };
    if (!caller_find_store(request, &folder.store, error))
        return NULL;

    json_auto_t *label = NULL;
    g_autoptr(GBytes) payload = NULL;
    if (label_shape) {
        json_auto_t *schema = shape_schema(label_shape, NULL);
        label = parcel_open(request->upload, &payload, error);
        if (!label || !parcel_take_tree(label, &folder, error) || !validate(schema, label, error))
            return NULL;
    }

    Visit *visit = g_new(Visit, 1);
    *visit = (Visit){
        .caller.folder = folder,
        .caller.label = json_incref(label),
        .caller.payload = g_steal_pointer(&payload),
        .caller.fd = request->fcgi->ipcFd,
        .serve = serve,
        .trace = log_trace,
    };
    list_mounts(&visit->caller);
    visit->caller.stream = request_detach(request);
    if (!thread_start("caller", attend, visit))
        turn_away(visit);
    return json_null();
}
