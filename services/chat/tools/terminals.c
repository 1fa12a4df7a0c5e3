/* terminals.c - Tools that work in the terminals of the chat's project, where people can watch.
 *
 * policy.c holds them to the agent's policy for shell.
 */
#include "common/settings.h"
#include "services/chat/terminals/keeper.h"
#include "services/chat/terminals/records.h"
#include "services/chat/tools/edits.h"
#include "services/chat/tools/tables.h"

enum {
    MAX_HELD_SECONDS = 60, /* a longer wait parks the run */
    MAX_PARKED_SECONDS = 24 * 60 * 60,
    STATUS_BYTES = 500, /* room in a result for what is said about one terminal */
    MAX_LISTED = 150,
};

static TerminalUser user_of(const ToolCall *call)
{
    return (TerminalUser){ call->db, call->run->owner.text, call->cancel };
}

static int64_t held_ms(const ToolCall *call)
{
    return CLAMP(call->max_ms, 0, tool_int(call, "wait_seconds") * 1000);
}

static size_t room_for_output(const ToolCall *call, size_t n_terminals)
{
    return MAX(call->max_bytes / n_terminals, STATUS_BYTES) - STATUS_BYTES;
}

static bool check_project(const ToolCall *call, GError **error)
{
    return call->project_id || fail(error, APP_ERROR_CONFLICT,
                                    "Terminals belong to a project, and this chat has none. "
                                    "Use shell.");
}

static bool check_is_here(const ToolCall *call, const json_t *record, GError **error)
{
    return json_has_text(record, "project_id", call->project_id ?: "") ||
           fail(error, APP_ERROR_NOT_FOUND, "No such terminal in this chat's project.");
}

static json_t *find(const ToolCall *call, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *record = terminals_find(&user, tool_text(call, "id"), error);
    return record && check_is_here(call, record, error) ? g_steal_pointer(&record) : NULL;
}

/* A task in a worktree must not reach other files through a terminal that is among them. */
static bool check_tree(const ToolCall *call, const json_t *record, GError **error)
{
    if (!*call->folder.tree.text)
        return true;
    g_autoptr(PGresult) rows =
        db_query(call->db, "SELECT FROM chats WHERE id = $1 AND tree_id = $2",
                 DB_ARGS(json_get_text(record, "chat_id"), call->folder.tree.text), error);
    return rows &&
           (PQntuples(rows) > 0 ||
            fail(error, APP_ERROR_FORBIDDEN,
                 "That terminal is outside your worktree: you may only read it. Open your own."));
}

/* A person's shell may be logged in somewhere, and another agent's may have the network. */
static json_t *find_to_use(const ToolCall *call, GError **error)
{
    json_auto_t *record = find(call, error);
    if (!record || !terminals_check_use(record, error))
        return NULL;
    if (!json_get_text(record, "chat_id") ||
        !json_has_text(record, "owner_id", call->run->owner.text))
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "That terminal is someone else's: you may only read it. Open your own.");
    if (json_get_bool(record, "network") && !call->network)
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "That terminal has the network, which you have not. Open your own.");
    return check_tree(call, record, error) ? g_steal_pointer(&record) : NULL;
}

/* Telling the model */

