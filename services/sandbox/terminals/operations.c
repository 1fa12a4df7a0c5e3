/* operations.c - The sandbox's requests about terminals. All that they carry is in their labels. */
#include "services/sandbox/operations.h"

#include "common/error.h"
#include "common/sandbox/parcel.h"
#include "services/sandbox/terminals/opening.h"
#include "services/sandbox/terminals/roll.h"
#include "services/sandbox/terminals/typing.h"

enum { MAX_WAIT_MS = 10 * 60 * 1000, CLOSE_PATIENCE_MS = 10 * 1000 };

#define TERMINAL_FIELD "id", FIELD_ID, .about = "The terminal."
#define WAIT_FIELD "wait_ms", FIELD_INTEGER, .fallback = "0", .max = MAX_WAIT_MS

static const Shape reading_shape = {
    .fields = FIELDS({ TERMINAL_FIELD }, { "offset", FIELD_INTEGER, .fallback = "0" },
                     { "end_offset", FIELD_INTEGER, .optional = true },
                     { "max_bytes", FIELD_INTEGER, .max = TERMINAL_LOG_BYTES },
                     { "tail", FIELD_BOOLEAN, .fallback = "false" },
                     { "format", FIELD_TEXT, .choices = TERMINAL_FORMATS, .fallback = "\"text\"" },
                     { WAIT_FIELD }),
};

static const Shape keys_shape = {
    .fields = FIELDS({ TERMINAL_FIELD }, { "keys", FIELD_TEXT, .max = TERMINAL_MAX_CHARS }),
};

static const Shape size_shape = {
    .fields =
        FIELDS({ TERMINAL_FIELD }, { "columns", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE },
               { "rows", FIELD_INTEGER, .min = 1, .max = TERMINAL_MAX_SIDE }),
};

static const Shape sending_shape = {
    .fields = FIELDS({ TERMINAL_FIELD }, { "text", FIELD_TEXT, .max = TERMINAL_MAX_CHARS },
                     { "enter", FIELD_BOOLEAN, .fallback = "true" }, { TERMINAL_MARKER_FIELD },
                     { TERMINAL_READY_FIELD }),
};

static const Shape running_shape = {
    .fields = FIELDS({ TERMINAL_FIELD }, { "command", FIELD_TEXT, .max = TERMINAL_MAX_CHARS },
                     { WAIT_FIELD }),
};

static const Shape closing_shape = {
    .fields = FIELDS({ TERMINAL_FIELD }, { "reason", FIELD_TEXT, .min = 1 }),
};

static const Shape roll_shape = {
    .fields =
        FIELDS({ "ids", FIELD_ID, .list = true }, { "wanted", FIELD_INTEGER, .fallback = "0" },
               { "are_all", FIELD_BOOLEAN, .fallback = "false" }, { WAIT_FIELD }),
};

static const Shape change_shape = {
    .fields = FIELDS({ "seen", FIELD_INTEGER, .about = "The last answer's." }, { WAIT_FIELD }),
};

static Terminal *find(const Caller *caller, GError **error)
{
    return roll_find(&caller->folder, json_get_text(caller->label, "id"), error);
}

static int64_t deadline_of(const Caller *caller)
{
    return time_after_ms(json_get_int(caller->label, "wait_ms"));
}

/* Takes the reference to label. */
static bool answer(Caller *caller, json_t *label)
{
    caller_answer(caller, parcel_new(label));
    json_decref(label);
    return true;
}

static bool answer_state(Caller *caller, Terminal *terminal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    return answer(caller, terminal_state(terminal));
}

static View view_of(const json_t *label)
{
    if (json_has_text(label, "format", "text"))
        return VIEW_TEXT;
    return json_has_text(label, "format", "raw") ? VIEW_RAW : VIEW_SCREEN;
}

/* Needs the terminal's lock. Fills text, and returns the rest of the answer. */
static json_t *copy_log(const Terminal *terminal, const json_t *label, GString *text)
{
    const Scrollback *log = &terminal->log;
    int64_t offset = json_get_int(label, "offset");
    int64_t max_bytes = json_get_int(label, "max_bytes");
    int64_t end =
        json_object_get(label, "end_offset") ? json_get_int(label, "end_offset") : log->end;
    int64_t from = MAX(offset, scrollback_start(log));
    int64_t dropped = from - offset;

    end = CLAMP(end, from, log->end);
    if (json_get_bool(label, "tail"))
        from = MAX(from, end - max_bytes);
    end = MIN(end, from + max_bytes);
    scrollback_read(log, from, end, view_of(label), text);
    return json_pack("{s:I, s:I, s:I, s:I, s:s, s:i, s:i}", "offset", (json_int_t)from,
                     "next_offset", (json_int_t)end, "dropped_bytes", (json_int_t)dropped,
                     "total_bytes", (json_int_t)log->end, "status",
                     terminal->running ? "running" : "exited", "columns", terminal->columns, "rows",
                     terminal->rows);
}

static json_t *await_log(const Caller *caller, Terminal *terminal, GString *text, GError **error)
{
    int64_t offset = json_get_int(caller->label, "offset");
    int64_t deadline = deadline_of(caller);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    if (offset > terminal->log.end)
        return fail_null(error, APP_ERROR_INVALID,
                         "offset is past the end of the log, which is at %" G_GINT64_FORMAT ".",
                         terminal->log.end);
    terminal->used_at = g_get_monotonic_time();
    while (terminal->running && terminal->log.end == offset &&
           g_cond_wait_until(&terminal->changed, &terminal->lock, deadline))
        continue;
    return copy_log(terminal, caller->label, text);
}

