/* A log is a folder named after its run. It holds a file for each version, and "log", which is
 * {incomplete?, files: {PATH: {before, after, shared?}}}. A version there is null for no file, or
 * {mode, hash?, bytes?}. */
#include "services/sandbox/inside/history_log.h"

#include "common/sandbox/files.h"
#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/files_disk.h"

#include <fcntl.h>
#include <stdio.h>

#define LOGS SANDBOX_HISTORY "/turns"

enum {
    MAX_FILES = 2000,
    MAX_BYTES = 64 * 1024 * 1024,
    KEPT_LOGS = 200,
    KEPT_BYTES = 256 * 1024 * 1024,
    KEPT_SECONDS = EDITS_KEPT_DAYS * 24 * 60 * 60,
};

struct Log {
    char *folder;
    json_t *record;
    json_t *files; /* the record's */
    int64_t bytes;
    bool is_new;
    bool has_changed;
};

bool history_put(const char *path, const GString *bytes)
{
    static const char draft[] = SANDBOX_HISTORY "/draft";
    g_auto(Descriptor) fd =
        open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return fd >= 0 && descriptor_write(fd, bytes) && rename(draft, path) == 0;
}

static GString *get(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) bytes = g_string_new(NULL);
    return fd >= 0 && descriptor_read(fd, bytes, MAX_BYTES) ? g_steal_pointer(&bytes) : NULL;
}

static bool put(const Log *log, const char *name, const GString *bytes)
{
    g_autofree char *path = g_build_filename(log->folder, name, NULL);
    return g_mkdir_with_parents(log->folder, S_IRWXU) == 0 && history_put(path, bytes);
}

static int64_t bytes_of(const json_t *entry)
{
    return json_get_int(json_object_get(entry, "before"), "bytes") +
           json_get_int(json_object_get(entry, "after"), "bytes");
}

Log *log_open(const char *run)
{
    Log *log = g_new0(Log, 1);
    log->folder = g_build_filename(LOGS, run, NULL);
    g_autoptr(GString) text = get(log->folder, "log");
    log->record = text ? json_loadb(text->str, text->len, 0, NULL) : NULL;
    log->is_new = !log->record;
    if (log->is_new)
        log->record = json_pack("{s:{}}", "files");
    log->files = json_object_get(log->record, "files");

    const char *path = NULL;
    const json_t *entry = NULL;
    json_object_foreach (log->files, path, entry)
        log->bytes += bytes_of(entry);
    return log;
}

void log_free(Log *log)
{
    g_free(log->folder);
    json_decref(log->record);
    g_free(log);
}

void log_mark_incomplete(Log *log)
{
    json_object_set_new(log->record, "incomplete", json_true());
    log->has_changed = true;
}

bool log_is_complete(const Log *log)
{
    return !json_get_bool(log->record, "incomplete");
}

static json_t *describe_version(const Version *version)
{
    if (!version->exists)
        return json_null();
    if (!version->content || version->content->len > EDITS_MAX_FILE_BYTES)
        return json_pack("{s:i}", "mode", (int)version->mode);
    g_autofree char *hash = disk_hash(version->content);
    return json_pack("{s:i, s:s, s:I}", "mode", (int)version->mode, "hash", hash, "bytes",
                     (json_int_t)version->content->len);
}

static bool is_known(const json_t *version)
{
    return json_is_null(version) || json_get_text(version, "hash");
}

static char *name_of(const char *path, const char *side)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    return g_strconcat(hash, ".", side, NULL);
}

static void set_version(Log *log, json_t *entry, const char *path, const char *side,
                        const Version *version)
{
    json_t *described = describe_version(version);
    g_autofree char *name = name_of(path, side);
    if (json_get_text(described, "hash") && !put(log, name, version->content))
        json_object_del(described, "hash");
    json_object_set_new(entry, side, described);
}

static bool has_room(const Log *log, const Change *change, bool is_listed)
{
    size_t bytes = change->after.content ? change->after.content->len : 0;
    return (is_listed || json_object_size(log->files) < MAX_FILES) &&
           log->bytes + (int64_t)MIN(bytes, EDITS_MAX_FILE_BYTES) <= MAX_BYTES;
}

static void forget(Log *log, const char *path)
{
    for (const char *const *side = (const char *[]){ "before", "after", NULL }; *side; side++) {
        g_autofree char *name = name_of(path, *side);
        g_autofree char *copy = g_build_filename(log->folder, name, NULL);
        unlink(copy);
    }
    json_object_del(log->files, path);
}

