#include "services/chat/terminals/records.h"

#include "common/sandbox/announce.h"
#include "common/sandbox/parcel.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/chat/terminals/keeper.h"

enum { USUAL_COLUMNS = 120, USUAL_ROWS = 30, NAME_CHARS = 40, KEPT_ENDED = 200, POLL_MS = 200 };

#define LOST "Lost: the sandbox restarted while it ran, so nobody knows how it would have ended."

/* Follows a query named changed. */
#define SELECT_PROJECTS " SELECT DISTINCT project_id FROM changed"

static bool change(Db *db, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) projects = db_query(db, sql, args, error);
    for (int row = 0; row < PQntuples(projects); row++)
        folder_hint(db, "terminal", row_text(projects, row, "project_id"));
    return projects != NULL;
}

json_t *terminals_find(const TerminalUser *user, const char *id, GError **error)
{
    return db_query_record(user->db, SELECT_TERMINALS " WHERE me.id = $1 AND t.id = $2",
                           DB_ARGS(user->person, id), "terminal", error);
}

json_t *terminals_find_all(const TerminalUser *user, const json_t *ids, GError **error)
{
    g_autofree char *named = json_format(ids);
    g_autoptr(PGresult) rows =
        db_query(user->db,
                 "SELECT found.*, asked.id AS _asked FROM (SELECT id::uuid, min(place) AS place"
                 "  FROM json_array_elements_text($2) WITH ORDINALITY named (id, place) GROUP BY 1)"
                 " asked LEFT JOIN LATERAL (" SELECT_TERMINALS
                 " WHERE me.id = $1 AND t.id = asked.id) found ON true ORDER BY place",
                 DB_ARGS(user->person, named), error);
    for (int row = 0; row < PQntuples(rows); row++)
        if (!row_text(rows, row, "id"))
            return fail_null(error, APP_ERROR_NOT_FOUND, "No such terminal: %s.",
                             row_text(rows, row, "_asked"));
    return rows ? rows_json(rows, PQntuples(rows)) : NULL;
}

bool terminals_check_use(const json_t *record, GError **error)
{
    return json_has_text(record, "access", "participate") ||
           fail(error, APP_ERROR_FORBIDDEN, "This project is shared with you only to view.");
}

/* States */

bool terminals_store(Db *db, const json_t *ids, const json_t *states, GError **error)
{
    g_autofree char *asked = json_format(ids);
    g_autofree char *told = json_format(states);
    return change(
        db,
        "WITH stale AS (SELECT t.id AS terminal, s.* FROM terminals t LEFT JOIN json_to_recordset($2)"
        "  s (id uuid, version bigint, running boolean, exit_code integer, reason text, result jsonb,"
        "   log_bytes bigint) ON s.id = t.id"
        "  WHERE t.id IN (SELECT json_array_elements_text($1)::uuid) AND t.status = 'running'"
        "  AND (s.id IS NULL OR s.version > t.version) ORDER BY t.id FOR NO KEY UPDATE OF t),"
        " changed AS (UPDATE terminals t SET version = coalesce(s.version, t.version),"
        "  status = (CASE WHEN s.running THEN 'running' ELSE 'exited' END)::terminal_status,"
        "  exit_code = s.exit_code, log_bytes = coalesce(s.log_bytes, t.log_bytes),"
        "  reason = CASE WHEN s.id IS NULL THEN $3 ELSE s.reason END,"
        "  result = CASE WHEN s.id IS NOT NULL THEN s.result ELSE coalesce(t.result,"
        "   jsonb_build_object('by', 'lost', 'exit_code', NULL, 'message', $3::text, 'offset', 0,"
        "    'end_offset', t.log_bytes)) END"
        "  FROM stale s WHERE t.id = s.terminal RETURNING t.project_id)" SELECT_PROJECTS,
        DB_ARGS(asked, told, LOST), error);
}

static int backend_of(const json_t *id)
{
    const Id terminal = id_from(json_string_value(id) ?: "");
    return folder_backend(&terminal);
}

/* A new list of lists, each of the ids on one backend. */
static json_t *group_by_backend(const json_t *ids)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_t *id = json_array_get(ids, i);
        size_t place = 0;
        while (place < json_array_size(groups) &&
               backend_of(json_array_get(json_array_get(groups, place), 0)) != backend_of(id))
            place++;
        if (place == json_array_size(groups))
            json_array_append_new(groups, json_array());
        json_array_append(json_array_get(groups, place), id);
    }
    return groups;
}

/* The terminals are all on one backend. */
static bool call_roll(const TerminalUser *user, const json_t *ids, size_t wanted, int64_t wait_ms,
                      GError **error)
{
    const Folder place = { .id = folder_id_on(backend_of(json_array_get(ids, 0))) };
    json_auto_t *question = json_pack("{s:O, s:I, s:I}", "ids", ids, "wanted", (json_int_t)wanted,
                                      "wait_ms", (json_int_t)wait_ms);
    json_auto_t *roll = sandbox_ask_terminals(&place, "roll", question, user->cancel, error);
    return roll && terminals_store(user->db, ids, json_object_get(roll, "states"), error);
}

