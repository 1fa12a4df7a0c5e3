#include "services/storage/backup/shelf.h"

#include "common/settings.h"
#include "services/storage/backup/disk.h"
#include "services/storage/backup/envelope.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define NAME_PATTERN                                                                               \
    "^covey-(\\d{8}T\\d{6}\\.\\d{3}Z)-(" SHELF_MANUAL "|" SHELF_SCHEDULED "|" SHELF_UPGRADE        \
    ")(?:-\\d+)?\\.backup"

static char *path_of(const char *name)
{
    return g_build_filename(settings.backups, name, NULL);
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static GPtrArray *find_names(const char *pattern, GError **error)
{
    if (!settings.backups)
        return fail_null(error, APP_ERROR_CONFLICT, "COVEY_BACKUPS names no folder for backups.");
    g_autoptr(GDir) folder = g_dir_open(settings.backups, 0, NULL);
    if (!folder) {
        disk_fail(error, "Cannot open the folder COVEY_BACKUPS");
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        if (g_str_is_ascii(name) && g_regex_match_simple(pattern, name, 0, 0))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, newest_first);
    return names;
}

static json_t *id_of(const char *name)
{
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return json_sprintf("%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

/* NULL if it has just gone, or its name holds no date after all. */
static json_t *describe(const char *name)
{
    g_autofree char *path = path_of(name);
    g_auto(GStrv) parts = g_regex_split_simple(NAME_PATTERN, name, 0, 0);
    g_autoptr(GDateTime) made = g_date_time_new_from_iso8601(parts[1], NULL);
    struct stat file;
    if (!made || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return NULL;

    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(EnvelopeReader) envelope = envelope_reader_new(fd, NULL);
    g_autofree char *created_at = g_date_time_format(made, "%FT%T.%fZ");
    return json_pack("{s:o, s:s, s:s, s:I, s:b, s:s}", "id", id_of(name), "name", name, "kind",
                     parts[2], "bytes", (json_int_t)file.st_size, "encrypted",
                     envelope && envelope_is_locked(envelope), "created_at", created_at);
}

json_t *shelf_list(GError **error)
{
    g_autoptr(GPtrArray) names = find_names(NAME_PATTERN "$", error);
    json_t *list = names ? json_array() : NULL;
    for (guint i = 0; names && i < names->len; i++)
        json_array_append_new(list, describe(names->pdata[i]));
    return list;
}

bool shelf_delete(const char *name, GError **error)
{
    g_autofree char *path = path_of(name);
    return unlink(path) == 0 || errno == ENOENT || disk_fail(error, "Cannot delete %s", name);
}

Output *shelf_open(const char *kind, GError **error)
{
    g_autoptr(GPtrArray) leftovers = find_names(NAME_PATTERN "\\.\\w+\\" OUTPUT_PARTIAL "$", error);
    if (!leftovers)
        return NULL;
    for (guint i = 0; i < leftovers->len; i++)
        if (!shelf_delete(leftovers->pdata[i], error))
            return NULL;

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S.%f");
    g_autofree char *name = g_strdup_printf("covey-%.19sZ-%s.backup", time, kind);
    g_autofree char *path = path_of(name);
    g_autoptr(Output) output = output_open(path, error);
    if (output && !disk_hand_over(output->folder, output->partial)) {
        disk_fail(error, "Cannot give the archive to its folder's owner");
        return NULL;
    }
    return g_steal_pointer(&output);
}

bool shelf_rotate(const char *kind, int64_t keep, GError **error)
{
    g_autofree char *ending = g_strconcat("Z-", kind, ".backup", NULL);
    json_auto_t *list = shelf_list(error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *archive = json_array_get(list, i);
        const char *name = json_get_text(archive, "name");
        bool is_of_kind = json_has_text(archive, "kind", kind) || g_str_has_suffix(name, ending);
        if (is_of_kind && --keep < 0 && !shelf_delete(name, error))
            return false;
    }
    return list != NULL;
}