static void append_output(GString *text, const json_t *log)
{
    if (json_get_int(log, "dropped_bytes") > 0)
        g_string_append_printf(text, "[%" G_GINT64_FORMAT " earlier bytes are left out]\n",
                               json_get_int(log, "dropped_bytes"));
    g_string_append(text, json_get_text(log, "text"));
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static void append_result(GString *text, const json_t *result)
{
    if (!json_is_object(result))
        g_string_append(text, "Not finished.");
    else if (json_has_text(result, "by", "marker"))
        g_string_append(text, "It printed the marker.");
    else if (json_has_text(result, "by", "done"))
        g_string_append(text, json_get_int(result, "exit_code") ? "It said that it failed."
                                                                : "It said that it is done.");
    else if (!json_has_text(result, "by", "lost"))
        g_string_append_printf(text, "Exit code %d.", (int)json_get_int(result, "exit_code"));
    if (json_get_text(result, "message"))
        g_string_append_printf(text, " %s", json_get_text(result, "message"));
}

static void append_standing(GString *text, const json_t *record)
{
    g_string_append_printf(text, "Terminal %s, “%s”, %s. ", json_get_text(record, "id"),
                           json_get_text(record, "name"), json_get_text(record, "status"));
    append_result(text, json_object_get(record, "result"));
}

static void note_terminal(ToolResult *result, const json_t *record)
{
    json_object_set(result->details, "terminal_id", json_object_get(record, "id"));
}

/* The output of its last task, or the newest while that goes on. */
static json_t *read_outcome(const ToolCall *call, const json_t *record, size_t max_bytes,
                            GError **error)
{
    const TerminalUser user = user_of(call);
    const json_t *result = json_object_get(record, "result");
    return terminals_read_tail(&user, record, json_get_int(result, "offset"),
                               json_is_object(result) ? json_get_int(result, "end_offset") : -1,
                               max_bytes, error);
}

/* Tools */

static json_t *open_terminal(const ToolCall *call, GError **error)
{
    const TerminalUser user = user_of(call);
    const NewTerminal wanted = {
        .project_id = call->project_id,
        .name = tool_text(call, "name"),
        .command = tool_text(call, "command"),
        .marker = tool_text(call, "marker"),
        .network = call->network,
        .chat_id = call->run->chat.text,
        .run_id = call->run->id.text,
        .tree = call->folder.tree,
    };
    return check_project(call, error) ? terminals_open(&user, &wanted, error) : NULL;
}

static bool create(const ToolCall *call, ToolResult *result, GError **error)
{
    json_auto_t *record = open_terminal(call, error);
    if (!record)
        return false;
    if (tool_text(call, "command"))
        edits_note_gap(call);
    note_terminal(result, record);
    g_string_printf(result->text, "Opened terminal %s.", json_get_text(record, "id"));
    return true;
}

/* Returns as terminals_run() does. */
static json_t *await_command(const ToolCall *call, const json_t *opened, GError **error)
{
    const TerminalUser user = user_of(call);
    const char *id = json_get_text(opened, "id");
    json_auto_t *ids = json_pack("[s]", id);
    json_auto_t *record = terminals_await(&user, ids, 1, held_ms(call), error)
                              ? terminals_find(&user, id, error)
                              : NULL;
    json_t *log = record ? read_outcome(call, record, room_for_output(call, 1), error) : NULL;
    if (log)
        json_object_set(log, "result", json_object_get(record, "result"));
    return log;
}

/* Returns as terminals_run() does, and notes the terminal in result. */
static json_t *run_command(const ToolCall *call, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    bool is_new = !tool_text(call, "id");
    json_auto_t *record = is_new ? open_terminal(call, error) : find_to_use(call, error);
    if (!record)
        return NULL;
    note_terminal(result, record);
    json_t *log = is_new ? await_command(call, record, error)
                         : terminals_run(&user, record, tool_text(call, "command"), held_ms(call),
                                         room_for_output(call, 1), error);
    const json_t *outcome = json_object_get(log, "result");
    if (!json_has_text(outcome, "by", "exit") && !json_has_text(outcome, "by", "command"))
        edits_note_gap(call);
    return log;
}

/* What the command changes while the call waits for it belongs to the turn, as with shell. */
static bool run(const ToolCall *call, ToolResult *result, GError **error)
{
    bool is_watched = edits_begin(call, held_ms(call));
    json_auto_t *log = run_command(call, result, error);
    if (is_watched)
        edits_end(call);
    if (!log)
        return false;

    const json_t *outcome = json_object_get(log, "result");
    json_t *exit_code = json_object_get(outcome, "exit_code");
    if (json_is_integer(exit_code))
        json_object_set(result->details, "exit_code", exit_code);
    append_output(result->text, log);
    g_string_append_printf(result->text, "[Terminal %s. ",
                           json_get_text(result->details, "terminal_id"));
    append_result(result->text, outcome);
    g_string_append(result->text, json_is_object(outcome) ? "]" : " terminal_wait waits for it.]");
    return true;
}

static bool pass_on(const ToolCall *call, const char *verb, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *record = find_to_use(call, error);
    json_auto_t *answer =
        record ? terminals_ask(&user, record, verb, call->arguments, error) : NULL;
    if (!answer)
        return false;
    edits_note_gap(call);
    note_terminal(result, record);
    g_string_assign(result->text, "Sent.");
    return true;
}

static bool send_text(const ToolCall *call, ToolResult *result, GError **error)
{
    return pass_on(call, "send", result, error);
}

static bool type_keys(const ToolCall *call, ToolResult *result, GError **error)
{
    return pass_on(call, "type", result, error);
}

static bool read_log(const ToolCall *call, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *record = find(call, error);
    json_auto_t *fields =
        json_pack("{s:I, s:b, s:I, s:I}", "offset", (json_int_t)tool_int(call, "offset"), "tail",
                  !json_object_get(call->arguments, "offset"), "max_bytes",
                  (json_int_t)room_for_output(call, 1), "wait_ms", (json_int_t)held_ms(call));
    json_auto_t *log = record ? terminals_read(&user, record, fields, error) : NULL;
    if (!log)
        return false;

    note_terminal(result, record);
    append_output(result->text, log);
    g_string_append_printf(result->text,
                           "[Bytes %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                           " of %" G_GINT64_FORMAT "; %s]",
                           json_get_int(log, "offset"), json_get_int(log, "next_offset"),
                           json_get_int(log, "total_bytes"), json_get_text(log, "status"));
    return true;
}