/* The terminals of another host that does not answer stay as they were last known. */
static bool call_rolls(const TerminalUser *user, const json_t *groups, GError **error)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *ids = json_array_get(groups, i);
        if (backend_of(json_array_get(ids, 0)) != BACKEND_BUILT_IN)
            call_roll(user, ids, 0, 0, NULL);
        else if (!call_roll(user, ids, 0, 0, error))
            return false;
    }
    return true;
}

/* No one sandbox can wait for terminals on several, so this watches what their keepers store. */
static bool await_stored(const TerminalUser *user, const json_t *ids, size_t wanted,
                         int64_t wait_ms, GError **error)
{
    g_autofree char *named = json_format(ids);
    g_auto(Cancel) never = { 0 };
    for (int64_t deadline = time_after_ms(wait_ms); time_left_ms(deadline) > 0;) {
        g_autoptr(PGresult) unfinished =
            db_query(user->db,
                     "SELECT FROM terminals WHERE result IS NULL"
                     " AND id IN (SELECT json_array_elements_text($1)::uuid)",
                     DB_ARGS(named), error);
        if (!unfinished || json_array_size(ids) - (size_t)PQntuples(unfinished) >= wanted)
            return unfinished != NULL;
        if (!cancel_sleep(user->cancel ?: &never, POLL_MS, error))
            return false;
    }
    return true;
}

bool terminals_await(const TerminalUser *user, const json_t *ids, size_t wanted, int64_t wait_ms,
                     GError **error)
{
    json_auto_t *groups = group_by_backend(ids);
    if (json_array_size(groups) == 1 && wanted > 0)
        return call_roll(user, ids, wanted, wait_ms, error);
    return call_rolls(user, groups, error) && await_stored(user, ids, wanted, wait_ms, error);
}

bool terminals_refresh(const TerminalUser *user, const char *project_id, GError **error)
{
    json_auto_t *running = db_query_record(
        user->db,
        "SELECT coalesce(json_agg(t.id), '[]') AS ids FROM terminals t"
        " JOIN projects p ON p.id = t.project_id WHERE status = 'running' AND may(p, $1, 'view')"
        " AND p.id = coalesce($2, p.id)",
        DB_ARGS(user->person, project_id), "terminal", error);
    return running && terminals_await(user, json_object_get(running, "ids"), 0, 0, error);
}

/* Requests */

static json_t *ask(const TerminalUser *user, const json_t *record, const char *verb,
                   const json_t *fields, GError **error)
{
    const Folder folder = { .id = id_from(json_get_text(record, "project_id")) };
    json_auto_t *label = json_copy((json_t *)fields);
    json_object_set(label, "id", json_object_get(record, "id"));
    return sandbox_ask_terminals(&folder, verb, label, user->cancel, error);
}

/* With no state, it is lost. */
static bool store_one(Db *db, const json_t *record, json_t *state, GError **error)
{
    json_auto_t *ids = json_pack("[O]", json_object_get(record, "id"));
    json_auto_t *states = json_pack("[O*]", state);
    return terminals_store(db, ids, states, error);
}

json_t *terminals_ask(const TerminalUser *user, const json_t *record, const char *verb,
                      const json_t *fields, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *answer = ask(user, record, verb, fields, &cause);
    if (error_is(cause, APP_ERROR_NOT_FOUND) && store_one(user->db, record, NULL, error))
        fail(error, APP_ERROR_CONFLICT, "That terminal has ended.");
    else if (cause && !error_is(cause, APP_ERROR_NOT_FOUND))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (answer &&
             (!json_object_get(answer, "version") || store_one(user->db, record, answer, error)))
        return g_steal_pointer(&answer);
    return NULL;
}

static json_t *read_lost_log(Db *db, const json_t *record, int64_t offset, GError **error)
{
    if (!store_one(db, record, NULL, error))
        return NULL;
    return db_query_record(
        db,
        "SELECT '' AS text, size AS offset, size AS next_offset, size - $2 AS dropped_bytes,"
        " size AS total_bytes, status, $3::integer AS columns, $4::integer AS rows"
        " FROM terminals, greatest(log_bytes, $2::bigint) size WHERE id = $1",
        DB_ARGS(json_get_text(record, "id"), DB_INT(offset), DB_INT(USUAL_COLUMNS),
                DB_INT(USUAL_ROWS)),
        "terminal", error);
}

