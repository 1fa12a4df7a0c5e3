/* files_person.c - The verbs behind a person's tree and editor. */
#include "common/sandbox/files.h"
#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/files_replace.h"
#include "services/sandbox/inside/files_verbs.h"
#include "services/sandbox/inside/history.h"

#include <fcntl.h>

static const char *kind_of(mode_t mode)
{
    if (S_ISDIR(mode))
        return "folder";
    if (S_ISLNK(mode))
        return "link";
    return S_ISREG(mode) ? "file" : "other";
}

bool files_browse(const json_t *arguments, FileAnswer *answer, GError **error)
{
    struct stat status = { 0 };
    answer->path = disk_resolve(json_get_text(arguments, "path"), error);
    g_auto(Descriptor) folder = answer->path ? disk_open(answer->path, &status, error) : -1;
    g_autoptr(GPtrArray) names = folder < 0 ? NULL : disk_names(folder, answer->path, error);
    if (!names)
        return false;

    json_t *items = json_array();
    size_t first = (size_t)g_ascii_strtoull(json_get_text(arguments, "cursor") ?: "0", NULL, 10);
    size_t end = MIN(names->len, MIN(first, names->len) + (size_t)json_get_int(arguments, "limit"));
    for (size_t i = first; i < end; i++)
        if (fstatat(folder, names->pdata[i], &status, AT_SYMLINK_NOFOLLOW) == 0)
            json_array_append_new(
                items, json_pack("{s:o, s:s, s:I}", "name", json_from_string(names->pdata[i]),
                                 "kind", kind_of(status.st_mode), "bytes",
                                 (json_int_t)(S_ISREG(status.st_mode) ? status.st_size : 0)));
    answer->data = json_pack("{s:o, s:o}", "items", items, "next",
                             end < names->len ? json_sprintf("%zu", end) : json_null());
    return true;
}

/* Why text cannot stand for the file; NULL if it can. content is NULL if it is too large to load.
 */
static const char *find_problem(const GString *content)
{
    if (!content || content->len > FILES_MAX_EDITED_BYTES)
        return "too_large";
    return g_utf8_validate_len(content->str, content->len, NULL) ? NULL : "not_text";
}

static json_t *describe_file(const char *path, const GString *content, int64_t bytes, bool has_text)
{
    const char *problem = find_problem(content);
    g_autofree char *version = problem ? NULL : disk_hash(content);
    json_t *file = json_pack("{s:o, s:I, s:s?}", "path", json_from_string(path), "bytes",
                             (json_int_t)bytes, "version", version);
    if (has_text) {
        g_autoptr(GString) text = problem ? NULL : content_for_editor(content);
        json_object_update_new(
            file, json_pack("{s:s?, s:s?}", "text", text ? text->str : NULL, "problem", problem));
    }
    return file;
}

bool files_open(const json_t *arguments, FileAnswer *answer, GError **error)
{
    struct stat status = { 0 };
    answer->path = disk_resolve(json_get_text(arguments, "path"), error);
    g_auto(Descriptor) fd = answer->path ? disk_open(answer->path, &status, error) : -1;
    bool is_small = status.st_size <= FILES_MAX_EDITED_BYTES || S_ISDIR(status.st_mode);
    g_autoptr(GString) content = fd >= 0 && is_small ? disk_load(answer->path, error) : NULL;
    if (fd < 0 || (is_small && !content))
        return false;
    answer->data = describe_file(answer->path, content, status.st_size, true);
    return true;
}

/* Sets the answer's path, and takes the lock. */
static Descriptor begin(const char *path, bool follows_link, FileAnswer *answer, GError **error)
{
    answer->path = follows_link ? disk_resolve(path, error) : disk_resolve_name(path, error);
    return answer->path ? history_lock(error) : -1;
}

static bool store(FileAnswer *answer, const GString *content, Saving terms, GError **error)
{
    if (!disk_save(answer->path, content, terms, error))
        return false;
    history_note_others((const char *[]){ answer->path, NULL });
    answer->data = describe_file(answer->path, content, (int64_t)content->len, false);
    return true;
}

/* Only text that can be edited has a version, so nothing else is ever replaced by a save. */
static GString *load_version(const char *path, const char *version, GError **error)
{
    g_autoptr(GString) content = disk_load(path, NULL);
    g_autofree char *hash = find_problem(content) ? NULL : disk_hash(content);
    if (g_strcmp0(hash, version) == 0)
        return g_steal_pointer(&content);
    return fail_null(error, APP_ERROR_CONFLICT,
                     "Not saved: %s was changed or deleted after you opened it.", path);
}

bool files_save(const json_t *arguments, FileAnswer *answer, GError **error)
{
    const char *version = json_get_text(arguments, "version");
    g_auto(Descriptor) lock = begin(json_get_text(arguments, "path"), true, answer, error);
    g_autoptr(GString) old =
        lock >= 0 && version ? load_version(answer->path, version, error) : NULL;
    if (lock < 0 || (version && !old))
        return false;

    g_autoptr(GString) content = content_from_editor(json_get_text(arguments, "text"), old);
    if (content->len > FILES_MAX_EDITED_BYTES)
        return fail(error, APP_ERROR_TOO_LARGE, "Not saved: text may be at most %d MiB.",
                    FILES_MAX_EDITED_MIB);
    return store(answer, content, (Saving){ .basis = old, .is_new = !old }, error);
}

/* The file follows the arguments, on standard input. */
bool files_upload(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    g_string_set_size(content, (size_t)json_get_int(arguments, "bytes"));
    if (fread(content->str, 1, content->len, stdin) != content->len)
        return fail(error, APP_ERROR_INVALID, "The file did not arrive whole.");

    g_autofree char *path =
        g_build_filename(json_get_text(arguments, "into"), json_get_text(arguments, "name"), NULL);
    g_auto(Descriptor) lock = begin(path, true, answer, error);
    const Saving terms = { .is_new = !json_get_bool(arguments, "replace") };
    return lock >= 0 && store(answer, content, terms, error);
}

bool files_make_folder(const json_t *arguments, FileAnswer *answer, GError **error)
{
    answer->path = disk_resolve_name(json_get_text(arguments, "path"), error);
    return answer->path && disk_make_folder(answer->path, error);
}

bool files_move(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = begin(json_get_text(arguments, "path"), false, answer, error);
    g_autofree char *to =
        lock < 0 ? NULL : disk_resolve_name(json_get_text(arguments, "to"), error);
    if (!to || !disk_move(answer->path, to, error))
        return false;
    history_note_others((const char *[]){ answer->path, to, NULL });
    return true;
}

bool files_delete(const json_t *arguments, FileAnswer *answer, GError **error)
{
    g_auto(Descriptor) lock = begin(json_get_text(arguments, "path"), false, answer, error);
    if (lock < 0)
        return false;
    bool is_gone = disk_delete(answer->path, error);
    history_note_others((const char *[]){ answer->path, NULL });
    return is_gone;
}