static bool list(const ToolCall *call, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    if (!check_project(call, error) || !terminals_refresh(&user, call->project_id, error))
        return false;
    g_autoptr(PGresult) rows = db_query(
        call->db,
        SELECT_TERMINALS " WHERE me.id = $1 AND p.id = $2 ORDER BY t.status, t.id DESC LIMIT $3",
        DB_ARGS(user.person, call->project_id, DB_INT(MAX_LISTED)), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *record = row_json(rows, row);
        append_standing(result->text, record);
        g_string_append_c(result->text, '\n');
    }
    if (rows && PQntuples(rows) == 0)
        g_string_assign(result->text, "This project has no terminals.");
    return rows != NULL;
}

static bool close_one(const ToolCall *call, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *record = find_to_use(call, error);
    if (!record || !terminals_close(&user, record, "Closed by its agent.", error))
        return false;
    g_string_assign(result->text, "Closed. Its log can still be read.");
    return true;
}

/* Waiting */

static json_t *find_awaited(const ToolCall *call, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *records =
        terminals_find_all(&user, json_object_get(call->arguments, "ids"), error);
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!check_is_here(call, json_array_get(records, i), error))
            return NULL;
    if (records && json_array_size(records) == 0)
        return fail_null(error, APP_ERROR_INVALID, "ids must name a terminal.");
    return g_steal_pointer(&records);
}

/* Until when it waits is settled the first time that the call is made. */
static PGresult *note_wait(const ToolCall *call, size_t count, GError **error)
{
    g_autofree char *ids = json_format(json_object_get(call->arguments, "ids"));
    int64_t wanted = MIN(tool_int(call, "count") ?: (int64_t)count, (int64_t)count);
    return db_query(
        call->db,
        "INSERT INTO terminal_waits AS w VALUES ($1, $2,"
        "  array(SELECT DISTINCT json_array_elements_text($3)::uuid), $4, now() + $5::interval)"
        " ON CONFLICT (run_id) DO UPDATE SET call_id = $2, terminal_ids = excluded.terminal_ids,"
        "  wanted = $4, ends_at = CASE w.call_id WHEN $2 THEN w.ends_at ELSE excluded.ends_at END"
        " RETURNING is_met(w), ceil(1000 * date_part('epoch', ends_at - now()))::bigint AS ms_left",
        DB_ARGS(call->run->id.text, call->id, ids, DB_INT(wanted),
                DB_INT(tool_int(call, "timeout_seconds"))),
        error);
}

static bool collect(const ToolCall *call, GString *text, GError **error)
{
    json_auto_t *records = find_awaited(call, error);
    size_t count = json_array_size(records);
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(records, i);
        size_t room = room_for_output(call, count);
        json_auto_t *log = room > 0 ? read_outcome(call, record, room, error) : NULL;
        if (room > 0 && !log)
            return false;
        append_standing(g_string_append_c(text, '\n'), record);
        if (log)
            append_output(g_string_append_c(text, '\n'), log);
    }
    return records && db_exec(call->db, "DELETE FROM terminal_waits WHERE run_id = $1",
                              DB_ARGS(call->run->id.text), error);
}

