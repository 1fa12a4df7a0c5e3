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

enum { MAX_NAME_BYTES = 63 }; /* PostgreSQL cuts a longer one */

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
        /* jsonb writes 1e30 out as an integer, which needs the repairing parser. */
        return json_loadb(text, length, JSON_DECODE_ANY, NULL)
                   ?: json_parse_within(text, length, JSON_PARSER_MAX_DEPTH, NULL);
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

/* What every row's member has in common. */
typedef struct {
    int column;
    Oid type;
    size_t lead_length;
    char lead[sizeof ",\"\":" + MAX_NAME_BYTES]; /* all that comes before the value */
} Member;

static GArray *list_members(const PGresult *rows)
{
    GArray *members = g_array_sized_new(false, false, sizeof(Member), (guint)PQnfields(rows));
    for (int column = 0; column < PQnfields(rows); column++) {
        const char *name = PQfname(rows, column);
        if (name[0] == '_')
            continue;
        Member member = { .column = column, .type = PQftype(rows, column) };
        g_assert(strlen(name) <= MAX_NAME_BYTES);
        char *end = stpcpy(member.lead, members->len > 0 ? ",\"" : "{\"");
        member.lead_length = (size_t)(stpcpy(stpcpy(end, name), "\":") - member.lead);
        g_array_append_val(members, member);
    }
    return members;
}

static void append_value(GString *out, const PGresult *rows, int row, const Member *member)
{
    size_t length = (size_t)PQgetlength(rows, row, member->column);
    if (length == 0) {
        g_string_append(out, PQgetisnull(rows, row, member->column) ? "null" : "\"\"");
        return;
    }
    const char *text = PQgetvalue(rows, row, member->column);
    char time[TIME_SIZE];
    switch (member->type) {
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

static void append_row(GString *out, const PGresult *rows, int row, const GArray *members)
{
    for (size_t i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        g_string_append_len(out, member->lead, (gssize)member->lead_length);
        append_value(out, rows, row, member);
    }
    g_string_append_c(out, '}');
}

json_t *row_written(const PGresult *rows, int row)
{
    g_autoptr(GArray) members = list_members(rows);
    g_autoptr(GString) out = g_string_sized_new(1000);
    append_row(out, rows, row, members);
    return json_written(out);
}

static json_t *write_rows(const PGresult *rows, int n_rows, bool backwards)
{
    g_autoptr(GArray) members = list_members(rows);
    g_autoptr(GString) out = g_string_sized_new(PQresultMemorySize(rows));
    g_string_append_c(out, '[');
    for (int i = 0; i < n_rows; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        append_row(out, rows, backwards ? n_rows - 1 - i : i, members);
    }
    return json_written(g_string_append_c(out, ']'));
}

json_t *rows_written(const PGresult *rows, int n_rows)
{
    return write_rows(rows, n_rows, false);
}

json_t *rows_written_backwards(const PGresult *rows, int n_rows)
{
    return write_rows(rows, n_rows, true);
}

json_t *db_query_record(Db *db, const char *sql, DbArgs args, const char *what, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(db, sql, args, what, error);
    return rows ? row_json(rows, 0) : NULL;
}
