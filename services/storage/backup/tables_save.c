#include "common/db/failure.h"
#include "services/storage/backup/catalogue.h"
#include "services/storage/backup/tables.h"

/* tar needs a size before the content, so a table goes in parts. */
enum { PART_BYTES = 4 << 20 };

json_t *tables_describe(PGconn *pg, bool with_secrets, GError **error)
{
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT (SELECT json_object_agg(relname, ARRAY(SELECT attname FROM pg_attribute"
        "   WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"
        "   ORDER BY attnum) ORDER BY relname) FROM pg_class c JOIN pg_namespace n"
        "  ON n.oid = relnamespace WHERE nspname = current_schema() AND relkind = 'r') AS tables,"
        " (SELECT coalesce(json_object_agg(sequencename, last_value), '{}') FROM pg_sequences"
        "  WHERE schemaname = current_schema() AND last_value IS NOT NULL) AS sequences",
        DB_NO_ARGS, error);
    if (!rows)
        return NULL;

    json_t *description = row_json(rows, 0);
    json_t *tables = json_object_get(description, "tables");
    const char *table = NULL;
    json_t *columns = NULL;
    void *next = NULL;
    json_object_foreach_safe (tables, next, table, columns) {
        Kept kept = catalogue_table(table);
        if (kept == KEPT_UNLISTED)
            g_warning("The table %s is not Covey's, and is left out of the backup.", table);
        if (kept != KEPT_ALWAYS && !(kept == KEPT_IF_ENCRYPTED && with_secrets))
            json_object_del(tables, table);
    }
    return description;
}

/* Each value keeps its column's type, which the binary format depends on. */
static PGresult *make_statement(PGconn *pg, const char *table, const json_t *columns,
                                bool with_secrets, GError **error)
{
    json_auto_t *values = json_object();
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *column = json_string_value(json_array_get(columns, i));
        const char *stand_in = with_secrets ? NULL : catalogue_stand_in(table, column);
        json_object_set_new(values, column, json_string(stand_in ?: "%1$I"));
    }
    g_autofree char *text = json_format(values);
    return plain_query(pg,
                       "SELECT format('COPY (SELECT %s FROM %I) TO STDOUT (FORMAT binary)',"
                       " string_agg(format(value || '::%2$s', key, format_type(atttypid, NULL)),"
                       "  ', ' ORDER BY attnum), $1::text)"
                       " FROM json_each_text($2) JOIN pg_attribute ON attname = key"
                       " WHERE attrelid = quote_ident($1)::regclass",
                       DB_ARGS(table, text), error);
}

typedef struct {
    Packer *packer;
    const char *table;
    GString *held;
    int n_written;
} Parts;

static bool write_part(Parts *parts, const char *bytes, size_t length, GError **error)
{
    g_autofree char *name =
        g_strdup_printf(TABLES_PREFIX "%s/%06d", parts->table, ++parts->n_written);
    return length == 0 || packer_add(parts->packer, name, bytes, length, error);
}

static bool write_held(Parts *parts, GError **error)
{
    bool written = write_part(parts, parts->held->str, parts->held->len, error);
    g_string_truncate(parts->held, 0);
    return written;
}

/* A huge row is a part of its own, rather than be copied once more. */
static bool add_row(Parts *parts, const char *row, size_t length, GError **error)
{
    if (parts->held->len + length > PART_BYTES && !write_held(parts, error))
        return false;
    if (length > PART_BYTES)
        return write_part(parts, row, length, error);
    g_string_append_len(parts->held, row, (gssize)length);
    return true;
}

static bool copy_out(PGconn *pg, const char *statement, Parts *parts, int64_t *n_rows,
                     GError **error)
{
    g_autoptr(PGresult) begun = PQexec(pg, statement);
    if (PQresultStatus(begun) != PGRES_COPY_OUT) {
        failure_explain(begun, error);
        return false;
    }
    char *row = NULL;
    for (int length = 0; (length = PQgetCopyData(pg, &row, false)) > 0;) {
        bool added = add_row(parts, row, (size_t)length, error);
        PQfreemem(row);
        if (!added)
            return false;
    }
    g_autoptr(PGresult) ended = PQgetResult(pg);
    if (PQresultStatus(ended) != PGRES_COMMAND_OK) {
        failure_explain(ended, error);
        return false;
    }
    *n_rows = g_ascii_strtoll(PQcmdTuples(ended), NULL, 10);
    return write_held(parts, error);
}

bool tables_save(PGconn *pg, const json_t *description, bool with_secrets, Packer *packer,
                 json_t *counts, GError **error)
{
    g_autoptr(GString) held = g_string_new(NULL);
    json_t *tables = json_object_get(description, "tables");
    const char *table = NULL;
    json_t *columns = NULL;
    json_object_foreach (tables, table, columns) {
        g_autoptr(PGresult) statement = make_statement(pg, table, columns, with_secrets, error);
        Parts parts = { packer, table, .held = held };
        int64_t n_rows = 0;
        if (!statement || !copy_out(pg, PQgetvalue(statement, 0, 0), &parts, &n_rows, error))
            return false;
        json_object_set_new(counts, table, json_integer(n_rows));
    }
    return true;
}
