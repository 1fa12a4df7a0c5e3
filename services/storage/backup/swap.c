#include "services/storage/backup/swap.h"

#include "common/migrate.h"
#include "services/storage/backup/catalogue.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/sql.h"
#include "services/storage/backup/stores.h"

static bool look_into(PGconn *pg, const char *name, Schema *schema, GError **error)
{
    *schema = (Schema){ 0 };
    g_strlcpy(schema->name, name, sizeof schema->name);
    g_autoptr(PGresult) tables = plain_query(
        pg, "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'installation'",
        DB_ARGS(name), error);
    if (!tables || !sql_use_schema(pg, name, error))
        return false;
    if (PQntuples(tables) == 0)
        return true;

    g_autoptr(PGresult) rows =
        plain_query(pg, "SELECT max(number) AS number FROM migrations", DB_NO_ARGS, error);
    schema->migration = rows ? row_int(rows, 0, "number") : 0;
    return rows && installation_read(pg, &schema->installation, error);
}

bool swap_look(PGconn *pg, Schemas *schemas, GError **error)
{
    g_autoptr(PGresult) rows =
        plain_query(pg,
                    "SELECT live, left(live, 40) || '_staged' AS staged,"
                    " left(live, 40) || '_before_restore' AS displaced FROM current_schema() live",
                    DB_NO_ARGS, error);
    if (!rows)
        return false;
    if (!row_text(rows, 0, "live"))
        return fail(error, APP_ERROR_INVALID, "The database has no schema for Covey to use.");
    g_strlcpy(schemas->staged, row_text(rows, 0, "staged"), sizeof schemas->staged);
    return look_into(pg, row_text(rows, 0, "displaced"), &schemas->displaced, error) &&
           look_into(pg, row_text(rows, 0, "live"), &schemas->live, error);
}

char *swap_count_rows(PGconn *pg, const Schema *schema, GError **error)
{
    if (schema->migration == 0)
        return g_strdup("nothing");
    if (!sql_use_schema(pg, schema->name, error))
        return NULL;
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT (SELECT count(*) FROM users) AS users, (SELECT count(*) FROM agents) AS agents,"
        " (SELECT count(*) FROM projects) AS projects, (SELECT count(*) FROM chats) AS chats,"
        " (SELECT count(*) FROM messages) AS messages",
        DB_NO_ARGS, error);
    json_auto_t *counts = rows ? row_json(rows, 0) : NULL;
    return counts ? manifest_count_rows(counts) : NULL;
}

/* A newer Covey has tables that this one cannot know. */
bool swap_check_alone(PGconn *pg, const Schemas *schemas, GError **error)
{
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT 'table' AS kind, tablename AS name FROM pg_tables WHERE schemaname = $1 AND $2"
        " UNION ALL SELECT 'extension', extname FROM pg_extension e"
        " JOIN pg_namespace n ON n.oid = extnamespace WHERE nspname = $1",
        DB_ARGS(schemas->live.name, DB_BOOL(schemas->live.migration <= (int64_t)migrate_latest())),
        error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (catalogue_table(row_text(rows, row, "name")) == KEPT_UNLISTED)
            return fail(error, APP_ERROR_CONFLICT,
                        "A restore replaces the whole schema %s, and its %s %s is not Covey's. "
                        "Move that to another schema.",
                        schemas->live.name, row_text(rows, row, "kind"),
                        row_text(rows, row, "name"));
    return rows != NULL;
}

static bool rename_schema(PGconn *pg, const char *from, const char *to, GError **error)
{
    return sql_generate(pg, "SELECT format('ALTER SCHEMA %I RENAME TO %I', $1::text, $2::text)",
                        DB_ARGS(from, to), error);
}

static bool drop_schema(PGconn *pg, const char *name, GError **error)
{
    return sql_generate(pg, "SELECT format('DROP SCHEMA IF EXISTS %I CASCADE', $1::text)",
                        DB_ARGS(name), error);
}

bool swap_make_staged(PGconn *pg, const Schemas *schemas, GError **error)
{
    return drop_schema(pg, schemas->staged, error) &&
           sql_generate(pg, "SELECT format('CREATE SCHEMA %I', $1::text)", DB_ARGS(schemas->staged),
                        error);
}

bool swap_drop(PGconn *pg, const Schema *schema, GError **error)
{
    return stores_mark_spare(&schema->installation.store, error) &&
           drop_schema(pg, schema->name, error);
}

bool swap_in_staged(PGconn *pg, const Schemas *schemas, GError **error)
{
    return swap_drop(pg, &schemas->displaced, error) &&
           rename_schema(pg, schemas->live.name, schemas->displaced.name, error) &&
           rename_schema(pg, schemas->staged, schemas->live.name, error);
}

bool swap_back(PGconn *pg, const Schemas *schemas, GError **error)
{
    return swap_drop(pg, &schemas->live, error) &&
           rename_schema(pg, schemas->displaced.name, schemas->live.name, error);
}

/* It asks the database afresh, since a commit that seemed to fail may have gone through. */
bool swap_tidy(GError **error)
{
    g_autoptr(PGconn) pg = pool_connect(error);
    Schemas schemas;
    return pg && sql_take_turn(pg, true, error) && plain_exec(pg, "BEGIN", DB_NO_ARGS, error) &&
           swap_look(pg, &schemas, error) && drop_schema(pg, schemas.staged, error) &&
           plain_exec(pg, "COMMIT", DB_NO_ARGS, error) &&
           stores_tidy(&schemas.live.installation.store, &schemas.displaced.installation.store,
                       error);
}
