/* settings.h - What the environment tells a service. Read once, before any thread starts. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *database_url;
    const char *redis_url;
    const char *master_key;
    const char *socket;
    const char *internal_url;
    const char *allowed_addresses;
    const char *log_level;
    const char *admin_email;    /* may be NULL */
    const char *admin_password; /* may be NULL */
    int db_pool;
    int max_runs;
    int lease_ms;
    int keepalive_ms;
    int model_silence_ms;
    int retry_ms;
    int drain_ms;
    int approval_ms;
} Settings;

extern Settings settings;

bool settings_load(GError **error);
