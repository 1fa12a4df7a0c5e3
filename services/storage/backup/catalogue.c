#include "services/storage/backup/catalogue.h"

#include "common/json.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define WAS_SET "left(%1$I, 0)"

static const struct {
    const char *name;
    const char *const *tables;
    const char *const *home; /* what is in COVEY_HOME */
} lists[] = {
    [KEPT_ALWAYS] = {
        "always",
        NAMES("agent_models", "agent_tools", "agent_versions", "agents", "approvals",
              "attachments", "audit_log", "backends", "backup_schedule", "blockers", "boards", "budgets",
              "bundles", "call_failures", "catch_up", "chats", "compactions", "connectors",
              "conversations", "deliveries", "discarded_folders", "documents",
              "embedding_backlog", "embedding_model", "embeddings", "emergency_stop",
              "extensions", "git_credentials", "git_remotes", "graphs",
              "heartbeats", "identities", "inbox", "indexed_chats",
              "indexed_manual", "installation", "ledger", "mcp_clients", "mcp_connections",
              "mcp_grants", "mcp_servers", "mcp_tools", "memories", "message_attachments",
              "messages", "milestones", "missions", "nodes", "notifications", "occurrences",
              "passages", "planned_tasks", "projects", "proposals", "provider_models",
              "providers", "recalls", "reflections", "reports", "reservations", "retention",
              "rewrites", "room_agents", "room_messages", "room_people", "room_reactions",
              "room_seats", "rooms", "runs", "schedules", "search_engines", "second_factors",
              "secrets", "shares", "skills", "sso", "sso_identities", "subscriptions",
              "swarm_edges", "swarm_events", "swarm_member_states", "swarm_members",
              "swarm_overlay", "swarm_tallies", "swarms", "task_comments", "tasks",
              "terminal_waits", "terminals", "usage_quarters", "users",
              "vocabulary", "wakes", "wave_tasks", "webhook_receipts", "webhooks", "wiki_pages",
              "wiki_versions", "worker_waits", "workers", "workflow_acceptances", "workflow_runs",
              "workflows", "worktrees"),
        NAMES("folders", "postgres"),
    },
    [KEPT_IF_ENCRYPTED] = {
        "if_encrypted",
        NAMES("password_links", "share_links", "tokens"),
        NAMES("master.key"),
    },
    /* Services declare scopes and tools as they start. A browser that stayed logged in would hold
     * the cursors of chats as they no longer are. */
    [KEPT_NEVER] = {
        "never",
        NAMES("git_transfers", "logins", "migrations", "model_pulls", "scopes", "throttles", "tools"),
        NAMES("backups", "certificates", "locks", "log", "run"),
    },
};

/* Besides every column named sealed_…. A subscription's address often holds a token, and the last
 * two can hold a platform's. */
static const struct {
    const char *table;
    const char *column;
    const char *stand_in;
} secrets[] = {
    { "users", "password_hash", WAS_SET },
    { "second_factors", "recovery_hashes", "'{}'" },
    { "subscriptions", "url", WAS_SET },
    { "identities", "code_hash", "NULL" },
    { "mcp_grants", "state_hash", "NULL" },
    { "mcp_connections", "session", "NULL" },
    { "installation", "key_check", "NULL" },
    { "deliveries", "context", "NULL" },
    { "inbox", "event", "NULL" },
};

Kept catalogue_table(const char *table)
{
    for (Kept kept = KEPT_ALWAYS; kept <= KEPT_NEVER; kept++)
        if (g_strv_contains(lists[kept].tables, table))
            return kept;
    return KEPT_UNLISTED;
}

const char *catalogue_stand_in(const char *table, const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        if (g_str_equal(secrets[i].table, table) && g_str_equal(secrets[i].column, column))
            return secrets[i].stand_in;
    return g_str_has_prefix(column, "sealed_") ? WAS_SET : NULL;
}

bool catalogue_print(char **arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *tables = json_object();
    json_t *home = json_object();
    json_t *blanked = json_array();
    json_auto_t *all =
        json_pack("{s:o, s:o, s:o}", "tables", tables, "home", home, "blanked", blanked);

    for (Kept kept = KEPT_ALWAYS; kept <= KEPT_NEVER; kept++) {
        for (const char *const *name = lists[kept].tables; *name; name++)
            json_object_set_new(tables, *name, json_string(lists[kept].name));
        for (const char *const *name = lists[kept].home; *name; name++)
            json_object_set_new(home, *name, json_string(lists[kept].name));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        json_array_append_new(blanked, json_sprintf("%s.%s", secrets[i].table, secrets[i].column));

    g_autofree char *text = json_format(all);
    g_print("%s\n", text);
    return true;
}
