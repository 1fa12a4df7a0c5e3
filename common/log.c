#include "common/log.h"

#include "common/error.h"
#include "common/json.h"
#include "common/text.h"

#include <stdio.h>

static const char *service_name;
static bool debugging;
static _Thread_local const char *context_name;
static _Thread_local const char *context_value;

static const char *level_name(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        return "error";
    if (level & G_LOG_LEVEL_WARNING)
        return "warning";
    return level & G_LOG_LEVEL_DEBUG ? "debug" : "info";
}

static void write_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                       void *data G_GNUC_UNUSED)
{
    if ((level & G_LOG_LEVEL_DEBUG) && !debugging)
        return;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autofree char *text = text_from_bytes(message, strlen(message));
    json_auto_t *entry = json_pack("{s:s, s:s, s:s, s:s}", "time", time, "level", level_name(level),
                                   "service", service_name, "message", text);
    if (context_value)
        json_object_set_new(entry, context_name, json_string(context_value));

    g_autoptr(GString) line = g_string_new(NULL);
    json_append(line, entry);
    g_string_append_c(line, '\n');
    (void)fputs(line->str, stderr);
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

void log_set_context(const char *name, const char *value)
{
    context_name = name;
    context_value = value;
}
