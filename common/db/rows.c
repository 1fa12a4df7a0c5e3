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

/* Sessions are in UTC, so a time reads "2027-01-02 03:04:05.678+00". */
static json_t *time_json(const char *text)
{
    char time[sizeof "2027-01-02 03:04:05.678901+00"];
    g_strlcpy(time, text, sizeof time);
    g_strdelimit(time, " ", 'T');
    g_strdelimit(time, "+", 'Z');
    return json_stringn_nocheck(time, strlen(time) - strlen("00"));
}

static json_t *value_json(const PGresult *rows, int row, int column)
{
    if (PQgetisnull(rows, row, column))
        return json_null();

    const char *text = PQgetvalue(rows, row, column);
    size_t length = (size_t)PQgetlength(rows, row, column);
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
        return time_json(text);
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

json_t *db_query_record(Db *db, const char *sql, DbArgs args, const char *what, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(db, sql, args, what, error);
    return rows ? row_json(rows, 0) : NULL;
}
