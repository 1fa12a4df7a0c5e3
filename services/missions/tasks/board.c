#include "services/missions/tasks/board.h"

#include "common/hint.h"
#include "common/redis/bus.h"
#include "services/missions/tasks/task.h"

static Board board_from(const PGresult *rows)
{
    return (Board){
        .id = id_from(row_text(rows, 0, "id")),
        .owner = id_from(row_text(rows, 0, "owner_id")),
        .project = id_from(row_text(rows, 0, "project_id") ?: ""),
        .is_of_project = g_str_equal(row_text(rows, 0, "kind"), "project"),
        .is_of_mission = g_str_equal(row_text(rows, 0, "kind"), "mission"),
        .shared = row_bool(rows, 0, "shared"),
        .may_change = !g_str_equal(row_text(rows, 0, "access"), "view"),
    };
}

static PGresult *find_nearest(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT * FROM boards_for($1, $2) WHERE nearness > 0 ORDER BY nearness LIMIT 1",
                 DB_ARGS(request->user.text, request->run.text), error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND,
                         "This chat is shared and in no project, so it has no board.");
    return g_steal_pointer(&rows);
}

bool board_find(Request *request, const char *id, Board *board, GError **error)
{
    const char *user_id = request->user.text;
    g_autoptr(PGresult) rows =
        !id && request->by_agent
            ? find_nearest(request, error)
            : db_query_one(request->db, "SELECT * FROM boards_for($1, $2) WHERE id = $3",
                           DB_ARGS(user_id, id_or_null(&request->run), id ?: user_id), "board",
                           error);
    if (rows)
        *board = board_from(rows);
    return rows != NULL;
}

/* Boards may have the same prefix. A near one wins, and otherwise nothing is guessed. */
static PGresult *find_by_key(Request *request, GError **error)
{
    g_autofree char *key = g_ascii_strup(request->key.text, -1);
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT b.*, n.id AS task_id FROM boards_for($1, $2) b JOIN nodes n ON n.graph_id = b.id"
        " WHERE prefix = split_part($3, '-', 1) AND number = split_part($3, '-', 2)::bigint"
        " ORDER BY nearness LIMIT 2",
        DB_ARGS(request->user.text, id_or_null(&request->run), key), "task", error);
    if (PQntuples(rows) > 1 && !row_text(rows, 0, "nearness"))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Both “%s” and “%s” have a %s. Give the task's id, or give one board"
                         " another prefix.",
                         row_text(rows, 0, "name"), row_text(rows, 1, "name"), key);
    return g_steal_pointer(&rows);
}

bool board_find_of_task(Request *request, Board *board, GError **error)
{
    g_autoptr(PGresult) rows =
        request->key.text[0]
            ? find_by_key(request, error)
            : db_query_one(request->db,
                           "SELECT *, $3::uuid AS task_id FROM boards_for($1, $2) WHERE id ="
                           " (SELECT graph_id FROM nodes JOIN tasks USING (id) WHERE id = $3)",
                           DB_ARGS(request->user.text, id_or_null(&request->run), request->id.text),
                           "task", error);
    if (!rows)
        return false;
    *board = board_from(rows);
    request->id = id_from(row_text(rows, 0, "task_id"));
    return true;
}

bool board_lock(Request *request, const Board *board, Graph *graph, GError **error)
{
    if (!board->may_change)
        return fail(error, APP_ERROR_FORBIDDEN, "%s",
                    request->by_agent
                        ? "From this chat, that board can only be read."
                        : "That board's project is shared with you to view. Ask its owner.");
    const NewGraph new_board = {
        .id = board->id.text,
        .owner_id = board->owner.text,
        .project_id = board->is_of_project ? board->id.text : NULL,
        .mission_id = board->is_of_mission ? board->id.text : NULL,
    };
    return board_open(request->db, &new_board, graph, error);
}

Origin board_origin(const Board *board, const Origin *caller)
{
    Origin origin = *caller;
    origin.project = board->project;
    origin.shared = board->shared;
    if (board->is_of_mission)
        origin.mission = board->id;
    return origin;
}

static void publish(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        hint_now("board", row_text(rows, row, "user_id") ?: BUS_EVERYONE,
                 row_text(rows, row, "id"));
}

void board_hint(const Graph *graph)
{
    db_defer(graph->db,
             "SELECT $1::uuid AS id, user_id FROM (SELECT $2::uuid AS user_id"
             " UNION SELECT user_id FROM shares WHERE subject_id = $1"
             " UNION SELECT NULL FROM projects WHERE id = $1 AND team_access <> 'none') audience",
             DB_ARGS(graph->id.text, graph->owner.text), publish);
}
