/* settings.h - What the environment tells a service. Read once, before any thread starts. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *database_url;
    const char *redis_url;
    char **master_keys; /* up to a NULL, the newest first; installation.h says which is in use */
    const char *socket;
    const char *internal_url;
    const char *public_url; /* scheme://host[:port]; may be NULL */
    const char *domain;     /* may be NULL */
    const char *url;
    const char *backups;           /* may be NULL */
    const char *backup_passphrase; /* may be NULL */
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
    int worker_depth;
    int platform_ms;
    int preview_ms;
    int catch_up_ms;
    int swarm_agents;

    const char *sandbox_key;
    const char *sandbox_url;     /* may be NULL */
    const char *sandbox_folders; /* may be NULL */
    const char *sandbox_git_ca;  /* may be NULL */
    const char *sandbox_hidden;
    int sandbox_commands;
    int sandbox_background;
    int sandbox_servers;
    int sandbox_idle_seconds;
    int sandbox_seconds;
    int sandbox_background_seconds;
    int sandbox_memory_mb;
    int sandbox_processes;
    int sandbox_file_mb;
    int sandbox_spare_disk_mb;
    int sandbox_output_kb;
    int terminals;
    int terminal_idle_seconds;
} Settings;

extern Settings settings;

/* An isolated service neither needs nor reads the settings that lead to the rest of Covey. */
bool settings_load(bool isolated, GError **error);

/* The file that a setting was read from, or NULL. */
const char *settings_file_of(const char *variable);

/* Where a person's browser finds Covey, with no slash at the end. */
const char *settings_address(void);

/* What another sandbox needs in order to keep this one's limits, as NAME=VALUE. Caller frees. */
GStrv settings_list_limits(void);

bool settings_is_known(const char *name);

/* Logs each COVEY_ variable that means nothing to this version. None stops it from starting. */
void settings_warn_of_unknown(void);

/* The manual's page of settings, in Markdown. Caller frees. */
char *settings_describe(void);
