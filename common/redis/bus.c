/* A copy shows that it is ready by subscribing to a channel named for its service. Redis counts
 * subscribers and forgets one as soon as it dies, so readiness needs no heartbeat. */
#include "common/redis/bus.h"

#include "common/redis/redis.h"

#include <glib-unix.h>

typedef struct {
    const char *kind;
    BusHandler handle;
} Listener;

static struct {
    const char *service; /* NULL once withdrawn */
    GSList *listeners;
    redisContext *redis;
} bus;

static void connect_bus(void);

void bus_publish(const char *kind, const char *owner_id, const char *subject_id, const json_t *body)
{
    g_autoptr(GString) news = g_string_sized_new(1024);
    g_string_append_printf(news, "%s %s ", owner_id, subject_id);
    if (body)
        json_append(news, body);
    redis_send("PUBLISH %s:news:%s %b", redis_prefix(), kind, news->str, news->len);
}

bool bus_ask(const char *kind, const char *subject_id, int64_t *n_hearers, GError **error)
{
    g_autofree char *news = g_strdup_printf(" %s ", subject_id);
    g_autoptr(redisContext) redis = redis_connect(REDIS_TIMEOUT_MS, error);
    g_autoptr(redisReply) reply =
        redis ? redis_call(redis, error, "PUBLISH %s:news:%s %s", redis_prefix(), kind, news)
              : NULL;
    *n_hearers = reply ? reply->integer : 0;
    return reply != NULL;
}

void bus_listen(const char *kind, BusHandler handler)
{
    g_assert(!bus.service);
    bus.listeners =
        g_slist_append(bus.listeners, g_memdup2(&(Listener){ kind, handler }, sizeof(Listener)));
}

static void deliver(const BusNews *news)
{
    for (const GSList *at = bus.listeners; at; at = at->next) {
        const Listener *listener = at->data;
        if (g_str_equal(listener->kind, news->kind))
            listener->handle(news);
    }
}

static void deliver_text(const char *channel, char *text)
{
    BusNews news = { .kind = strrchr(channel, ':') + 1 };
    news.owner_id = strsep(&text, " ");
    news.subject_id = strsep(&text, " ");
    news.body = text;
    if (news.body)
        deliver(&news);
}

/* Of the replies that a subscriber gets, only news ends in text. */
static bool deliver_replies(void)
{
    for (;;) {
        g_autoptr(redisReply) reply = NULL;
        if (redisGetReplyFromReader(bus.redis, (void **)&reply) != REDIS_OK)
            return false;
        if (!reply)
            return true;
        if (reply->elements == 3 && reply->element[2]->type == REDIS_REPLY_STRING)
            deliver_text(reply->element[1]->str, reply->element[2]->str);
    }
}

static gboolean read_bus(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                         void *data G_GNUC_UNUSED)
{
    if (redisBufferRead(bus.redis) == REDIS_OK && deliver_replies())
        return G_SOURCE_CONTINUE;

    g_warning("lost the connection to Redis: %s", bus.redis->errstr);
    g_clear_pointer(&bus.redis, redisFree);
    connect_bus();
    return G_SOURCE_REMOVE;
}

/* Sends a command whose reply read_bus() will skip, along with any failure. */
static void set_presence(const char *command)
{
    int done = 0;
    redisAppendCommand(bus.redis, "%s %s:ready:%s", command, redis_prefix(), bus.service);
    redisBufferWrite(bus.redis, &done);
}

static gboolean adopt(void *redis)
{
    bus.redis = redis;
    if (bus.service)
        set_presence("SUBSCRIBE");
    g_unix_fd_add(bus.redis->fd, G_IO_IN, read_bus, NULL);
    deliver(&(BusNews){ BUS_CONNECTED, "", "", "" });
    return G_SOURCE_REMOVE;
}

/* Each kind has a channel, so that a service is not woken by news that it has no use for. One
 * command subscribes to all, and read_bus() skips the confirmations after the first. */
static redisContext *subscribe(GError **error)
{
    g_autoptr(GString) command = g_string_new("SUBSCRIBE");
    for (const GSList *at = bus.listeners; at; at = at->next)
        g_string_append_printf(command, " %s:news:%s", redis_prefix(),
                               ((const Listener *)at->data)->kind);

    g_autoptr(redisContext) redis = redis_connect(REDIS_TIMEOUT_MS, error);
    g_autoptr(redisReply) reply = redis ? redis_call(redis, error, command->str, NULL) : NULL;
    return reply ? g_steal_pointer(&redis) : NULL;
}

static void *run_connector(void *data G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    redisContext *redis = subscribe(&error);
    if (!redis)
        g_warning("waiting for %s", error->message);
    for (; !redis; redis = subscribe(NULL))
        g_usleep(REDIS_RETRY_MS * G_TIME_SPAN_MILLISECOND);
    g_idle_add_full(G_PRIORITY_DEFAULT, adopt, redis, NULL);
    return NULL;
}

/* On a thread, since a Redis that hangs would otherwise stall every stream. */
static void connect_bus(void)
{
    g_thread_unref(g_thread_new("bus", run_connector, NULL));
}

void bus_start(const char *service)
{
    bus.service = service;
    connect_bus();
}

void bus_withdraw(void)
{
    if (bus.redis)
        set_presence("UNSUBSCRIBE");
    bus.service = NULL;
}

bool bus_count_ready(const char *const *services, size_t n_services, int64_t *copies)
{
    g_autoptr(redisContext) redis = redis_connect(REDIS_TIMEOUT_MS, NULL);
    if (!redis)
        return false;

    for (size_t i = 0; i < n_services; i++) {
        g_autoptr(redisReply) reply =
            redis_call(redis, NULL, "PUBSUB NUMSUB %s:ready:%s", redis_prefix(), services[i]);
        if (!reply)
            return false;
        copies[i] = reply->element[1]->integer;
    }
    return true;
}
