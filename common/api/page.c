#include "common/api/page.h"

const Shape page_query = { .fields = FIELDS(PAGE_FIELDS) };

static json_t *fetch(Request *request, const char *sql, DbArgs args,
                     json_t *(*list)(const PGresult *rows, int n_rows), GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(PGresult) rows = db_query(request->db, sql, args, &cause);
    if (!rows) {
        /* Validation has vouched for every other parameter. */
        if (error_is(cause, APP_ERROR_INVALID))
            return fail_null(error, APP_ERROR_INVALID, "cursor must be a `next` from this list.");
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    int count = MIN(PQntuples(rows), (int)json_get_int(request->input, "limit"));
    bool is_full = count > 0 && PQfnumber(rows, "_fills_page") >= 0 &&
                   row_bool(rows, count - 1, "_fills_page");
    const char *next =
        is_full || count < PQntuples(rows) ? row_text(rows, count - 1, "_cursor") : NULL;
    return json_pack("{s:o, s:s?}", "items", list(rows, count), "next", next);
}

json_t *page_fetch(Request *request, const char *sql, DbArgs args, GError **error)
{
    return fetch(request, sql, args, rows_written, error);
}

json_t *page_fetch_backwards(Request *request, const char *sql, DbArgs args, GError **error)
{
    return fetch(request, sql, args, rows_written_backwards, error);
}

json_t *page_fetch_records(Request *request, const char *sql, DbArgs args, GError **error)
{
    return fetch(request, sql, args, rows_json, error);
}

json_t *page_whole(json_t *items)
{
    return json_pack("{s:o, s:n}", "items", items, "next");
}
