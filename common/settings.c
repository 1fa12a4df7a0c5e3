#include "common/settings.h"

#include "common/error.h"

Settings settings;

typedef struct {
    const char *variable;
    const char **text;
    int *number;
    const char *fallback;
    bool required;
    int min;
    int max;
} Setting;

enum { HOUR_MS = 3600 * 1000 };

#define NUMBER(member, default_, min_, max_)                                                       \
    .number = &settings.member, .fallback = #default_, .min = (min_), .max = (max_)

static const Setting table[] = {
    { "DATABASE_URL", .text = &settings.database_url, .required = true },
    { "REDIS_URL", .text = &settings.redis_url, .required = true },
    { "COVEY_MASTER_KEY", .text = &settings.master_key, .required = true },
    { "COVEY_SOCKET", .text = &settings.socket },
    { "COVEY_INTERNAL_URL", .text = &settings.internal_url, .required = true },
    { "COVEY_ALLOW_ADDRESSES", .text = &settings.allowed_addresses, .fallback = "" },
    { "COVEY_LOG_LEVEL", .text = &settings.log_level, .fallback = "info" },
    { "COVEY_ADMIN_EMAIL", .text = &settings.admin_email },
    { "COVEY_ADMIN_PASSWORD", .text = &settings.admin_password },
    { "COVEY_DB_POOL", NUMBER(db_pool, 8, 1, 1000) },
    { "COVEY_MAX_RUNS", NUMBER(max_runs, 2048, 1, 100000) },
    { "COVEY_LEASE_MS", NUMBER(lease_ms, 6000, 300, HOUR_MS) },
    { "COVEY_KEEPALIVE_MS", NUMBER(keepalive_ms, 15000, 50, HOUR_MS) },
    { "COVEY_MODEL_SILENCE_MS", NUMBER(model_silence_ms, 300000, 100, HOUR_MS) },
    { "COVEY_RETRY_MS", NUMBER(retry_ms, 500, 1, 60000) },
    { "COVEY_APPROVAL_MS", NUMBER(approval_ms, 86400000, 100, 24 * 24 * HOUR_MS) },
    { "COVEY_DRAIN_MS", NUMBER(drain_ms, 5000, 0, HOUR_MS) },
};

static bool load(const Setting *setting, GError **error)
{
    const char *value = g_getenv(setting->variable);
    if (!value || !*value)
        value = setting->fallback;
    if (!value && setting->required)
        return fail(error, APP_ERROR_INVALID, "%s must be set.", setting->variable);

    if (setting->text) {
        *setting->text = value;
        return true;
    }
    gint64 number = 0;
    if (!g_ascii_string_to_signed(value, 10, setting->min, setting->max, &number, NULL))
        return fail(error, APP_ERROR_INVALID, "%s must be a whole number from %d to %d.",
                    setting->variable, setting->min, setting->max);
    *setting->number = (int)number;
    return true;
}

bool settings_load(GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (!load(&table[i], error))
            return false;
    return true;
}
