#include "common/redis/queue.h"

#include "common/db/rows.h"
#include "common/lanes.h"
#include "common/redis/bus.h"
#include "common/redis/redis.h"
#include "common/settings.h"
#include "common/threads.h"

#include <sys/socket.h>

#define REVOKED "revoked"

enum { MAX_LENGTH = 10000, BLOCK_MS = 5000, RENEWALS_PER_LEASE = 4 };

/* A full copy leaves new work to the others for a moment. Then it reads on, because the next in
 * turn may be far down the stream. */
enum { BATCH = 32, FULL_BATCH = 512, FULL_PAUSE_MS = 50 };

/* A lane may have this many jobs for each place that is still free: three quarters if alone. */
enum { LANE_SHARE = 3 };

/* A copy keeps its own work until this part of its places is taken. Beyond that, work is announced,
 * so that copies which take no requests get their share. */
enum { KEPT_PART = 16 };

struct QueueServer {
    const Queue *queue;
    void (*work)(Job *job);
    int capacity;
    GThreadPool *threads;

    GMutex lock;
    GCond job_ended;
    GHashTable *jobs;       /* lease -> Job, of those that have begun */
    GHashTable *loads;      /* lane -> how many of those it has */
    Lanes backlog;          /* of Job */
    GHashTable *in_backlog; /* their ids, since the sweep announces them again */
    bool draining;
    redisContext *reading; /* the connection that waits for work, while it does */
};

static GSList *servers;

void queue_announce(const Queue *queue, const char *id, const char *lane)
{
    redis_send("XADD %s:queue:%s MAXLEN ~ %d * %s %s", redis_prefix(), queue->name, MAX_LENGTH,
               lane, id);
}

void queue_revoke(const char *id)
{
    bus_publish(REVOKED, "", id, NULL);
}

void job_hold(Job *job)
{
    g_atomic_int_set(&job->held, true);
}

static Job *job_new(QueueServer *server, Id id, Id lane)
{
    Job *job = g_new(Job, 1);
    *job = (Job){ .id = id, .lane = lane, .lease = id_new(), .server = server };
    return job;
}

static void job_free(void *data)
{
    Job *job = data;
    cancel_clear(&job->cancel);
    g_free(job->claim);
    g_free(job);
}

/* Call the next six with the lock held. */

static int free_places(const QueueServer *server)
{
    return server->capacity - (int)g_hash_table_size(server->jobs);
}

static int load_of(const QueueServer *server, const char *lane)
{
    const int *load = g_hash_table_lookup(server->loads, lane);
    return load ? *load : 0;
}

static void add_load(QueueServer *server, const char *lane, int change)
{
    int load = load_of(server, lane) + change;
    if (load > 0)
        g_hash_table_insert(server->loads, g_strdup(lane), g_memdup2(&load, sizeof load));
    else
        g_hash_table_remove(server->loads, lane);
}

static bool is_within_share(const char *lane, void *server)
{
    return load_of(server, lane) < LANE_SHARE * free_places(server);
}

static void give_place(QueueServer *server, Job *job)
{
    add_load(server, job->lane.text, 1);
    g_hash_table_insert(server->jobs, job->lease.text, job);
}

/* Once draining, it gives them all back instead. */
static void start_jobs(QueueServer *server)
{
    Job *job = NULL;
    while ((job = lanes_pop(&server->backlog, server->draining ? NULL : is_within_share, server))) {
        g_hash_table_remove(server->in_backlog, job->id.text);
        if (server->draining) {
            queue_announce(server->queue, job->id.text, job->lane.text);
            job_free(job);
        } else {
            give_place(server, job);
            threads_push(server->threads, job);
        }
    }
}

void job_drop(Job *job)
{
    QueueServer *server = job->server;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    add_load(server, job->lane.text, -1);
    g_hash_table_remove(server->jobs, job->lease.text);
    start_jobs(server);
    g_cond_broadcast(&server->job_ended);
}

static void run_job(void *job, void *server)
{
    ((QueueServer *)server)->work(job);
    job_drop(job);
}

/* With so few jobs every lane is within its share, so this passes nobody in the backlog. */
static Job *reserve(QueueServer *server, const Id *id, const Id *lane)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    bool is_busy = (int)g_hash_table_size(server->jobs) * KEPT_PART >= server->capacity;
    if (server->draining || is_busy)
        return NULL;
    Job *job = job_new(server, *id, *lane);
    give_place(server, job);
    return job;
}

Job *queue_reserve(const Queue *queue, const Id *id, const Id *lane)
{
    for (const GSList *at = servers; at; at = at->next)
        if (((QueueServer *)at->data)->queue == queue)
            return reserve(at->data, id, lane);
    return NULL;
}

void job_begin(Job *job, void *claim)
{
    job->claim = claim;
    threads_push(job->server->threads, job);
}

static void add_job(QueueServer *server, const char *lane, const char *id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    if (g_hash_table_contains(server->in_backlog, id))
        return;

    Job *job = job_new(server, id_from(id), id_from(lane));
    g_hash_table_add(server->in_backlog, job->id.text);
    lanes_push(&server->backlog, job->lane.text, job);
    start_jobs(server);
}

/* Cancels the jobs for one id, or all if it is NULL. Call with the lock held. */
static void cancel_jobs(QueueServer *server, const char *id)
{
    GHashTableIter jobs;
    Job *job = NULL;
    g_hash_table_iter_init(&jobs, server->jobs);
    while (g_hash_table_iter_next(&jobs, NULL, (void **)&job))
        if (!id || g_str_equal(job->id.text, id))
            cancel_trigger(&job->cancel);
}