/* The text follows the label, which saves encoding it twice. */
static bool read_log(Caller *caller, GError **error)
{
    g_autoptr(Terminal) terminal = find(caller, error);
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *label = terminal ? await_log(caller, terminal, text, error) : NULL;
    if (label)
        caller_answer(caller, g_string_append_len(parcel_new(label), text->str, (gssize)text->len));
    return label != NULL;
}

static bool type_keys(Caller *caller, GError **error)
{
    g_autoptr(Terminal) terminal = find(caller, error);
    return terminal && typing_keys(terminal, json_get_text(caller->label, "keys"), error) &&
           answer(caller, json_object());
}

static bool resize(Caller *caller, GError **error)
{
    g_autoptr(Terminal) terminal = find(caller, error);
    return terminal &&
           typing_resize(terminal, (int)json_get_int(caller->label, "columns"),
                         (int)json_get_int(caller->label, "rows"), error) &&
           answer(caller, json_object());
}

static bool send_text(Caller *caller, GError **error)
{
    const Sending sending = {
        .text = json_get_text(caller->label, "text"),
        .marker = json_get_text(caller->label, "marker"),
        .enter = json_get_bool(caller->label, "enter"),
        .ready_ms = json_get_int(caller->label, "ready_seconds") * 1000,
    };
    g_autoptr(Terminal) terminal = find(caller, error);
    return terminal && typing_send(terminal, &sending, error) && answer_state(caller, terminal);
}

/* Answers with the state, and task_offset: where the command's output begins, as far as is known.
 */
static bool run_command(Caller *caller, GError **error)
{
    int64_t deadline = deadline_of(caller);
    int64_t task = 0;
    g_autoptr(Terminal) terminal = find(caller, error);
    if (!terminal || !typing_run(terminal, json_get_text(caller->label, "command"), &task, error))
        return false;

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    while (terminal->task == task && !terminal->result &&
           g_cond_wait_until(&terminal->changed, &terminal->lock, deadline))
        continue;
    if (terminal->task != task)
        return fail(error, APP_ERROR_CONFLICT,
                    "The command was entered, but somebody has since given the terminal other "
                    "work. Its log shows what happened.");
    json_t *state = terminal_state(terminal);
    json_object_set_new(state, "task_offset", json_integer(terminal->task_offset));
    return answer(caller, state);
}

static bool close_terminal(Caller *caller, GError **error)
{
    g_autoptr(Terminal) terminal = find(caller, error);
    if (!terminal)
        return false;
    terminal_stop(terminal, json_get_text(caller->label, "reason"));

    int64_t deadline = time_after_ms(CLOSE_PATIENCE_MS);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    while (terminal->running && g_cond_wait_until(&terminal->changed, &terminal->lock, deadline))
        continue;
    return answer(caller, terminal_state(terminal));
}

static bool call_roll(Caller *caller, GError **error G_GNUC_UNUSED)
{
    const Id *store = &caller->folder.store;
    const json_t *ids = json_object_get(caller->label, "ids");
    int n_running = json_get_bool(caller->label, "are_all") ? roll_keep_only(store, ids) : 0;
    json_t *states =
        roll_call(store, ids, (size_t)json_get_int(caller->label, "wanted"), deadline_of(caller));
    return answer(caller, json_pack("{s:o, s:i}", "states", states, "n_running", n_running));
}

static bool await_change(Caller *caller, GError **error G_GNUC_UNUSED)
{
    int64_t seen = roll_await_change(json_get_int(caller->label, "seen"), deadline_of(caller));
    return answer(caller, json_pack("{s:I}", "seen", (json_int_t)seen));
}

static const struct {
    const char *name;
    const Shape *shape;
    Serve serve;
} verbs[] = {
    { "open", &opening_shape, opening_serve },   { "read", &reading_shape, read_log },
    { "type", &keys_shape, type_keys },          { "resize", &size_shape, resize },
    { "send", &sending_shape, send_text },       { "run", &running_shape, run_command },
    { "close", &closing_shape, close_terminal }, { "roll", &roll_shape, call_roll },
    { "change", &change_shape, await_change },
};

static json_t *handle(Request *request, GError **error)
{
    const char *verb = strchr(request->operation->name, ' ') + 1;
    size_t i = 0;
    while (!g_str_equal(verbs[i].name, verb))
        i++;
    return caller_serve(request, verbs[i].shape, verbs[i].serve, error);
}

#define VERB(verb, summary)                                                                        \
    "POST", "/sandbox/folders/{id}/terminal-" verb, "terminals " verb, ACCESS_SIGNED, handle,      \
        summary, .upload = true, .media_type = PARCEL_TYPE

const Operation pty_operations[] = {
    { VERB("open", "Open a terminal") },
    { VERB("read", "Read a terminal's log, or wait for more of it") },
    { VERB("type", "Press keys in a terminal") },
    { VERB("resize", "Change a terminal's size") },
    { VERB("send", "Paste text into a terminal, and press Enter") },
    { VERB("run", "Run a command in a terminal's shell") },
    { VERB("close", "End a terminal") },
    { VERB("roll", "Give the states of terminals, in any folder") },
    { VERB("change", "Wait for the state of any terminal to change") },
    { 0 },
};
