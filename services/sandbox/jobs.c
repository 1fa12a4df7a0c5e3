#include "services/sandbox/jobs.h"

#include "common/error.h"
#include "common/settings.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

enum {
    STOP_PATIENCE_MS = 10 * 1000,
    CALLER_CHECK_MS = 100,
    SHARES = 8, /* a folder, or a person, may have this part of the room */
    ENDED_PER_FOLDER = 16,
    ENDED_IN_ALL = 128,
};

static GMutex lock;
static GCond changed;
static GQueue jobs; /* oldest first */
static bool draining;

static bool same_folder(const Folder *a, const Folder *b)
{
    return g_str_equal(a->id.text, b->id.text) && g_str_equal(a->store.text, b->store.text);
}

/* A folder holds its trees. */
static bool is_within(const Folder *part, const Folder *whole)
{
    return same_folder(part, whole) &&
           (!*whole->tree.text || g_str_equal(part->tree.text, whole->tree.text));
}

/* With no folder, counts those of all. */
static int count(const Folder *folder, JobKind kind, unsigned state)
{
    int n = 0;
    for (const GList *link = jobs.head; link; link = link->next) {
        const Job *job = link->data;
        n += job->kind == kind && job->state == state &&
             (!folder || is_within(&job->folder, folder));
    }
    return n;
}

static int room_in_all(JobKind kind)
{
    if (kind == JOB_SERVER)
        return settings.sandbox_servers;
    if (kind == JOB_TERMINAL)
        return settings.terminals;
    return kind == JOB_BACKGROUND ? settings.sandbox_background : settings.sandbox_commands;
}

int jobs_room_in_share(JobKind kind)
{
    return MAX(1, room_in_all(kind) / SHARES);
}

static bool uses_same_share(const Job *job, const Job *other)
{
    return other->state == JOB_RUNNING && other->kind == job->kind &&
           (same_folder(&job->folder, &other->folder) ||
            (*job->person.text && g_str_equal(job->person.text, other->person.text)));
}

static bool is_busy(const Folder *folder)
{
    for (JobKind kind = JOB_FOREGROUND; kind <= JOB_REMOVAL; kind++)
        if (count(folder, kind, JOB_RUNNING) > 0)
            return true;
    return false;
}

static bool is_being_removed(const Folder *folder)
{
    for (const GList *link = jobs.head; link; link = link->next) {
        const Job *job = link->data;
        if (job->kind == JOB_REMOVAL && is_within(folder, &job->folder))
            return true;
    }
    return false;
}

static bool has_room(const Job *job)
{
    if (job->kind == JOB_REMOVAL)
        return !is_busy(&job->folder);

    int used = 0;
    for (const GList *link = jobs.head; link; link = link->next)
        used += uses_same_share(job, link->data);
    return used < jobs_room_in_share(job->kind) &&
           count(NULL, job->kind, JOB_RUNNING) < room_in_all(job->kind);
}

/* Names the background commands that the caller could stop, in case it has lost their ids. */
static bool refuse_for_room(const Job *job, GError **error)
{
    if (job->kind == JOB_TERMINAL)
        return fail(error, APP_ERROR_TOO_MANY,
                    "Too many terminals are open: a person or a project may have %d, and the "
                    "server %d. Close one.",
                    jobs_room_in_share(job->kind), room_in_all(job->kind));
    if (job->kind == JOB_SERVER)
        return fail(
            error, APP_ERROR_TOO_MANY,
            "Too many coding agents, MCP servers and language servers are at work: a person "
            "or a project may have %d, and the server %d. Try again later.",
            jobs_room_in_share(job->kind), room_in_all(job->kind));

    g_autoptr(GString) ids = g_string_new(NULL);
    for (const GList *link = jobs.head; link && job->kind == JOB_BACKGROUND; link = link->next) {
        const Job *other = link->data;
        if (uses_same_share(job, other) && same_folder(&job->folder, &other->folder))
            g_string_append_printf(ids, " %s", other->id.text);
    }
    return fail(error, APP_ERROR_TOO_MANY,
                "Too many %scommands are running: a person or a folder may have %d, and the server "
                "%d. Try again later%s%s",
                job->kind == JOB_BACKGROUND ? "background " : "", jobs_room_in_share(job->kind),
                room_in_all(job->kind), ids->len > 0 ? ", or stop one of these:" : ".", ids->str);
}

/* Returns false once there is no point in waiting longer. */
static bool wait_for_change(int64_t deadline, int caller_fd)
{
    g_cond_wait_until(&changed, &lock, MIN(deadline, time_after_ms(CALLER_CHECK_MS)));
    struct pollfd caller = { .fd = caller_fd, .events = POLLRDHUP };
    return g_get_monotonic_time() < deadline && poll(&caller, 1, 0) == 0;
}

static void stop(Job *job)
{
    job->stopped = true;
    if (job->state == JOB_RUNNING)
        eventfd_write(job->stop_fd, 1);
}

static void stop_commands(const Folder *folder)
{
    for (const GList *link = jobs.head; link; link = link->next) {
        Job *job = link->data;
        if (job->kind != JOB_REMOVAL && (!folder || is_within(&job->folder, folder)))
            stop(job);
    }
    g_cond_broadcast(&changed);
}