void log_add(Log *log, const Change *change, bool is_shared)
{
    json_t *entry = json_object_get(log->files, change->path);
    if (!g_utf8_validate(change->path, -1, NULL) || !has_room(log, change, entry)) {
        log_mark_incomplete(log);
        return;
    }
    log->has_changed = true;
    log->bytes -= bytes_of(entry);
    if (entry) {
        /* Undoing the turn would also undo whatever came between two of its changes. */
        json_auto_t *found = describe_version(&change->before);
        is_shared |= !json_equal(found, json_object_get(entry, "after"));
    } else {
        entry = json_object();
        json_object_set_new(log->files, change->path, entry);
        set_version(log, entry, change->path, "before", &change->before);
    }
    set_version(log, entry, change->path, "after", &change->after);
    if (is_shared)
        json_object_set_new(entry, "shared", json_true());

    const json_t *before = json_object_get(entry, "before");
    if (is_known(before) && json_equal(before, json_object_get(entry, "after")))
        forget(log, change->path);
    else
        log->bytes += bytes_of(entry);
}

static void remove_log(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}

/* Runs' ids sort by age. */
static void push_out_old(const Log *spared)
{
    g_auto(Descriptor) top = open(LOGS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) runs = disk_names(top, LOGS, NULL);
    int64_t bytes = 0;
    for (unsigned age = 1; runs && age <= runs->len; age++) {
        g_autofree char *folder = g_build_filename(LOGS, runs->pdata[runs->len - age], NULL);
        g_autoptr(GString) size = get(folder, "bytes");
        bytes += size ? g_ascii_strtoll(size->str, NULL, 10) : 0;
        struct stat status = { 0 };
        bool is_stale = stat(folder, &status) == 0 && status.st_mtime < time(NULL) - KEPT_SECONDS;
        if ((is_stale || age > KEPT_LOGS || bytes > KEPT_BYTES) &&
            !g_str_equal(folder, spared->folder))
            remove_log(folder);
    }
}

int64_t log_save(Log *log)
{
    if (log->has_changed) {
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, log->record);
        put(log, "log", text);
        g_string_printf(text, "%" G_GINT64_FORMAT, log->bytes);
        put(log, "bytes", text);
        if (log->is_new)
            push_out_old(log);
    }
    return (int64_t)json_object_size(log->files);
}

static json_t *describe_entry(const char *path, const json_t *entry)
{
    const json_t *before = json_object_get(entry, "before");
    const json_t *after = json_object_get(entry, "after");
    const char *status = json_is_null(after) ? "deleted" : "changed";
    const char *problem = json_get_bool(entry, "shared") ? "shared" : NULL;
    return json_pack("{s:s, s:s, s:s?}", "path", path, "status",
                     json_is_null(before) ? "added" : status, "problem",
                     is_known(before) && is_known(after) ? problem : "no_copy");
}

json_t *log_describe(const Log *log)
{
    g_autoptr(GList) paths = NULL;
    for (void *at = json_object_iter(log->files); at; at = json_object_iter_next(log->files, at))
        paths = g_list_prepend(paths, (char *)json_object_iter_key(at));
    paths = g_list_sort(paths, (GCompareFunc)strcmp);

    json_t *items = json_array();
    for (const GList *link = paths; link; link = link->next)
        json_array_append_new(items,
                              describe_entry(link->data, json_object_get(log->files, link->data)));
    return json_pack("{s:b, s:o}", "complete", log_is_complete(log), "items", items);
}

/* Copies are not synced, so the hash is what shows that one has survived a loss of power. */
static bool load_version(const Log *log, const char *path, const char *side, Version *version)
{
    const json_t *described = json_object_get(json_object_get(log->files, path), side);
    if (json_is_null(described))
        return true;
    g_autofree char *name = name_of(path, side);
    *version = (Version){ true, (mode_t)json_get_int(described, "mode"), get(log->folder, name) };
    g_autofree char *hash = version->content ? disk_hash(version->content) : NULL;
    return hash && json_has_text(described, "hash", hash);
}

bool log_load(const Log *log, const char *path, Change *change, GError **error)
{
    change->path = path;
    return (load_version(log, path, "before", &change->before) &&
            load_version(log, path, "after", &change->after)) ||
           fail(error, APP_ERROR_NOT_FOUND, "That turn has no copy of %s.", path);
}

void change_clear(Change *change)
{
    g_autoptr(GString) before = (GString *)change->before.content;
    g_autoptr(GString) after = (GString *)change->after.content;
}
