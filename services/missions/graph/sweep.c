#include "services/missions/graph/sweep.h"

#include "services/missions/graph/news.h"

static bool announce(Db *db, const char *sql, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, sql, DB_NO_ARGS, error);
    graph_announce(rows);
    return rows != NULL;
}

/* A graph stays due throughout an emergency stop, which is how it starts again afterwards. */
bool graph_sweep(Db *db, GError **error)
{
    return announce(
        db,
        "SELECT id, owner_id FROM graphs WHERE id = ANY (array("
        " SELECT id FROM graphs WHERE due_at <= now() AND NOT EXISTS (TABLE emergency_stop)"
        " UNION ALL SELECT graph_id FROM nodes n WHERE status IN ('running', 'checking')"
        "  AND (" SQL_TURN_IS_OVER " OR " SQL_MUST_STOP ")))",
        error);
}

bool graph_sweep_idle(Db *db, GError **error)
{
    return announce(db,
                    "SELECT id, owner_id FROM graphs WHERE id = ANY (array("
                    " SELECT graph_id FROM nodes n WHERE " SQL_MUST_STOP "))",
                    error);
}

static bool delete_chat(Db *db, void *chat, GError **error)
{
    return chat_delete(db, json_get_text(chat, "owner_id"), json_get_text(chat, "id"), error);
}

bool graph_sweep_chats(Db *db, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT id, owner_id FROM chats WHERE face IS NOT NULL AND graph_id IS NULL LIMIT 200",
        DB_NO_ARGS, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *chat = row_json(rows, row);
        g_autoptr(GError) cause = NULL;
        if (!db_transact(db, delete_chat, chat, &cause) && !error_is(cause, APP_ERROR_NOT_FOUND))
            g_warning("cannot delete chat %s: %s", row_text(rows, row, "id"), cause->message);
    }
    return rows != NULL;
}