static void forget(Job *job)
{
    g_queue_remove(&jobs, job);
    outcome_clear(&job->outcome);
    g_free(job);
}

static void forget_ended_beyond(const Folder *folder, int kept)
{
    int excess = count(folder, JOB_BACKGROUND, JOB_ENDED) - kept;
    for (const GList *link = jobs.head; link && excess > 0;) {
        Job *job = link->data;
        link = link->next;
        if (job->state == JOB_ENDED && (!folder || is_within(&job->folder, folder))) {
            forget(job);
            excess--;
        }
    }
}

static bool take_room(Job *job, int caller_fd, GError **error)
{
    int64_t deadline = time_after_ms(SANDBOX_QUEUE_MS);
    const bool may_wait = job->kind != JOB_BACKGROUND && job->kind != JOB_TERMINAL;
    bool waits = may_wait;
    while (waits && !job->stopped && !has_room(job))
        waits = wait_for_change(deadline, caller_fd);

    if (job->stopped)
        return fail(error, APP_ERROR_UNAVAILABLE,
                    "The command did not run: the sandbox is stopping, or its folder was deleted.");
    if (!has_room(job) || (may_wait && !waits))
        return refuse_for_room(job, error);

    job->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (job->stop_fd < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "The command did not run: %s.",
                    g_strerror(errno));
    job->state = JOB_RUNNING;
    return true;
}

Job *job_admit(const Folder *folder, const Id *person, JobKind kind, int caller_fd, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (kind == JOB_REMOVAL)
        stop_commands(folder);

    Job *job = g_new(Job, 1);
    *job = (Job){ .id = id_new(),
                  .folder = *folder,
                  .kind = kind,
                  .stopped = draining || (kind != JOB_REMOVAL && is_being_removed(folder)) };
    if (person)
        job->person = *person;
    outcome_init(&job->outcome);
    g_queue_push_tail(&jobs, job);
    if (take_room(job, caller_fd, error))
        return job;
    forget(job);
    return NULL;
}

void job_end(Job *job)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    const Folder folder = job->folder;
    const JobKind kind = job->kind;
    close(job->stop_fd);
    job->state = JOB_ENDED;

    if (kind != JOB_BACKGROUND)
        forget(job);
    forget_ended_beyond(&folder, kind == JOB_REMOVAL ? 0 : ENDED_PER_FOLDER);
    forget_ended_beyond(NULL, ENDED_IN_ALL);
    g_cond_broadcast(&changed);
}

void job_set_origin(Job *job, const char *origin)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_strlcpy(job->origin, origin, sizeof job->origin);
}

void jobs_stop_from(const Folder *folder, const char *origin_id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = jobs.head; link; link = link->next) {
        Job *job = link->data;
        if (same_folder(&job->folder, folder) &&
            (strstr(job->origin, origin_id) || g_str_equal(job->folder.tree.text, origin_id)))
            stop(job);
    }
}

static Job *find(const SandboxReading *reading)
{
    for (const GList *link = jobs.head; link; link = link->next) {
        Job *job = link->data;
        bool is_named =
            g_str_equal(job->id.text, reading->job.text) ||
            (job->kind == JOB_FOREGROUND && g_str_has_suffix(job->origin, reading->job.text));
        if (is_named && same_folder(&job->folder, &reading->folder))
            return job;
    }
    return NULL;
}

static SandboxProgress read_progress(Job *job, size_t offset, size_t max_bytes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&job->outcome.lock);
    const SandboxResult *result = &job->outcome.result;
    size_t total = result->output->len;
    size_t start = MIN(offset, total);
    return (SandboxProgress){
        .result.output =
            g_string_new_len(result->output->str + start, (gssize)MIN(max_bytes, total - start)),
        .result.errors = g_string_new(NULL),
        .result.exit_code = result->exit_code,
        .result.limit_hit = g_strdup(result->limit_hit),
        .running = job->state != JOB_ENDED,
        .total_bytes = total,
    };
}

bool jobs_read(const SandboxReading *reading, int caller_fd, SandboxProgress *progress,
               GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    int64_t deadline = time_after_ms(reading->stop ? STOP_PATIENCE_MS : reading->wait_ms);
    Job *job = find(reading);
    if (job && reading->stop)
        stop(job);

    /* A job may be forgotten during any wait. */
    for (bool waits = deadline > g_get_monotonic_time(); waits && job && job->state != JOB_ENDED;
         job = find(reading))
        waits = wait_for_change(deadline, caller_fd);
    if (!job)
        return fail(error, APP_ERROR_NOT_FOUND,
                    "That background command is gone: the id is wrong, it ended long ago, or the "
                    "sandbox has restarted. Start it again if you still need it.");
    *progress = read_progress(job, reading->offset, reading->max_bytes);
    return true;
}

void jobs_drain(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    int64_t deadline = time_after_ms(settings.drain_ms);
    while (count(NULL, JOB_FOREGROUND, JOB_RUNNING) + count(NULL, JOB_FILES, JOB_RUNNING) > 0 &&
           wait_for_change(deadline, -1))
        continue;

    draining = true;
    stop_commands(NULL);
    while (is_busy(NULL))
        g_cond_wait(&changed, &lock);
}