static bool wait_for(const ToolCall *call, ToolResult *result, GError **error)
{
    const TerminalUser user = user_of(call);
    json_auto_t *records = find_awaited(call, error);
    size_t count = json_array_size(records);
    if (!records ||
        !terminals_await(&user, json_object_get(call->arguments, "ids"), count, 0, error))
        return false;
    g_autoptr(PGresult) wait = note_wait(call, count, error);
    if (!wait)
        return false;

    bool is_met = row_bool(wait, 0, "is_met");
    if (is_met || row_int(wait, 0, "ms_left") <= 0) {
        g_string_assign(result->text, is_met ? "The wait is over.\n"
                                             : "The time is up. Those not finished go on.\n");
        return collect(call, result->text, error);
    }
    keeper_rouse("");
    g_string_printf(result->text, "Waiting for %zu terminal%s.", count, count == 1 ? "" : "s");
    /* Asking again in time keeps a silent terminal from being closed as idle. */
    int64_t half_idle_ms = (int64_t)settings.terminal_idle_seconds * 1000 / 2;
    result->wait = (RunWait){ WAIT_TERMINALS, MIN(row_int(wait, 0, "ms_left"), half_idle_ms),
                              result->text->str };
    return true;
}

#define TERMINAL_FIELD "id", FIELD_ID, .about = "The terminal."
#define COMMAND_FIELD "command", FIELD_TEXT, .max = TERMINAL_MAX_CHARS
#define HELD_FIELD "wait_seconds", FIELD_INTEGER, .max = MAX_HELD_SECONDS

const Tool terminal_tools[] = {
    {
        .name = "terminal_run",
        .description = "Run a command in a visible terminal, where people can watch it, and get its"
                       " output and exit code. One that takes longer goes on.",
        .input = SHAPE({ COMMAND_FIELD, .min = 1 },
                       { "id", FIELD_ID, .optional = true,
                         .about = "A shell from terminal_create. By default, a new terminal." },
                       { TERMINAL_NAME_FIELD }, { HELD_FIELD, .fallback = "60" }),
        .effect = TOOL_SANDBOXED,
        .uses_network = true,
        .run = run,
    },
    {
        .name = "terminal_create",
        .description = "Open a visible terminal in the project: a shell, a server or an interactive"
                       " program. In it, `covey-done [--failed] MESSAGE` ends a terminal_wait.",
        .input = SHAPE({ COMMAND_FIELD, .optional = true, .about = "Without one, it is a shell." },
                       { TERMINAL_NAME_FIELD }, { TERMINAL_MARKER_FIELD }),
        .effect = TOOL_SANDBOXED,
        .uses_network = true,
        .run = create,
    },
    {
        .name = "terminal_send",
        .description = "Paste text into the program in a terminal, and press Enter.",
        .input = SHAPE({ TERMINAL_FIELD }, TERMINAL_SENDING_FIELDS),
        .effect = TOOL_SANDBOXED,
        .uses_network = true,
        .run = send_text,
    },
    {
        .name = "terminal_keys",
        .description = "Press keys in a terminal, such as Ctrl-C to interrupt its program.",
        .input = SHAPE({ TERMINAL_FIELD },
                       { "keys", FIELD_TEXT, .min = 1, .max = TERMINAL_MAX_CHARS,
                         .about = "Passed on exactly: \\r is Enter, and \\u0003 is Ctrl-C." }),
        .effect = TOOL_SANDBOXED,
        .uses_network = true,
        .run = type_keys,
    },
    {
        .name = "terminal_read",
        .description = "Read what a terminal has printed, as clean text.",
        .input = SHAPE({ TERMINAL_FIELD },
                       { "offset", FIELD_INTEGER, .optional = true,
                         .about = "Where the last read ended. By default, you get the newest." },
                       { HELD_FIELD, .fallback = "0", .about = "Wait this long for more." }),
        .effect = TOOL_READS,
        .polls = true,
        .run = read_log,
    },
    {
        .name = "terminal_wait",
        .description =
            "Wait, at no cost, for terminals to finish: to exit, end the command that you"
            " ran, run covey-done or print their marker. It gives their output.",
        .input = SHAPE({ TERMINAL_IDS_FIELD }, { TERMINAL_COUNT_FIELD },
                       { "timeout_seconds", FIELD_INTEGER, .fallback = "3600", .min = 1,
                         .max = MAX_PARKED_SECONDS }),
        .effect = TOOL_READS,
        .polls = true,
        .boundary = BOUNDARY_DURABLE_WAIT,
        .run = wait_for,
    },
    {
        .name = "terminal_list",
        .description = "List the project's terminals, and how each stands.",
        .input = &empty_shape,
        .effect = TOOL_READS,
        .polls = true,
        .run = list,
    },
    {
        .name = "terminal_close",
        .description = "Close a terminal, which ends all that runs in it.",
        .input = SHAPE({ TERMINAL_FIELD }),
        .effect = TOOL_SANDBOXED,
        .run = close_one,
    },
    { 0 },
};
