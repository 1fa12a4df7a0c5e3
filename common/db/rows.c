#include "common/db/rows.h"

/* Built-in types' ids never change, and libpq has no header for them. */
enum {
    TYPE_BOOL = 16,
    TYPE_BIGINT = 20,
    TYPE_INTEGER = 23,
    TYPE_JSON = 114,
    TYPE_DOUBLE = 701,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_NUMERIC = 1700,
    TYPE_JSONB = 3802,
};

/* PQfnumber() allocates on every call, to fold letter case. */
static int column_number(const PGresult *rows, const char *column)
{
    for (int i = 0; i < PQnfields(rows); i++)
        if (g_str_equal(PQfname(rows, i), column))
            return i;
    g_error("the query has no column %s", column);
}

const char *row_text(const PGresult *rows, int row, const char *column)
{
    int number = column_number(rows, column);
    return PQgetisnull(rows, row, number) ? NULL : PQgetvalue(rows, row, number);
}

int64_t row_int(const PGresult *rows, int row, const char *column)
{
    const char *text = row_text(rows, row, column);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool row_bool(const PGresult *rows, int row, const char *column)
{
    const char *text = row_text(rows, row, column);
    return text && text[0] == 't';
}

double row_number(const PGresult *rows, int row, const char *column, double fallback)
{
    const char *text = row_text(rows, row, column);
    return text ? g_ascii_strtod(text, NULL) : fallback;
}

GBytes *row_bytes(const PGresult *rows, int row, const char *column)
{
    int number = column_number(rows, column);
    return g_bytes_new_static(PQgetvalue(rows, row, number),
                              (size_t)PQgetlength(rows, row, number));
}

enum { TIME_SIZE = sizeof "2027-01-02 03:04:05.678901+00" };

/* Sessions are in UTC, so a time reads "2027-01-02 03:04:05.678+00". Returns the new length. */
static size_t format_time(char time[TIME_SIZE], const char *text)
{
    size_t length = MIN(g_strlcpy(time, text, TIME_SIZE), TIME_SIZE - 1) - strlen("00");
    time[strlen("2027-01-02")] = 'T';
    time[length - 1] = 'Z';
    return length;
}

static json_t *value_json(const PGresult *rows, int row, int column)
{
    if (PQgetisnull(rows, row, column))
        return json_null();

    const char *text = PQgetvalue(rows, row, column);
    size_t length = (size_t)PQgetlength(rows, row, column);
    char time[TIME_SIZE];
    switch (PQftype(rows, column)) {
    case TYPE_BOOL:
        return json_boolean(text[0] == 't');
    case TYPE_BIGINT:
    case TYPE_INTEGER:
        return json_integer(g_ascii_strtoll(text, NULL, 10));
    case TYPE_DOUBLE:
    case TYPE_NUMERIC:
        return json_real(g_ascii_strtod(text, NULL));
    case TYPE_JSON:
    case TYPE_JSONB:
        return json_loadb(text, length, JSON_DECODE_ANY, NULL);
    case TYPE_TIMESTAMPTZ:
        return json_stringn_nocheck(time, format_time(time, text));
    default:
        return json_stringn_nocheck(text, length); /* PostgreSQL has checked it */
    }
}

json_t *row_value(const PGresult *rows, int row, const char *column)
{
    int number = column_number(rows, column);
    return PQgetisnull(rows, row, number) ? NULL : value_json(rows, row, number);
}

json_t *row_json(const PGresult *rows, int row)
{
    json_t *record = json_object();
    for (int column = 0; column < PQnfields(rows); column++) {
        const char *name = PQfname(rows, column);
        if (name[0] != '_')
            json_object_set_new_nocheck(record, name, value_json(rows, row, column));
    }
    return record;
}

json_t *rows_json(const PGresult *rows, int n_rows)
{
    json_t *records = json_array();
    for (int row = 0; row < n_rows; row++)
        json_array_append_new(records, row_json(rows, row));
    return records;
}

/* A line break can stand only between tokens, where json_agg() puts some. */
static void append_on_one_line(GString *out, const char *json)
{
    size_t start = out->len;
    g_string_append(out, json);
    for (char *at = out->str + start; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
}

static void append_value(GString *out, const PGresult *rows, int row, int column)
{
    const char *text = PQgetvalue(rows, row, column);
    size_t length = (size_t)PQgetlength(rows, row, column);
    char time[TIME_SIZE];
    if (length == 0) {
        g_string_append(out, PQgetisnull(rows, row, column) ? "null" : "\"\"");
        return;
    }
    switch (PQftype(rows, column)) {
    case TYPE_BOOL:
        g_string_append(out, text[0] == 't' ? "true" : "false");
        break;
    case TYPE_BIGINT:
    case TYPE_INTEGER:
        g_string_append_len(out, text, (gssize)length);
        break;
    case TYPE_DOUBLE:
    case TYPE_NUMERIC:
        json_append_real(out, g_ascii_strtod(text, NULL));
        break;
    case TYPE_JSON:
    case TYPE_JSONB:
        append_on_one_line(out, text);
        break;
    case TYPE_TIMESTAMPTZ:
        json_append_text(out, time, format_time(time, text));
        break;
    default:
        json_append_text(out, text, length);
    }
}

static void append_row(GString *out, const PGresult *rows, int row)
{
    char separator = '{';
    for (int column = 0; column < PQnfields(rows); column++) {
        const char *name = PQfname(rows, column);
        if (name[0] == '_')
            continue;
        g_string_append_c(out, separator);
        g_string_append_c(out, '"');
        g_string_append(out, name);
        g_string_append_c(out, '"');
        g_string_append_c(out, ':');
        append_value(out, rows, row, column);
        separator = ',';
    }
    g_string_append_c(out, '}');
}

json_t *row_written(const PGresult *rows, int row)
{
    g_autoptr(GString) out = g_string_sized_new(1024);
    append_row(out, rows, row);
    return json_written(out);
}

json_t *db_query_record(Db *db, const char *sql, DbArgs args, const char *what, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(db, sql, args, what, error);
    return rows ? row_json(rows, 0) : NULL;
}
