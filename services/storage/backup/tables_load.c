#include "services/storage/backup/sql.h"
#include "services/storage/backup/tables.h"

#define IN_SCHEMA "= quote_ident(current_schema())::regnamespace"
#define FROM_FOREIGN_KEYS " FROM pg_constraint WHERE contype = 'f' AND connamespace " IN_SCHEMA

enum { LARGE_BYTES = 256 * 1024 };

static bool refused(PGconn *pg, const PGresult *result, const char *table, GError **error)
{
    return fail(error, APP_ERROR_CONFLICT, "PostgreSQL did not take the archive's table %s: %s.",
                table, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: PQerrorMessage(pg));
}

static char *prefix_of(const char *table)
{
    return g_strconcat(TABLES_PREFIX, table, "/", NULL);
}

/* libpq may have dropped the rows for want of memory, and the server would not miss them. If the
 * server has gone instead, the result holds its last words. */
static bool break_off(PGconn *pg, const char *table, GError **error)
{
    PQputCopyEnd(pg, "Covey could not send the rows");
    g_autoptr(PGresult) ended = PQgetResult(pg);
    return refused(pg, ended, table, error);
}

static bool send_parts(PGconn *pg, const char *table, Unpacker *unpacker, GError **error)
{
    g_autofree char *prefix = prefix_of(table);
    while (unpacker_entry(unpacker, prefix)) {
        const void *bytes = NULL;
        ssize_t length = 0;
        while ((length = unpacker_read(unpacker, &bytes, error)) > 0)
            if (PQputCopyData(pg, bytes, (int)length) != 1)
                return break_off(pg, table, error);
        if (length < 0 || !unpacker_next(unpacker, error))
            return false;
    }
    PQputCopyEnd(pg, NULL); /* a failure shows in the result */
    return true;
}

/* TRUNCATE removes what a migration seeded, and lets the rows be written frozen. It makes the
 * table's files anew, so a small one that is empty is spared it. */
static bool copy_in(PGconn *pg, const char *table, const json_t *columns, bool is_large,
                    Unpacker *unpacker, GError **error)
{
    g_autofree char *names = json_format(columns);
    g_autoptr(PGresult) statement = plain_query(
        pg,
        "SELECT format(CASE WHEN $3 OR pg_relation_size(quote_ident($1)) > 0"
        " THEN 'TRUNCATE %1$I.%2$I; COPY %1$I.%2$I (%3$s) FROM STDIN (FORMAT binary, FREEZE)'"
        " ELSE 'COPY %1$I.%2$I (%3$s) FROM STDIN (FORMAT binary)' END, current_schema(),"
        " $1::text, string_agg(quote_ident(name), ', ' ORDER BY place))"
        " FROM json_array_elements_text($2) WITH ORDINALITY c (name, place)",
        DB_ARGS(table, names, DB_BOOL(is_large)), error);
    if (!statement)
        return false;
    g_autoptr(PGresult) begun = PQexec(pg, PQgetvalue(statement, 0, 0));
    if (PQresultStatus(begun) != PGRES_COPY_IN)
        return refused(pg, begun, table, error);
    if (!send_parts(pg, table, unpacker, error))
        return false;
    g_autoptr(PGresult) ended = PQgetResult(pg);
    return PQresultStatus(ended) == PGRES_COMMAND_OK || refused(pg, ended, table, error);
}

/* A table's indexes, with the constraints that some of them stand for. */
#define FROM_INDEXES                                                                               \
    " FROM pg_index LEFT JOIN pg_constraint k ON conindid = indexrelid"                            \
    " WHERE indrelid = quote_ident($1)::regclass ORDER BY indexrelid"

/* Returns the statements that make them again. */
static PGresult *drop_indexes(PGconn *pg, const char *table, GError **error)
{
    g_autoptr(PGresult) making =
        plain_query(pg,
                    "SELECT CASE WHEN k.oid IS NULL THEN pg_get_indexdef(indexrelid)"
                    " ELSE format('ALTER TABLE %I ADD CONSTRAINT %I %s', $1::text, conname,"
                    "  pg_get_constraintdef(k.oid)) END" FROM_INDEXES,
                    DB_ARGS(table), error);
    bool dropped =
        making &&
        sql_generate(pg,
                     "SELECT CASE WHEN k.oid IS NULL THEN 'DROP INDEX ' || indexrelid::regclass"
                     " ELSE format('ALTER TABLE %I DROP CONSTRAINT %I', $1::text, conname)"
                     " END" FROM_INDEXES,
                     DB_ARGS(table), error);
    return dropped ? g_steal_pointer(&making) : NULL;
}

/* Sorting a large table's rows once is quicker than putting each into every index. */
static bool load_table(PGconn *pg, const char *table, const json_t *columns, Unpacker *unpacker,
                       GError **error)
{
    g_autofree char *prefix = prefix_of(table);
    const Entry *first_part = unpacker_entry(unpacker, prefix);
    if (!first_part || first_part->size < LARGE_BYTES)
        return copy_in(pg, table, columns, false, unpacker, error);

    g_autoptr(PGresult) indexes = drop_indexes(pg, table, error);
    return indexes && copy_in(pg, table, columns, true, unpacker, error) &&
           sql_run_all(pg, indexes, error);
}

static bool switch_triggers(PGconn *pg, const char *how, GError **error)
{
    return sql_generate(pg,
                        "SELECT format('ALTER TABLE %I %s TRIGGER USER', relname, $1::text)"
                        " FROM pg_class WHERE relkind = 'r' AND relnamespace " IN_SCHEMA,
                        DB_ARGS(how), error);
}

static bool set_sequences(PGconn *pg, const json_t *sequences, GError **error)
{
    g_autofree char *values = json_format(sequences);
    return plain_exec(pg,
                      "SELECT setval(c.oid, value::bigint) FROM json_each_text($1)"
                      " JOIN pg_class c ON relname = key AND relnamespace " IN_SCHEMA,
                      DB_ARGS(values), error);
}

/* Only a superuser may suspend foreign keys, so they are dropped and made again. That checks each
 * with one join, and lets the tables come in any order. */
bool tables_load(PGconn *pg, const json_t *description, Unpacker *unpacker, GError **error)
{
    g_autoptr(PGresult) keys =
        plain_query(pg,
                    "SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass,"
                    " conname, pg_get_constraintdef(oid))" FROM_FOREIGN_KEYS " ORDER BY oid",
                    DB_NO_ARGS, error);
    if (!keys || !switch_triggers(pg, "DISABLE", error) ||
        !sql_generate(pg,
                      "SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass,"
                      " conname)" FROM_FOREIGN_KEYS,
                      DB_NO_ARGS, error))
        return false;

    json_t *tables = json_object_get(description, "tables");
    const char *table = NULL;
    json_t *columns = NULL;
    json_object_foreach (tables, table, columns)
        if (!load_table(pg, table, columns, unpacker, error))
            return false;

    return sql_generate(pg,
                        "SELECT format('ANALYZE %I', relname) FROM pg_class"
                        " WHERE relkind = 'r' AND pg_relation_size(oid) > 65536"
                        " AND relnamespace " IN_SCHEMA,
                        DB_NO_ARGS, error) &&
           sql_run_all(pg, keys, error) && switch_triggers(pg, "ENABLE", error) &&
           set_sequences(pg, json_object_get(description, "sequences"), error);
}