json_t *terminals_read(const TerminalUser *user, const json_t *record, const json_t *fields,
                       GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *log = ask(user, record, "read", fields, &cause);
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        return read_lost_log(user->db, record, json_get_int(fields, "offset"), error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return log;
}

json_t *terminals_read_tail(const TerminalUser *user, const json_t *record, int64_t from,
                            int64_t end, size_t max_bytes, GError **error)
{
    json_auto_t *fields = json_pack("{s:I, s:o*, s:I, s:b}", "offset", (json_int_t)from,
                                    "end_offset", end < 0 ? NULL : json_integer(end), "max_bytes",
                                    (json_int_t)max_bytes, "tail", true);
    json_t *log = terminals_read(user, record, fields, error);
    if (log)
        json_object_set_new(log, "dropped_bytes", json_integer(json_get_int(log, "offset") - from));
    return log;
}

json_t *terminals_run(const TerminalUser *user, const json_t *record, const char *command,
                      int64_t wait_ms, size_t max_bytes, GError **error)
{
    json_auto_t *fields =
        json_pack("{s:s, s:I}", "command", command, "wait_ms", (json_int_t)wait_ms);
    json_auto_t *state = terminals_ask(user, record, "run", fields, error);
    if (!state)
        return NULL;
    json_t *result = json_object_get(state, "result");
    int64_t end = json_is_object(result) ? json_get_int(result, "end_offset") : -1;
    json_t *log = terminals_read_tail(user, record, json_get_int(state, "task_offset"), end,
                                      max_bytes, error);
    if (log)
        json_object_set(log, "result", result);
    return log;
}

bool terminals_close(const TerminalUser *user, const json_t *record, const char *reason,
                     GError **error)
{
    if (json_has_text(record, "status", "exited"))
        return true;
    g_autoptr(GError) cause = NULL;
    json_auto_t *fields = json_pack("{s:s}", "reason", reason);
    json_auto_t *state = terminals_ask(user, record, "close", fields, &cause);
    if (state || error_is(cause, APP_ERROR_CONFLICT))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool terminals_delete(const TerminalUser *user, const json_t *record, GError **error)
{
    return terminals_close(user, record, "Deleted.", error) &&
           change(
               user->db,
               "WITH changed AS (DELETE FROM terminals WHERE id = $1 RETURNING project_id)" SELECT_PROJECTS,
               DB_ARGS(json_get_text(record, "id")), error);
}

/* Opening */

/* Returns {access, author, email} of the person, if they may open a terminal there. */
static json_t *find_opener(const TerminalUser *user, const char *project_id, GError **error)
{
    json_auto_t *opener = db_query_record(
        user->db,
        "SELECT CASE WHEN may(p, $1, 'participate') THEN 'participate' END AS access,"
        " u.name AS author, u.email FROM projects p, users u"
        " WHERE p.id = $2 AND u.id = $1 AND may(p, $1, 'view')",
        DB_ARGS(user->person, project_id), "project", error);
    return opener && terminals_check_use(opener, error) ? g_steal_pointer(&opener) : NULL;
}

static json_t *start(const TerminalUser *user, const NewTerminal *wanted, const char *command,
                     GError **error)
{
    json_auto_t *opener = find_opener(user, wanted->project_id, error);
    if (!opener)
        return NULL;
    const Folder folder = { .id = id_from(wanted->project_id), .tree = wanted->tree };
    g_autofree char *origin = g_strjoin(" ", wanted->chat_id, wanted->run_id, NULL);
    json_auto_t *label = json_pack(
        "{s:s*, s:s*, s:s, s:s, s:b, s:i, s:i}", "command", command, "marker", wanted->marker,
        "person", user->person, "origin", origin, "network", wanted->network, "columns",
        wanted->columns ?: USUAL_COLUMNS, "rows", wanted->rows ?: USUAL_ROWS);
    parcel_name_tree(label, &folder);
    if (!wanted->chat_id && json_get_text(opener, "email")) {
        json_object_set(label, "author", json_object_get(opener, "author"));
        json_object_set(label, "email", json_object_get(opener, "email"));
    }
    return sandbox_ask_terminals(&folder, "open", label, user->cancel, error);
}

/* If no row comes of it, the keeper ends the terminal as a stray. */
json_t *terminals_open(const TerminalUser *user, const NewTerminal *wanted, GError **error)
{
    const char *command = text_is_blank(wanted->command) ? NULL : wanted->command;
    json_auto_t *state = start(user, wanted, command, error);
    if (!state)
        return NULL;

    const char *id = json_get_text(state, "id");
    const Id project = id_from(wanted->project_id);
    if (!id || backend_of(json_object_get(state, "id")) != folder_backend(&project))
        return fail_null(error, APP_ERROR_UPSTREAM, "The backend named a terminal of another's.");
    g_autofree char *name = text_summary(command ?: "Shell", NAME_CHARS);
    bool is_stored = change(
        user->db,
        "WITH old AS (DELETE FROM terminals WHERE id IN (SELECT id FROM terminals"
        "  WHERE project_id = $2 AND status = 'exited' ORDER BY id DESC OFFSET $8"
        "  FOR UPDATE SKIP LOCKED)),"
        " changed AS (INSERT INTO terminals (id, project_id, owner_id, chat_id, name, command, network)"
        "  VALUES ($1, $2, $3, $4, btrim($5), $6, $7) RETURNING project_id)" SELECT_PROJECTS,
        DB_ARGS(id, wanted->project_id, user->person, wanted->chat_id, wanted->name ?: name,
                command, DB_BOOL(wanted->network), DB_INT(KEPT_ENDED)),
        error);
    keeper_rouse(id);

    /* It may have ended before there was a row to note that in. */
    json_auto_t *ids = json_pack("[s]", id);
    return is_stored && terminals_await(user, ids, 0, 0, error) ? terminals_find(user, id, error)
                                                                : NULL;
}
