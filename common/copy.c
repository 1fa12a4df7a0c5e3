#include "common/copy.h"

#include "common/id.h"
#include "common/metrics.h"
#include "common/redis/bus.h"
#include "common/redis/redis.h"
#include "common/text.h"
#include "common/version.h"

#include <time.h>
#include <unistd.h>

#define NEWS_ROLL_CALL "roll-call"

enum { PATIENCE_MS = 1000 };

static struct {
    const char *service;
    char *id;
    char *host;
    int64_t started_ms;
} self;

static int64_t resident_bytes(void)
{
    g_autofree char *pages = NULL; /* the second number */
    if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
        return 0;
    return g_ascii_strtoll(pages + strcspn(pages, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

json_t *copy_report(void)
{
    json_t *report = json_pack("{s:s, s:s, s:s, s:s, s:I, s:I, s:I, s:I}", "id", self.id, "service",
                               self.service, "host", self.host, "version", COVEY_VERSION,
                               "started_ms", (json_int_t)self.started_ms, "time_ms",
                               (json_int_t)(g_get_real_time() / G_TIME_SPAN_MILLISECOND), "cpu_ms",
                               (json_int_t)(clock() / (CLOCKS_PER_SEC / 1000)), "memory_bytes",
                               (json_int_t)resident_bytes());
    metrics_report(report, self.service);
    return report;
}

static void answer(const BusNews *news)
{
    json_auto_t *report = copy_report();
    g_autofree char *text = json_format(report);
    redis_send("PUBLISH %s:roll:%s %s", redis_prefix(), news->subject_id, text);
}

void copy_start(const char *service)
{
    self.service = service;
    self.id = g_strdup_printf("%s-%08x", service, g_random_int());
    self.host = text_from_bytes(g_get_host_name(), strlen(g_get_host_name()));
    self.started_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    bus_listen(NEWS_ROLL_CALL, answer);
}

/* False once the rest have had their time. */
static bool hear_one(redisContext *redis, json_t *reports)
{
    g_autoptr(redisReply) reply = NULL;
    if (redisGetReply(redis, (void **)&reply) != REDIS_OK || reply->elements != 3)
        return false;
    const redisReply *body = reply->element[2];
    return json_array_append_new(reports, json_parse(body->str, body->len, NULL)) == 0;
}

json_t *copy_call_roll(int64_t *n_silent, GError **error)
{
    const Id call = id_new();
    g_autoptr(redisContext) redis = redis_connect(PATIENCE_MS, error);
    g_autoptr(redisReply) subscribed =
        redis ? redis_call(redis, error, "SUBSCRIBE %s:roll:%s", redis_prefix(), call.text) : NULL;
    if (!subscribed || !bus_ask(NEWS_ROLL_CALL, call.text, n_silent, error))
        return NULL;

    json_t *reports = json_array();
    while (*n_silent > 0 && hear_one(redis, reports))
        --*n_silent;
    return reports;
}
