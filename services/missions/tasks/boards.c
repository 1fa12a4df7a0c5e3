/* boards.c - Operations on boards. */
#include "common/api/page.h"
#include "common/text.h"
#include "services/missions/tasks/board.h"
#include "services/missions/tasks/operations.h"
#include "services/missions/tasks/task.h"

enum { MAX_WIDTH = 50 };

#define PREFIX_FIELD                                                                               \
    "prefix", FIELD_LINE, .max = MAX_KEY_LETTERS, .about = "The letters that begin its tasks' keys."
#define WIDTH_FIELD                                                                                \
    "width", FIELD_INTEGER, .min = 1, .max = MAX_WIDTH, .about = "How many tasks may run at once."
#define PAUSED_FIELD "paused", FIELD_BOOLEAN, .about = "Nothing starts; what has begun goes on."
#define WORKTREES_FIELD                                                                            \
    "worktrees", FIELD_BOOLEAN,                                                                    \
        .about =                                                                                   \
            "If its project has a git repository, each task works in a worktree and is merged."
#define CHECK_FIELD                                                                                \
    "check_command", FIELD_TEXT,                                                                   \
        .nullable = true, .max = 4000,                                                             \
        .about = "Must exit with 0 before a task that has no check of its own is merged."

static const Shape board_shape = {
    .name = "Board",
    .columns = "id name prefix width paused",
    .whole = true,
    .fields = FIELDS(
        { "id", FIELD_ID, .about = "That of its person, its project or its mission." }, OWNER_FIELD,
        { "kind", FIELD_TEXT, .choices = "own project mission", .about = "Whose it is." },
        { "name", FIELD_LINE, .about = "Its project's or its mission's." }, { PREFIX_FIELD },
        { WIDTH_FIELD }, { PAUSED_FIELD }, { WORKTREES_FIELD }, { CHECK_FIELD },
        { "access", FIELD_TEXT, .choices = "owner participate view",
          .about = "What you may do with it." }),
};

/* $3 is the caller, and $4 the default width. */
#define SELECT_BOARDS                                                                              \
    "SELECT id, b.owner_id, kind, name, b.prefix, coalesce(width, $4) AS width,"                   \
    " paused IS TRUE AS paused, access, id AS _cursor,"                                            \
    " worktrees IS NOT FALSE AS worktrees, check_command"                                          \
    " FROM boards_for($3, NULL) b LEFT JOIN graphs g USING (id) LEFT JOIN boards USING (id)"

static json_t *list_boards(Request *request, GError **error)
{
    return page_fetch(
        request,
        SELECT_BOARDS " WHERE (kind <> 'mission' OR g.id IS NOT NULL)"
                      " AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, DB_INT(DEFAULT_BOARD_WIDTH)), error);
}

static json_t *get_board(Request *request, GError **error)
{
    return db_query_record(
        request->db, SELECT_BOARDS " WHERE id = $1 LIMIT $2",
        DB_ARGS(request->id.text, "1", request->user.text, DB_INT(DEFAULT_BOARD_WIDTH)), "board",
        error);
}

static bool set_prefix(const Graph *graph, const char *prefix, GError **error)
{
    g_autofree char *key = g_strconcat(prefix, "-1", NULL);
    if (!id_is_key(key))
        return fail(error, APP_ERROR_INVALID, "prefix may have only the letters A to Z.");
    g_autofree char *capitals = g_ascii_strup(prefix, -1);
    db_defer(graph->db, "UPDATE boards SET prefix = $2 WHERE id = $1",
             DB_ARGS(graph->id.text, capitals), NULL);
    return true;
}

/* A blank command would pass whatever happened. */
static void set_merging(const Graph *graph, const json_t *input)
{
    const char *command = json_get_text(input, "check_command");
    if (json_object_get(input, "worktrees"))
        db_defer(graph->db, "UPDATE boards SET worktrees = $2 WHERE id = $1",
                 DB_ARGS(graph->id.text, DB_BOOL(json_get_bool(input, "worktrees"))), NULL);
    if (json_object_get(input, "check_command"))
        db_defer(graph->db, "UPDATE boards SET check_command = $2 WHERE id = $1",
                 DB_ARGS(graph->id.text, text_is_blank(command) ? NULL : command), NULL);
}

static json_t *update_board(Request *request, GError **error)
{
    const char *prefix = request_text(request, "prefix");
    Board board;
    Graph graph;
    if (!board_find(request, request->id.text, &board, error) ||
        !board_lock(request, &board, &graph, error) ||
        (prefix && !set_prefix(&graph, prefix, error)))
        return NULL;

    if (json_object_get(request->input, "width"))
        graph_set_width(&graph, (int)json_get_int(request->input, "width"));
    if (json_object_get(request->input, "paused"))
        graph_set_paused(&graph, json_get_bool(request->input, "paused"));
    set_merging(&graph, request->input);
    board_hint(&graph);
    return get_board(request, error);
}

const Operation board_operations[] = {
    { "GET", "/api/boards", "boards list", ACCESS_VIEWER, list_boards,
      "List your own board, and those of your projects and missions", .query = &page_query,
      .output = &board_shape, .list = true },
    { "GET", "/api/boards/{id}", "boards get", ACCESS_VIEWER, get_board, "Show a board",
      .output = &board_shape },
    { "PATCH", "/api/boards/{id}", "boards update", ACCESS_MEMBER, update_board,
      "Pause a board, or change its width, its prefix or how its tasks are merged",
      .body = SHAPE({ PREFIX_FIELD }, { WIDTH_FIELD }, { PAUSED_FIELD }, { WORKTREES_FIELD },
                    { CHECK_FIELD }),
      .output = &board_shape, .transaction = true },
    { 0 },
};
