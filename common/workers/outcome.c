#include "common/workers/outcome.h"

#include "common/fence.h"
#include "common/text.h"

/* A worker's heading and markers, and the least of its result that is worth showing. */
enum { FRAME_BYTES = 400, MIN_RESULT_BYTES = 200 };

static size_t room_for_each(const PGresult *rows, size_t max_bytes)
{
    size_t n_results = 0;
    for (int row = 0; row < PQntuples(rows); row++)
        n_results += row_text(rows, row, "result") != NULL;
    return PQntuples(rows) == 1 || n_results == 0
               ? G_MAXSIZE
               : MAX(max_bytes / n_results, FRAME_BYTES + MIN_RESULT_BYTES) - FRAME_BYTES;
}

/* A worker may have read anything, so its words are fenced as a web page's are: also those with
 * which it gave up. */
static void append_result(GString *text, const PGresult *rows, int row, size_t room)
{
    const char *result = row_text(rows, row, "result");
    size_t length = text_fit(result, MIN(room, strlen(result)));
    g_autofree char *shown = g_strndup(result, length);
    fence_append_result(text, shown, row_bool(rows, row, "has_read_outside"));
    if (result[length])
        g_string_append(text, "\n[Cut short. wait_for_workers with only its number gives it all.]");
}

bool workers_collect(Db *db, const char *ids, size_t max_bytes, GString *text, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "WITH told AS (UPDATE workers w SET collected = true, owed = false FROM nodes n"
        "  WHERE w.id = ANY ($1) AND n.id = w.id AND finished_at IS NOT NULL AND NOT collected)"
        " SELECT number, title, " SQL_WORKER_STATUS " AS status,"
        " CASE failure WHEN 'face' THEN error ELSE result END AS result,"
        " CASE WHEN finished_at IS NOT NULL AND failure IS DISTINCT FROM 'face' THEN error END AS error," SQL_HAS_READ_OUTSIDE(
            "n.chat_id") " FROM nodes n WHERE id = ANY ($1) ORDER BY number",
        DB_ARGS(ids), error);
    size_t room = room_for_each(rows, max_bytes);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_string_append_printf(text, "\n\nWorker %s, “%s”: %s.", row_text(rows, row, "number"),
                               row_text(rows, row, "title"), row_text(rows, row, "status"));
        if (row_text(rows, row, "error"))
            g_string_append_printf(text, " %s", row_text(rows, row, "error"));
        if (row_text(rows, row, "result"))
            append_result(g_string_append_c(text, '\n'), rows, row, room);
    }
    return rows != NULL;
}
