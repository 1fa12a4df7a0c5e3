#include "services/chat/terminals/aside.h"

#include "common/api/auth.h"
#include "common/audit.h"
#include "common/log.h"
#include "services/chat/live/background.h"

enum { MAX_PER_PERSON = 300, MAX_IN_ALL = 3000 };

typedef struct {
    Id person;
    char *credential;
    json_t *subject;
    json_t *input;
    AsideWork work;
    bool has_output;
    LogTrace trace;
    Cancel cancel;
    Stream *stream;
    GString *response;
} Aside;

static GMutex lock;
static GCond emptied;
static GQueue asides;
static bool draining;

static bool has_room(const Id *person, GError **error)
{
    int n_own = 0;
    for (const GList *link = asides.head; link; link = link->next)
        n_own += g_str_equal(((const Aside *)link->data)->person.text, person->text);
    return (n_own < MAX_PER_PERSON && asides.length < MAX_IN_ALL) ||
           fail(error, APP_ERROR_TOO_MANY,
                "Too many requests are waiting on terminals: a person may have %d, and the "
                "server %d.",
                MAX_PER_PERSON, MAX_IN_ALL);
}

static void finish(void *data)
{
    g_autofree Aside *aside = data;
    stream_write(aside->stream, aside->response);
    stream_end(aside->stream);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_remove(&asides, aside);
    g_cond_signal(&emptied);
    g_free(aside->credential);
    json_decref(aside->subject);
    json_decref(aside->input);
    cancel_clear(&aside->cancel);
    g_string_free(aside->response, true);
}

static void respond(Aside *aside, int status, const char *media_type, const json_t *value)
{
    g_autofree char *body = value ? json_format(value) : g_strdup("");
    response_begin(aside->response, status, media_type);
    if (value)
        g_string_append_printf(aside->response, "Content-Length: %zu\r\n", strlen(body));
    g_string_append(g_string_append(aside->response, "\r\n"), body);
    background_return(finish, aside);
}

static void refuse(Aside *aside, GError *error)
{
    g_autoptr(GError) restarting = NULL;
    if (error_is(error, APP_ERROR_CANCELLED))
        fail(&restarting, APP_ERROR_UNAVAILABLE,
             "The server is restarting. Try again in a moment.");
    if (error_status(error) == 500 && !restarting)
        g_warning("a request about a terminal failed: %s", error->message);
    json_auto_t *problem = response_problem(restarting ?: error);
    respond(aside, error_status(restarting ?: error), "application/problem+json", problem);
}

/* The work on a list of records reads them again by itself. */
static bool is_still_allowed(const Aside *aside, const TerminalUser *user, GError **error)
{
    json_auto_t *asked = json_pack("{s:b}", aside->credential, true);
    json_auto_t *valid = auth_recheck(user->db, asked, error);
    if (!valid)
        return false;
    if (!json_get_bool(valid, aside->credential))
        return fail(error, APP_ERROR_UNAUTHENTICATED, "That token or login has ended.");
    const char *id = json_get_text(aside->subject, "id");
    json_auto_t *record = id ? terminals_find(user, id, error) : NULL;
    return !id || record;
}

static void *attend(void *data)
{
    Aside *aside = data;
    log_trace = aside->trace;
    g_autoptr(GError) error = NULL;
    Db *db = db_new();
    const TerminalUser user = { db, aside->person.text, &aside->cancel };
    json_auto_t *output = aside->work(&user, aside->subject, aside->input, &error);
    bool succeeded = output && (!aside->has_output || is_still_allowed(aside, &user, &error));
    db_free(db);

    if (!succeeded)
        refuse(aside, error);
    else if (aside->has_output)
        respond(aside, 200, "application/json", output);
    else
        respond(aside, 204, NULL, NULL);
    return NULL;
}

json_t *aside_serve(Request *request, json_t *subject, AsideWork work, GError **error)
{
    /* The entry needs the request's parameters, which go with its connection. */
    if (!audit_success(request, json_null(), error))
        return NULL;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!has_room(&request->user, error))
        return NULL;

    Aside *aside = g_new(Aside, 1);
    *aside = (Aside){
        .person = request->user,
        .credential = g_strdup(request->credential),
        .subject = json_incref(subject),
        .input = json_incref(request->input),
        .work = work,
        .has_output = request->operation->output != NULL,
        .trace = log_trace,
        .cancel.triggered = draining,
        .stream = request_detach(request),
        .response = g_string_new(NULL),
    };
    g_queue_push_tail(&asides, aside);

    g_autoptr(GThread) thread = g_thread_try_new("terminal", attend, aside, NULL);
    g_autoptr(GError) shortage = NULL;
    if (!thread) {
        fail(&shortage, APP_ERROR_TOO_MANY, "The server has no thread to spare. Try again later.");
        refuse(aside, shortage);
    }
    return json_null();
}

void aside_drain(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    draining = true;
    for (const GList *link = asides.head; link; link = link->next)
        cancel_trigger(&((Aside *)link->data)->cancel);
    while (asides.length > 0)
        g_cond_wait(&emptied, &lock);
}