static void on_revoked(const BusNews *news)
{
    for (const GSList *at = servers; at; at = at->next) {
        QueueServer *server = at->data;
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
        cancel_jobs(server, news->subject_id);
    }
}

/* Taking work */

/* Says how many announcements to read next; 0 once draining. */
static int wait_for_room(QueueServer *server)
{
    int64_t until = time_after_ms(FULL_PAUSE_MS);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    while (!server->draining && free_places(server) == 0)
        if (!g_cond_wait_until(&server->job_ended, &server->lock, until))
            return FULL_BATCH;
    return server->draining ? 0 : BATCH;
}

/* Returns false, and notes nothing, once draining. */
static bool set_reading(QueueServer *server, redisContext *redis)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    server->reading = server->draining ? NULL : redis;
    return !server->draining;
}

/* Redis need not track who took what (NOACK): the lease does. */
static bool take_jobs(QueueServer *server, redisContext *redis, int room)
{
    if (!set_reading(server, redis))
        return false;
    g_autoptr(redisReply) reply = redis_call(
        redis, NULL, "XREADGROUP GROUP workers any COUNT %d BLOCK %d NOACK STREAMS %s:queue:%s >",
        room, BLOCK_MS, redis_prefix(), server->queue->name);
    set_reading(server, NULL);
    if (!reply || reply->elements == 0)
        return reply != NULL;

    /* [[stream, [[entry id, [lane, id]], ...]]] */
    const redisReply *entries = reply->element[0]->element[1];
    for (size_t i = 0; i < entries->elements; i++) {
        redisReply **pair = entries->element[i]->element[1]->element;
        add_job(server, pair[0]->str, pair[1]->str);
    }
    return true;
}

static redisContext *join_group(const Queue *queue)
{
    redisContext *redis = redis_connect(BLOCK_MS + REDIS_TIMEOUT_MS, NULL);
    /* This fails if the group exists; any other trouble shows in the first read. */
    if (redis)
        freeReplyObject(redis_call(redis, NULL, "XGROUP CREATE %s:queue:%s workers 0 MKSTREAM",
                                   redis_prefix(), queue->name));
    return redis;
}

static void *run_reader(void *data)
{
    QueueServer *server = data;
    g_autoptr(redisContext) redis = NULL;

    for (int room = wait_for_room(server); room > 0; room = wait_for_room(server)) {
        if (!redis)
            redis = join_group(server->queue);
        if (!redis || !take_jobs(server, redis, room)) {
            g_clear_pointer(&redis, redisFree);
            g_usleep(REDIS_RETRY_MS * G_TIME_SPAN_MILLISECOND);
        }
    }
    return NULL;
}

/* Keeping leases */

/* As a PostgreSQL array, or NULL if there are none. Caller frees. */
static char *held_leases(QueueServer *server)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

    GHashTableIter jobs;
    Job *job = NULL;
    g_hash_table_iter_init(&jobs, server->jobs);
    while (g_hash_table_iter_next(&jobs, NULL, (void **)&job))
        if (g_atomic_int_get(&job->held))
            g_string_append_printf(list, ",%s", job->lease.text);
    return list->len > 0 ? g_strdup_printf("{%s}", list->str + 1) : NULL;
}

static void renew_leases(QueueServer *server, Db *db)
{
    g_autofree char *leases = held_leases(server);
    if (!leases)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) lost =
        db_query(db, server->queue->renew_sql, DB_ARGS(leases, DB_INT(settings.lease_ms)), &error);
    if (!lost) {
        g_warning("cannot renew leases: %s", error->message);
        return;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    for (int row = 0; row < PQntuples(lost); row++) {
        Job *job = g_hash_table_lookup(server->jobs, row_text(lost, row, "lease"));
        if (job)
            cancel_trigger(&job->cancel);
    }
}

static void *run_renewer(void *server)
{
    g_autoptr(Db) db = db_new_urgent();
    for (;;) {
        g_usleep((gulong)settings.lease_ms * G_TIME_SPAN_MILLISECOND / RENEWALS_PER_LEASE);
        renew_leases(server, db);
    }
    return NULL;
}

QueueServer *queue_serve(const Queue *queue, void (*work)(Job *job), int capacity)
{
    QueueServer *server = g_new0(QueueServer, 1);
    server->queue = queue;
    server->work = work;
    server->capacity = capacity;
    server->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, job_free);
    server->loads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    server->in_backlog = g_hash_table_new(g_str_hash, g_str_equal);
    server->threads = g_thread_pool_new(run_job, server, -1, false, NULL);

    if (!servers)
        bus_listen(REVOKED, on_revoked);
    servers = g_slist_prepend(servers, server);

    g_thread_unref(g_thread_new("queue", run_reader, server));
    g_thread_unref(g_thread_new("leases", run_renewer, server));
    return server;
}

/* Call with the lock held. */
static void wait_for_jobs(QueueServer *server, int64_t until)
{
    while (g_hash_table_size(server->jobs) > 0 &&
           g_cond_wait_until(&server->job_ended, &server->lock, until))
        continue;
}

void queue_drain(QueueServer *server, int64_t milliseconds)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);
    server->draining = true;
    start_jobs(server);
    /* Otherwise Redis would hand this copy the very work that it is about to give back. */
    if (server->reading)
        shutdown(server->reading->fd, SHUT_WR);
    wait_for_jobs(server, time_after_ms(milliseconds));
    cancel_jobs(server, NULL);
    /* Past this, their leases have lapsed and the sweep has them anyway. */
    wait_for_jobs(server, time_after_ms(settings.lease_ms));
}
