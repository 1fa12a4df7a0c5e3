/* files_write.c - The verbs that change a file. */
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_program.h"
#include "services/sandbox/inside/files_replace.h"
#include "services/sandbox/inside/files_text.h"
#include "services/sandbox/inside/files_verbs.h"
#include "services/sandbox/inside/history.h"

#include <inttypes.h>

enum { MAX_COMPARED_BYTES = 4 * 1024 * 1024, MAX_DIFF_BYTES = 64 * 1024 };

/* before is NULL for a file too large to load. A remark begins with a backslash, as diff's own do.
 */
static GString *describe_change(const char *path, const GString *before, const GString *after)
{
    if (!before || MAX(before->len, after->len) > MAX_COMPARED_BYTES)
        return g_string_new("\\ The file is too large to compare\n");

    return program_diff(path, before, after, MAX_DIFF_BYTES);
}

static bool change(const json_t *arguments, FileAnswer *answer, Version before,
                   const GString *after, GError **error)
{
    /* Saving comes last, so that running out of time cannot hide a change. */
    g_autoptr(GString) diff = describe_change(answer->path, before.content, after);
    const Saving terms = { .basis =
                               before.content && before.content->len > 0 ? before.content : NULL };
    if (!disk_save(answer->path, after, terms, error))
        return false;
    answer->diff = g_steal_pointer(&diff);

    before.mode = disk_mode(answer->path);
    const Change made = { answer->path, before, { true, before.mode, after } };
    answer->data = json_integer(history_note_edit(json_get_text(arguments, "run"), &made));
    return true;
}

/* path is resolved, and is later opened without following any link, so its text is the truth. */
static bool check_place(const char *path, const char *folder, GError **error)
{
    return !folder || (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/') ||
           fail(error, APP_ERROR_FORBIDDEN,
                "In this mode you can write only under %s/, and that path leads to %s.", folder,
                path);
}

/* Sets the answer's path, and takes the folder's lock. */
static Descriptor begin(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *path = json_get_text(arguments, "path");
    if (g_str_has_suffix(path, "/")) {
        fail(error, APP_ERROR_INVALID, "%s names a folder. Add the file's name.", path);
        return -1;
    }
    answer->path = disk_resolve(path, error);
    if (!answer->path || !check_place(answer->path, json_get_text(arguments, "only_under"), error))
        return -1;
    return history_lock(error);
}

bool files_write(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = begin(arguments, answer, error);
    if (lock < 0)
        return false;

    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) before = disk_load(answer->path, &cause);
    bool is_new = error_is(cause, APP_ERROR_NOT_FOUND);
    if (is_new) {
        before = g_string_new(NULL);
    } else if (!before && !error_is(cause, APP_ERROR_TOO_LARGE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }

    g_autoptr(GString) after = content_restyle(json_get_text(arguments, "content"), before);
    if (!change(arguments, answer, (Version){ !is_new, .content = before }, after, error))
        return false;
    g_string_printf(answer->text, "%s %s (%zu bytes).", is_new ? "Created" : "Replaced",
                    answer->path, after->len);
    return true;
}

static GString *edit(const GString *before, const char *path, Replacement *replacement,
                     GError **error)
{
    if (!content_check_text(before, path, error))
        return NULL;
    g_autoptr(GString) after = content_replace(before, replacement, error);
    if (after && g_string_equal(before, after))
        return fail_null(error, APP_ERROR_INVALID, "new_text is the same as old_text.");
    return g_steal_pointer(&after);
}

bool files_edit(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = begin(arguments, answer, error);
    g_autoptr(GString) before = lock < 0 ? NULL : disk_load(answer->path, error);
    if (!before)
        return false;

    Replacement replacement = {
        .old_text = json_get_text(arguments, "old_text"),
        .new_text = json_get_text(arguments, "new_text"),
        .count = json_get_int(arguments, "count") ?: !json_get_bool(arguments, "replace_all"),
    };
    g_autoptr(GString) after = edit(before, answer->path, &replacement, error);
    if (!after || !change(arguments, answer, (Version){ true, .content = before }, after, error)) {
        g_prefix_error(error, "Nothing was changed. ");
        return false;
    }
    g_string_printf(answer->text, "Replaced %" PRId64 " %s in %s.", replacement.count,
                    replacement.count == 1 ? "match" : "matches", answer->path);
    return true;
}
