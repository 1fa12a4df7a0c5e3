#include "common/log.h"

#include "common/error.h"
#include "common/text.h"

#include <stdio.h>

_Thread_local LogTrace log_trace;

static const char *service_name;
static bool debugging;

static const char *level_name(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        return "error";
    if (level & G_LOG_LEVEL_WARNING)
        return "warning";
    return level & G_LOG_LEVEL_DEBUG ? "debug" : "info";
}

bool log_is_on(GLogLevelFlags level)
{
    return debugging || !(level & G_LOG_LEVEL_DEBUG);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

void log_event(GLogLevelFlags level, const char *message, json_t *fields)
{
    json_auto_t *more = fields;
    if (!log_is_on(level))
        return;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_auto_t *entry =
        json_pack("{s:s, s:s, s:s*, s:s, s:s*, s:s*}", "time", time, "level", level_name(level),
                  "service", service_name, "message", message, "request_id",
                  unless_empty(log_trace.request_id), "run_id", unless_empty(log_trace.run_id));
    json_object_update(entry, more);

    g_autoptr(GString) line = g_string_sized_new(512);
    json_append(line, entry);
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
}

static void write_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                       void *data G_GNUC_UNUSED)
{
    g_autofree char *text = text_from_bytes(message, strlen(message));
    log_event(level, text, NULL);
}

void log_init(const char *service)
{
    service_name = service;
    g_log_set_default_handler(write_line, NULL);
}

bool log_set_level(const char *level, GError **error)
{
    debugging = g_ascii_strcasecmp(level, "debug") == 0;
    if (!debugging && g_ascii_strcasecmp(level, "info") != 0)
        return fail(error, APP_ERROR_INVALID, "COVEY_LOG_LEVEL must be info or debug.");
    return true;
}

static void set_id(char *slot, size_t size, const char *id)
{
    bool is_id = id && strspn(id, "0123456789abcdef-") == size - 1 && !id[size - 1];
    g_strlcpy(slot, is_id ? id : "", size);
}

void log_set_request(const char *id)
{
    set_id(log_trace.request_id, sizeof log_trace.request_id, id);
}

void log_set_run(const char *id)
{
    set_id(log_trace.run_id, sizeof log_trace.run_id, id);
}
