#include "services/sandbox/inside/git/extras.h"

#include "services/sandbox/inside/files_disk.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>

enum {
    MAX_COPIED_BYTES = 1024 * 1024 * 1024,
    BYTES_PER_ENTRY = 4096, /* what even an empty file costs */
    PATHS_PER_COPY = 200,
};

json_t *extras_list(GError **error)
{
    g_auto(GStrv) entries =
        git_names(GIT("status", "--porcelain", "-z", "--no-renames", "--ignored=matching",
                      "--untracked-files=all", "--ignore-submodules"),
                  error);
    if (!entries)
        return NULL;
    json_t *paths = json_array();
    for (char **entry = entries; *entry; entry++) {
        if (!g_str_has_prefix(*entry, "!! ") && !g_str_has_prefix(*entry, "?? plans/"))
            continue;
        const char *path = *entry + strlen("!! ");
        /* A name that is not UTF-8 makes no string, and one with a line break no pattern. */
        if (!strpbrk(path, "\r\n"))
            json_array_append_new(paths,
                                  json_stringn(path, strlen(path) - g_str_has_suffix(path, "/")));
    }
    return paths;
}

static bool exclude(const json_t *paths, GError **error)
{
    g_autoptr(GString) patterns = g_string_new("\n");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        g_string_append_c(patterns, '/');
        for (const char *at = json_string_value(json_array_get(paths, i)); *at; at++)
            g_string_append_printf(patterns, "%s%c", strchr("*?[\\ ", *at) ? "\\" : "", *at);
        g_string_append_c(patterns, '\n');
    }
    g_auto(Descriptor) file = open(GIT_FOLDER "/info/exclude",
                                   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return (file >= 0 && descriptor_write(file, patterns)) ||
           fail(error, APP_ERROR_CONFLICT, "Cannot write to the worktree: %s.", g_strerror(errno));
}

/* Stops counting past max_bytes. */
static int64_t measure(char *path, int64_t max_bytes)
{
    FTS *walk = fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    int64_t bytes = 0;
    for (const FTSENT *entry = NULL; bytes <= max_bytes && (entry = fts_read(walk));)
        bytes += BYTES_PER_ENTRY + (entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0);
    fts_close(walk);
    return bytes;
}

static void link_to(const char *original, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, S_IRWXU) < 0 || symlink(original, path) < 0)
        g_printerr("cannot link %s: %s\n", path, g_strerror(errno));
}

/* Caches and logs come and go while they are copied, so a file that is missed is no failure. */
bool extras_take(const json_t *paths, GError **error)
{
    if (!exclude(paths, error))
        return false;

    g_autoptr(GPtrArray) batch = g_ptr_array_new_null_terminated(0, NULL, true);
    int64_t room = MAX_COPIED_BYTES;
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        g_autofree char *original = g_build_filename(SANDBOX_ORIGIN, path, NULL);
        int64_t bytes = measure(original, room);
        if (bytes > room) {
            link_to(original, path);
        } else {
            room -= bytes;
            g_ptr_array_add(batch, (char *)path);
        }
        if (batch->len == PATHS_PER_COPY || (batch->len > 0 && i + 1 == json_array_size(paths))) {
            extras_copy(SANDBOX_ORIGIN, (const char *const *)batch->pdata, SANDBOX_FOLDER);
            g_ptr_array_set_size(batch, 0);
        }
    }
    return true;
}

void extras_copy(const char *from, const char *const *paths, const char *into)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "cp", "--archive", "--parents", "--no-clobber",
                            "--reflink=auto", "--target-directory", into, "--", NULL);
    g_strv_builder_addv(builder, (const char **)paths);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_spawn_sync(from, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 NULL, NULL, NULL, NULL);
}
