#include "services/sandbox/relay/line.h"

#include "common/cancel.h"

#include <poll.h>
#include <sys/eventfd.h>

enum {
    TAKE_PATIENCE_MS = 10 * 60 * 1000,
    PARKED_PATIENCE_MS = 10 * 60 * 1000, /* when the vendors' clients give up by themselves */
    CLOSED_PATIENCE_MS = 1000,           /* a new run's prompt may overtake its first take */
};

struct Line {
    Id folder;
    Id relay;
    Descriptor arrived; /* readable while a call may be waiting */

    /* Under the lock. */
    int n_references;
    GQueue waiting; /* of Waiter */
    Id run;         /* the last to take; empty if there has been none, or it has closed the line */
    Id closed_by;   /* a lease */
};

/* Lives on its connection's thread. */
typedef struct {
    RelayCall *call;
    Id run;           /* the line's, when it came */
    Descriptor woken; /* readable once it is out of the queue */
    bool is_taken;
} Waiter;

static GMutex lock;
static GQueue lines;

static bool is_same(const Id *a, const Id *b)
{
    return g_str_equal(a->text, b->text);
}

Line *line_find(const Folder *folder, const Id *relay)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = lines.head; link; link = link->next) {
        Line *line = link->data;
        if (is_same(&line->relay, relay) && is_same(&line->folder, &folder->id)) {
            line->n_references++;
            return line;
        }
    }
    int arrived = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (arrived < 0)
        return NULL;
    Line *line = g_new(Line, 1);
    *line = (Line){ folder->id, *relay, arrived, .n_references = 1 };
    g_queue_push_tail(&lines, line);
    return line;
}

void line_unref(Line *line)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (--line->n_references > 0)
        return;
    g_queue_remove(&lines, line);
    close(line->arrived);
    g_free(line);
}

/* The program's side */

/* Returns how long it may wait. */
static int join_queue(Line *line, Waiter *waiter)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    waiter->run = line->run;
    g_queue_push_tail(&line->waiting, waiter);
    eventfd_write(line->arrived, 1);
    return *line->run.text ? PARKED_PATIENCE_MS : CLOSED_PATIENCE_MS;
}

static bool await_worker(Line *line, RelayCall *call)
{
    g_auto(Descriptor) woken = eventfd(0, EFD_CLOEXEC);
    if (woken < 0)
        return false;
    Waiter waiter = { call, .woken = woken };
    struct pollfd fds[] = { { woken, .events = POLLIN }, { call->fd, .events = POLLRDHUP } };
    poll(fds, G_N_ELEMENTS(fds), join_queue(line, &waiter));

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_remove(&line->waiting, &waiter);
    return waiter.is_taken;
}

static void serve(const ProxyClient *client, void *line)
{
    g_autoptr(RelayCall) call = relay_call_new(client->fd);
    if (call && relay_call_read_head(call) && !await_worker(line, call))
        relay_call_end(call, 503,
                       "No run of Covey's is following this program, so it can call "
                       "no model now.");
}

static void release(void *line)
{
    line_unref(line);
}

Proxy *line_listen(int listener, const Folder *folder, const Id *relay)
{
    Line *line = line_find(folder, relay);
    if (!line)
        close(listener);
    return line ? proxy_open(listener, &(ProxyService){ serve, line, release }) : NULL;
}

/* The worker's side */

/* False if there is reason to wait. A take may arrive after its own worker's close. */
static bool try_take(Line *line, const Id *run, const Id *lease, RelayCall **call)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (is_same(&line->closed_by, lease))
        return true;
    line->run = *run;
    for (Waiter *waiter = NULL; (waiter = g_queue_pop_head(&line->waiting));) {
        waiter->is_taken = !*waiter->run.text || is_same(&waiter->run, run);
        eventfd_write(waiter->woken, 1);
        if (waiter->is_taken) {
            *call = relay_call_ref(waiter->call);
            return true;
        }
    }
    eventfd_read(line->arrived, &(eventfd_t){ 0 });
    return false;
}

RelayCall *line_take(Line *line, const Id *run, const Id *lease, int caller_fd)
{
    const int64_t deadline = time_after_ms(TAKE_PATIENCE_MS);
    struct pollfd fds[] = { { caller_fd, .events = POLLRDHUP },
                            { line->arrived, .events = POLLIN } };
    RelayCall *call = NULL;
    while (!try_take(line, run, lease, &call))
        if (poll(fds, G_N_ELEMENTS(fds), (int)MAX(time_left_ms(deadline), 0)) <= 0 ||
            fds[0].revents)
            break;
    return call;
}

void line_close(Line *line, const Id *lease)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    line->closed_by = *lease;
    line->run = (Id){ 0 };
    for (const Waiter *waiter = NULL; (waiter = g_queue_pop_head(&line->waiting));)
        eventfd_write(waiter->woken, 1);
}
