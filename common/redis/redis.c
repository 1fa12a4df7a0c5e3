#include "common/redis/redis.h"

#include "common/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/un.h>

enum { DEFAULT_PORT = 6379, MAX_BATCH = 512, MAX_UNSENT = 50000 };

static GUri *server;
static char *prefix;
static GAsyncQueue *unsent; /* of GBytes; an empty one stops the sender */
static GThread *sender;

const char *redis_prefix(void)
{
    return prefix;
}

static bool is_unix(void)
{
    return g_str_equal(g_uri_get_scheme(server), "unix");
}

redisReply *redis_call(redisContext *redis, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(redisReply) reply = redisvCommand(redis, format, args);
    va_end(args);

    if (!reply && redis->err == REDIS_ERR_IO && errno == EAGAIN) /* how hiredis times out */
        return fail_null(error, APP_ERROR_UNAVAILABLE, "Redis: no answer in time");
    if (!reply || reply->type == REDIS_REPLY_ERROR)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "Redis: %s",
                         reply ? reply->str : redis->errstr);
    return g_steal_pointer(&reply);
}

static bool log_in(redisContext *redis, GError **error)
{
    const char *user = g_uri_get_user(server);
    const char *password = g_uri_get_password(server);
    if (!password)
        return true;

    g_autoptr(redisReply) reply = user && *user
                                      ? redis_call(redis, error, "AUTH %s %s", user, password)
                                      : redis_call(redis, error, "AUTH %s", password);
    return reply != NULL;
}

static bool select_database(redisContext *redis, GError **error)
{
    const char *path = g_uri_get_path(server);
    if (is_unix() || strlen(path) <= 1)
        return true;

    g_autoptr(redisReply) reply = redis_call(redis, error, "SELECT %s", path + 1);
    return reply != NULL;
}

static struct timeval timeval_from_ms(long milliseconds)
{
    return (struct timeval){ milliseconds / 1000, milliseconds % 1000 * 1000 };
}

/* hiredis uses write(), so a Redis that has hung up would otherwise end the program. */
static void block_broken_pipe(void)
{
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
}

redisContext *redis_connect(int timeout_ms, GError **error)
{
    block_broken_pipe();
    struct timeval to_connect = timeval_from_ms(REDIS_TIMEOUT_MS);
    int port = g_uri_get_port(server) > 0 ? g_uri_get_port(server) : DEFAULT_PORT;
    g_autoptr(redisContext) redis =
        is_unix() ? redisConnectUnixWithTimeout(g_uri_get_path(server), to_connect)
                  : redisConnectWithTimeout(g_uri_get_host(server), port, to_connect);
    if (!redis || redis->err)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "Redis: %s",
                         redis ? redis->errstr : "out of memory");

    fcntl(redis->fd, F_SETFD, FD_CLOEXEC);
    redisSetTimeout(redis, timeval_from_ms(timeout_ms));
    if (!is_unix())
        redisEnableKeepAlive(redis);
    if (!log_in(redis, error) || !select_database(redis, error))
        return NULL;
    return g_steal_pointer(&redis);
}

static bool send_batch(redisContext *redis, const GPtrArray *commands)
{
    for (size_t i = 0; i < commands->len; i++) {
        size_t size = 0;
        const char *bytes = g_bytes_get_data(commands->pdata[i], &size);
        redisAppendFormattedCommand(redis, bytes, size);
    }
    for (size_t i = 0; i < commands->len; i++) {
        g_autoptr(redisReply) reply = NULL;
        if (redisGetReply(redis, (void **)&reply) != REDIS_OK)
            return false;
        if (reply->type == REDIS_REPLY_ERROR)
            g_warning("Redis refused a command: %s", reply->str);
    }
    return true;
}

/* Waits for a command, and takes those behind it. Returns false once told to stop. */
static bool take_batch(GPtrArray *commands)
{
    for (GBytes *next = g_async_queue_pop(unsent); next; next = g_async_queue_try_pop(unsent)) {
        if (g_bytes_get_size(next) == 0) {
            g_bytes_unref(next);
            return false;
        }
        g_ptr_array_add(commands, next);
        if (commands->len == MAX_BATCH)
            break;
    }
    return true;
}

static void *run_sender(void *data G_GNUC_UNUSED)
{
    g_autoptr(redisContext) redis = NULL;
    for (bool more = true; more;) {
        g_autoptr(GPtrArray) commands =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        more = take_batch(commands);
        if (commands->len == 0 || (redis && send_batch(redis, commands)))
            continue;

        /* Redis may have restarted since the last batch. News that arrives twice is harmless. */
        g_clear_pointer(&redis, redisFree);
        redis = redis_connect(REDIS_TIMEOUT_MS, NULL);
        if (redis && !send_batch(redis, commands))
            g_clear_pointer(&redis, redisFree);
    }
    return NULL;
}

void redis_send(const char *format, ...)
{
    if (g_async_queue_length(unsent) >= MAX_UNSENT)
        return;

    char *command = NULL;
    va_list args;
    va_start(args, format);
    int length = redisvFormatCommand(&command, format, args);
    va_end(args);
    g_assert(length > 0);

    g_async_queue_push(unsent,
                       g_bytes_new_with_free_func(command, (size_t)length,
                                                  (GDestroyNotify)redisFreeCommand, command));
}

bool redis_init(const char *url, const char *installation_id, GError **error)
{
    g_clear_pointer(&server, g_uri_unref);
    g_clear_pointer(&prefix, g_free);
    g_clear_pointer(&unsent, g_async_queue_unref);
    server = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!server ||
        !(is_unix() || (g_str_equal(g_uri_get_scheme(server), "redis") && g_uri_get_host(server))))
        return fail(error, APP_ERROR_INVALID,
                    "REDIS_URL must look like redis://user:password@host:port/0 or unix:///path.");
    /* hiredis would cut it short. */
    if (is_unix() && strlen(g_uri_get_path(server)) >= sizeof((struct sockaddr_un){ 0 }.sun_path))
        return fail(error, APP_ERROR_INVALID, "REDIS_URL's path is too long for a socket.");

    prefix = g_strdup_printf("covey:%.8s", installation_id);
    unsent = g_async_queue_new();
    sender = g_thread_new("redis", run_sender, NULL);
    return true;
}

void redis_stop(void)
{
    g_async_queue_push(unsent, g_bytes_new(NULL, 0));
    g_thread_join(sender);
}
