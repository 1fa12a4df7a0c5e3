#include "common/migrate.h"

#include "common/embed.h"

EMBED(migration_people, "migrations/0001_people.sql");
EMBED(migration_agents, "migrations/0002_agents.sql");
EMBED(migration_chats, "migrations/0003_chats.sql");
EMBED(migration_tools, "migrations/0004_tools.sql");
EMBED(migration_web, "migrations/0005_web.sql");
EMBED(migration_audit, "migrations/0006_audit.sql");
EMBED(migration_sharing, "migrations/0007_sharing.sql");
EMBED(migration_money, "migrations/0008_money.sql");
EMBED(migration_sso, "migrations/0009_sso.sql");
EMBED(migration_records, "migrations/0010_records.sql");
EMBED(migration_connectors, "migrations/0011_connectors.sql");
EMBED(migration_webhooks, "migrations/0012_webhooks.sql");
EMBED(migration_schedules, "migrations/0013_schedules.sql");
EMBED(migration_heartbeats, "migrations/0014_heartbeats.sql");
EMBED(migration_missions, "migrations/0015_missions.sql");
EMBED(migration_backups, "migrations/0016_backups.sql");
EMBED(migration_retention, "migrations/0017_retention.sql");
EMBED(migration_mcp, "migrations/0018_mcp.sql");
EMBED(migration_bundles, "migrations/0019_bundles.sql");
EMBED(migration_search, "migrations/0020_search.sql");
EMBED(migration_memory, "migrations/0021_memory.sql");
EMBED(migration_skills, "migrations/0022_skills.sql");
EMBED(migration_knowledge, "migrations/0023_knowledge.sql");
EMBED(migration_extensions, "migrations/0024_extensions.sql");
EMBED(migration_work, "migrations/0025_work.sql");
EMBED(migration_workers, "migrations/0026_workers.sql");
EMBED(migration_tasks, "migrations/0027_tasks.sql");
EMBED(migration_waves, "migrations/0028_waves.sql");
EMBED(migration_swarms, "migrations/0029_swarms.sql");
EMBED(migration_swarm_traffic, "migrations/0030_swarm_traffic.sql");
EMBED(migration_rooms, "migrations/0031_rooms.sql");
EMBED(migration_workflows, "migrations/0032_workflows.sql");
EMBED(migration_git, "migrations/0033_git.sql");
EMBED(migration_terminals, "migrations/0034_terminals.sql");
EMBED(migration_worktrees, "migrations/0035_worktrees.sql");
EMBED(migration_backends, "migrations/0036_backends.sql");
EMBED(migration_usage, "migrations/0037_usage.sql");

/* A migration's number is its place here, from 1. */
static const char *const migrations[] = {
    migration_people,    migration_agents,        migration_chats,      migration_tools,
    migration_web,       migration_audit,         migration_sharing,    migration_money,
    migration_sso,       migration_records,       migration_connectors, migration_webhooks,
    migration_schedules, migration_heartbeats,    migration_missions,   migration_backups,
    migration_retention, migration_mcp,           migration_bundles,    migration_search,
    migration_memory,    migration_skills,        migration_knowledge,  migration_extensions,
    migration_work,      migration_workers,       migration_tasks,      migration_waves,
    migration_swarms,    migration_swarm_traffic, migration_rooms,      migration_workflows,
    migration_git,       migration_terminals,     migration_worktrees,  migration_backends,
    migration_usage,
};

size_t migrate_latest(void)
{
    return G_N_ELEMENTS(migrations);
}

bool migrate_count(PGconn *pg, size_t *applied, GError **error)
{
    if (g_strcmp0(PQparameterStatus(pg, "server_encoding"), "UTF8") != 0)
        return fail(error, APP_ERROR_INVALID, "The database's encoding must be UTF8.");
    g_autoptr(PGresult) table = plain_query(
        pg,
        "SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'migrations'",
        DB_NO_ARGS, error);
    *applied = 0;
    if (!table || PQntuples(table) == 0)
        return table != NULL;

    g_autoptr(PGresult) rows =
        plain_query(pg, "SELECT max(number) AS applied FROM migrations", DB_NO_ARGS, error);
    if (!rows)
        return false;
    *applied = (size_t)row_int(rows, 0, "applied");
    return *applied <= migrate_latest() ||
           fail(error, APP_ERROR_INVALID,
                "The database was last used by a newer Covey: it has had %zu migrations, and this "
                "one knows %zu. Run the newer Covey, or restore the backup that it took before "
                "it upgraded.",
                *applied, migrate_latest());
}

static bool apply(PGconn *pg, size_t index, GError **error)
{
    const int64_t number = (int64_t)index + 1;
    if (plain_exec(pg, migrations[index], DB_NO_ARGS, error) &&
        plain_exec(pg, "INSERT INTO migrations VALUES ($1)", DB_ARGS(DB_INT(number)), error))
        return true;
    g_prefix_error(error, "Migration %" G_GINT64_FORMAT ": ", number);
    return false;
}

bool migrate_schema(PGconn *pg, size_t up_to, GError **error)
{
    size_t applied = 0;
    if (!migrate_count(pg, &applied, error))
        return false;
    if (applied == 0 && !plain_exec(pg,
                                    "CREATE TABLE migrations (number integer PRIMARY KEY,"
                                    " applied_at timestamptz NOT NULL DEFAULT now())",
                                    DB_NO_ARGS, error))
        return false;
    for (size_t index = applied; index < MIN(up_to, migrate_latest()); index++)
        if (!apply(pg, index, error))
            return false;
    return true;
}
