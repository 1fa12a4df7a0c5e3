#include "common/api/sideline.h"

#include "common/api/server.h"

enum { MAX_PER_PERSON = 300, MAX_IN_ALL = 3000 };

/* Room past both limits, as a percentage, for requests that end what others wait for. */
enum { RELIEF_PERCENT = 10 };

struct Sideline {
    Id person;
    Cancel cancel;
    GList link;
};

static GMutex lock;
static GQueue sidelines;
static bool stopping;

static bool check_room(const Id *person, int extra_percent, GError **error)
{
    int n_own = 0;
    for (const GList *link = sidelines.head; link; link = link->next)
        n_own += g_str_equal(((const Sideline *)link->data)->person.text, person->text);
    return (n_own < MAX_PER_PERSON * (100 + extra_percent) / 100 &&
            (int)sidelines.length < MAX_IN_ALL * (100 + extra_percent) / 100) ||
           fail(error, APP_ERROR_TOO_MANY,
                "Too many requests are waiting: a person may have %d, and the server %d.",
                MAX_PER_PERSON, MAX_IN_ALL);
}

static Cancel *begin(Request *request, int extra_percent, GError **error)
{
    if (request->sideline)
        return &request->sideline->cancel;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!check_room(&request->user, extra_percent, error) || !server_leave_post(error))
        return NULL;

    Sideline *sideline = request->sideline = g_new(Sideline, 1);
    *sideline = (Sideline){ request->user, .cancel.triggered = stopping, .link.data = sideline };
    g_queue_push_tail_link(&sidelines, &sideline->link);
    return &sideline->cancel;
}

Cancel *sideline_begin(Request *request, GError **error)
{
    return begin(request, 0, error);
}

Cancel *sideline_begin_relief(Request *request, GError **error)
{
    return begin(request, RELIEF_PERCENT, error);
}

void sideline_end(Request *request, GError **error)
{
    g_autofree Sideline *sideline = g_steal_pointer(&request->sideline);
    if (!sideline)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_unlink(&sidelines, &sideline->link);
    cancel_clear(&sideline->cancel);

    if (error_is(*error, APP_ERROR_CANCELLED)) {
        g_clear_error(error);
        fail(error, APP_ERROR_UNAVAILABLE, "The server is restarting. Try again in a moment.");
    }
}

void sideline_cancel_all(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    stopping = true;
    for (const GList *link = sidelines.head; link; link = link->next)
        cancel_trigger(&((Sideline *)link->data)->cancel);
}
