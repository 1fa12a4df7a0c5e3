#include "services/connectors/out/courier.h"

#include "common/settings.h"
#include "services/connectors/out/delivery.h"
#include "services/connectors/out/preview.h"
#include "services/connectors/station.h"

typedef struct {
    Line line;
    Strand *strand;
    Preview preview;
} Courier;

static const char next_sql[] =
    "SELECT v.address, v.is_group, " DELIVERY_COLUMNS ","
    " ceil(date_part('epoch', d.due_at - now()) * 1000)::bigint AS wait_ms,"
    " r.id AS run_id, r.chat_id AS run_chat_id, r.draft, r.reply_to AS run_reply_to"
    " FROM conversations v"
    " LEFT JOIN (SELECT * FROM deliveries WHERE conversation_id = $1 AND status = 'pending'"
    "  ORDER BY number LIMIT 1) d ON true"
    " LEFT JOIN (SELECT * FROM runs WHERE conversation_id = $1 AND finished_at IS NULL"
    "  AND status = 'running' AND origin IN ('person', 'schedule', 'results') ORDER BY id LIMIT 1) r ON true"
    " WHERE v.id = $1";

/* Returns whether there may be more to do soon. What is due later, the station finds again. */
static bool step(Courier *courier, GError **error)
{
    Line *line = &courier->line;
    g_autoptr(PGresult) rows =
        db_query(line->session.db, next_sql, DB_ARGS(line->conversation_id), error);
    if (PQntuples(rows) == 0)
        return false;
    if (!line->address) {
        line->is_group = row_bool(rows, 0, "is_group");
        line->address = row_value(rows, 0, "address");
        line->stored_address = json_deep_copy(line->address);
    }

    int64_t wait_ms = row_int(rows, 0, "wait_ms");
    if (row_text(rows, 0, "id") && wait_ms <= 0)
        return delivery_send(line, rows, error);
    if (row_text(rows, 0, "id") ? wait_ms > settings.lease_ms : !row_text(rows, 0, "run_id"))
        return false;

    if (row_text(rows, 0, "id"))
        strand_sleep(courier->strand, wait_ms);
    else
        preview_follow(&courier->preview, line, courier->strand, rows);
    return true;
}

void courier_work(Strand *strand, void *station)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    Courier courier = {
        .line = { station_session(station, db, strand), .conversation_id = strand->id.text },
        .strand = strand,
    };
    db_set_lane(db, courier.line.session.bot->id.text);

    while (strand_look(strand) && step(&courier, &error))
        continue;
    if (error && !error_is(error, APP_ERROR_CANCELLED))
        g_warning("cannot deliver to conversation %s: %s", strand->id.text, error->message);

    preview_end(&courier.preview, &courier.line);
    json_decref(courier.line.address);
    json_decref(courier.line.stored_address);
}
