/* files_turn.c - The verbs about a turn's edits. Each takes the run's id as `run`. */
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_program.h"
#include "services/sandbox/inside/files_text.h"
#include "services/sandbox/inside/files_verbs.h"
#include "services/sandbox/inside/history.h"

enum { MAX_DIFF_BYTES = 1024 * 1024, NAMED_FILES = 10 };

bool files_begin_command(const json_t *arguments, FileAnswer *answer G_GNUC_UNUSED, GError **error)
{
    g_auto(Descriptor) lock = history_lock(error);
    if (lock >= 0)
        history_begin_command(json_get_text(arguments, "run"), json_get_int(arguments, "seconds"));
    return lock >= 0;
}

bool files_end_command(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = history_lock(error);
    if (lock >= 0)
        answer->data = json_integer(history_end_command(json_get_text(arguments, "run")));
    return lock >= 0;
}

static json_t *describe(const Log *log, GError **error)
{
    json_auto_t *edits = log_describe(log);
    if (json_array_size(json_object_get(edits, "items")) == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND, "That turn's edits are no longer kept.");
    return g_steal_pointer(&edits);
}

bool files_edits(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *run = json_get_text(arguments, "run");
    g_auto(Descriptor) lock = history_lock(error);
    if (lock < 0)
        return false;
    bool is_watched = history_is_watching(run);
    g_autoptr(Log) log = log_open(run);
    if (is_watched)
        log_mark_incomplete(log); /* so far, and so it is not saved */
    answer->data = describe(log, error);
    return answer->data != NULL;
}

bool files_diff(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = history_lock(error);
    g_autoptr(Log) log = log_open(json_get_text(arguments, "run"));
    g_auto(Change) change = { 0 };
    if (lock < 0 || !log_load(log, json_get_text(arguments, "path"), &change, error))
        return false;

    g_autoptr(GString) nothing = g_string_new(NULL);
    const GString *before = change.before.content ?: nothing;
    const GString *after = change.after.content ?: nothing;
    if (!content_check_text(before, "", NULL) || !content_check_text(after, "", NULL))
        answer->diff = g_string_new("\\ The file is not UTF-8 text\n");
    else if (!g_string_equal(before, after))
        answer->diff = program_diff(change.path, before, after, MAX_DIFF_BYTES);
    else if (change.before.exists && change.after.exists)
        g_string_printf(answer->diff = g_string_new(NULL), "\\ Its mode went from %o to %o\n",
                        change.before.mode, change.after.mode);
    else
        answer->diff = g_string_new("\\ The file is empty\n");
    return true;
}

/* Undoing and redoing */

typedef struct {
    const Log *log;
    bool is_undo;
    GPtrArray *ready; /* paths, which the edits own */
    json_t *blocked;  /* paths with a change that is not, or may not be, the turn's */
    json_t *left;     /* those, and the ones with no copy */
} Move;

static void move_clear(Move *move)
{
    g_ptr_array_unref(move->ready);
    json_decref(move->blocked);
    json_decref(move->left);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Move, move_clear)

static bool is_on_disk(const char *path, const Version *version)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) now = disk_load(path, &cause);
    if (!version->exists)
        return error_is(cause, APP_ERROR_NOT_FOUND);
    return now && g_string_equal(now, version->content) && disk_mode(path) == version->mode;
}

/* A file that is already as it should be needs nothing, so a move that was cut off can be repeated.
 */
static void consider(Move *move, const json_t *item)
{
    const char *path = json_get_text(item, "path");
    g_auto(Change) change = { 0 };
    bool has_copies = log_load(move->log, path, &change, NULL);
    if (has_copies && is_on_disk(path, move->is_undo ? &change.before : &change.after))
        return;
    if (has_copies && !json_get_text(item, "problem") &&
        is_on_disk(path, move->is_undo ? &change.after : &change.before)) {
        g_ptr_array_add(move->ready, (char *)path);
        return;
    }
    json_array_append_new(move->left, json_string(path));
    if (has_copies)
        json_array_append_new(move->blocked, json_string(path));
}

static bool refuse(const Move *move, const char *reason, const json_t *paths, GError **error)
{
    size_t count = json_array_size(paths);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, NAMED_FILES); i++)
        g_string_append_printf(names, "%s %s", i > 0 ? "," : "",
                               json_string_value(json_array_get(paths, i)));
    if (count > NAMED_FILES)
        g_string_append_printf(names, " and %zu more", count - NAMED_FILES);
    return fail(error, APP_ERROR_CONFLICT, "Nothing was %s, because %s%s.",
                move->is_undo ? "undone" : "redone", reason, names->str);
}

/* What the turn added may be all that is left of a file with no copy, as after gzip. */
static bool check_whole(const Move *move, bool is_complete, GError **error)
{
    if (json_array_size(move->blocked) > 0)
        return refuse(move, "that could overwrite other changes to", move->blocked, error);
    if (move->is_undo && json_array_size(move->left) > 0)
        return refuse(move, "there is no copy of", move->left, error);
    return !move->is_undo || is_complete ||
           refuse(move, "not all of that turn's edits were recorded", NULL, error);
}

static bool apply(const Move *move, const char *path, GError **error)
{
    g_auto(Change) change = { 0 };
    if (!log_load(move->log, path, &change, error))
        return false;
    const Version *from = move->is_undo ? &change.after : &change.before;
    const Version *to = move->is_undo ? &change.before : &change.after;
    if (!to->exists)
        return disk_withdraw(path, from->content, error);
    const Saving terms = { .basis = from->content, .is_new = !from->exists, .mode = &to->mode };
    return disk_save(path, to->content, terms, error);
}

static bool apply_all(Move *move, GError **error)
{
    bool is_done = true;
    for (unsigned i = 0; is_done && i < move->ready->len; i++)
        is_done = apply(move, move->ready->pdata[i], error);
    g_ptr_array_add(move->ready, NULL);
    history_note_others((const char *const *)move->ready->pdata);
    if (!is_done)
        g_prefix_error(error, "It stopped partway; trying again goes on from there. ");
    return is_done;
}

bool files_revert(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *run = json_get_text(arguments, "run");
    g_auto(Descriptor) lock = history_lock(error);
    if (lock >= 0 && history_is_watching(run))
        return fail(error, APP_ERROR_INVALID,
                    "That turn's last command has not yet been recorded. Try again shortly.");
    g_autoptr(Log) log = log_open(run);
    json_auto_t *edits = lock < 0 ? NULL : describe(log, error);
    if (!edits)
        return false;

    g_auto(Move) move = { log, json_get_bool(arguments, "undo"), g_ptr_array_new(), json_array(),
                          json_array() };
    const json_t *items = json_object_get(edits, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        consider(&move, json_array_get(items, i));

    bool is_complete = json_get_bool(edits, "complete") && !json_get_bool(arguments, "has_gaps");
    if (!json_get_bool(arguments, "partly") && !check_whole(&move, is_complete, error))
        return false;
    answer->data = json_pack("{s:O}", "left", move.left);
    return apply_all(&move, error);
}
