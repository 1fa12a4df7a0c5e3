#include "services/storage/records/report.h"

#include "common/text.h"
#include "services/storage/records/csv.h"
#include "services/storage/records/download.h"

enum { MAX_VALUES = 16, MAX_COLUMNS = 32, BATCH_ROWS = 5000 };

void scope_clear(Scope *scope)
{
    period_clear(&scope->period);
}

bool scope_read(const Request *request, int default_days, Scope *scope, GError **error)
{
    scope->caller_id = request->user.text;
    scope->user_id = request_text(request, "user_id");
    if (request->access != ACCESS_ADMIN) {
        if (scope->user_id && !g_str_equal(scope->user_id, scope->caller_id))
            return fail(error, APP_ERROR_FORBIDDEN,
                        "Only an admin may see someone else's records.");
        scope->user_id = scope->caller_id;
    }
    return period_read(request->input, default_days, &scope->period, error);
}

void report_plan_afresh(Db *db)
{
    db_defer(db,
             "SELECT set_config('plan_cache_mode', 'force_custom_plan', true),"
             " set_config('enable_seqscan', 'on', true)",
             DB_NO_ARGS, NULL);
}

/* A listing as one request asks for it. */
typedef struct {
    const Listing *listing;
    Scope scope;
    const char *values[MAX_VALUES]; /* the first two, the cursor and the limit, start as NULL */
    int n_values;
    PGresult *batch;
} Reading;

static void reading_clear(Reading *reading)
{
    scope_clear(&reading->scope);
    PQclear(reading->batch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool reading_begin(Reading *reading, const Request *request, GError **error)
{
    if (!scope_read(request, 0, &reading->scope, error))
        return false;

    const char *first[] = { NULL, NULL, SCOPE_VALUES(reading->scope) };
    memcpy(reading->values, first, sizeof first);
    reading->n_values = G_N_ELEMENTS(first);
    for (const char *const *name = reading->listing->filters; *name; name++) {
        const json_t *value = json_object_get(request->input, *name);
        g_assert(reading->n_values < MAX_VALUES);
        reading->values[reading->n_values++] =
            json_is_boolean(value) ? DB_BOOL(json_is_true(value)) : json_string_value(value);
    }
    return true;
}

static DbArgs reading_args(Reading *reading, const char *cursor, const char *limit)
{
    reading->values[0] = cursor;
    reading->values[1] = limit;
    return (DbArgs){ .values = reading->values, .n_values = reading->n_values };
}

json_t *report_page(Request *request, const Listing *listing, GError **error)
{
    g_auto(Reading) reading = { .listing = listing };
    if (!reading_begin(&reading, request, error))
        return NULL;
    report_plan_afresh(request->db);
    return page_fetch(request, listing->sql, reading_args(&reading, PAGE_VALUES(request)), error);
}

/* Replaces the batch with the one that follows it. */
static bool read_batch(Db *db, void *data, GError **error)
{
    Reading *reading = data;
    const char *cursor =
        reading->batch ? row_text(reading->batch, BATCH_ROWS - 1, "_cursor") : NULL;
    report_plan_afresh(db);
    PGresult *next = db_query(db, reading->listing->sql,
                              reading_args(reading, cursor, DB_INT(BATCH_ROWS)), error);
    if (!next)
        return false;
    PQclear(reading->batch);
    reading->batch = next;
    return true;
}

static void append_heading(GString *out, const Field *fields)
{
    const char *cells[MAX_COLUMNS] = { 0 };
    size_t count = 0;
    for (; fields[count].name; count++) {
        g_assert(count < MAX_COLUMNS);
        cells[count] = fields[count].name;
    }
    csv_append_row(out, cells, count);
}

static void append_row(GString *out, const Field *fields, const PGresult *rows, int row)
{
    const char *cells[MAX_COLUMNS] = { 0 };
    size_t count = 0;
    for (; fields[count].name; count++) {
        const Field *field = &fields[count];
        if (field->type == FIELD_BOOLEAN)
            cells[count] = row_bool(rows, row, field->name) ? "true" : "false";
        else
            cells[count] = row_text(rows, row, field->name);
    }
    csv_append_row(out, cells, count);
}

static bool write_csv(Db *db, Reading *reading, Download *download, GError **error)
{
    /* Without the mark, Excel reads names in the machine's own encoding. */
    g_autoptr(GString) text = g_string_new(BYTE_ORDER_MARK);
    const Field *fields = reading->listing->shape->fields;
    append_heading(text, fields);
    do {
        if (!db_transact(db, read_batch, reading, error))
            return false;
        for (int row = 0; row < PQntuples(reading->batch); row++)
            append_row(text, fields, reading->batch, row);
        if (!download_write(download, text->str, text->len, error))
            return false;
        g_string_truncate(text, 0);
    } while (PQntuples(reading->batch) == BATCH_ROWS);
    return true;
}

json_t *report_csv(Request *request, const Listing *listing, GError **error)
{
    g_auto(Reading) reading = { .listing = listing };
    if (!reading_begin(&reading, request, error))
        return NULL;

    g_autoptr(Download) download = download_new(request, error);
    bool sent =
        download && write_csv(request->db, &reading, download, error) &&
        download_send(download, CSV_MEDIA_TYPE "; charset=utf-8", listing->name, "csv", error);
    return sent ? json_null() : NULL;
}
