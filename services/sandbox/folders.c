#include "services/sandbox/folders.h"

#include "common/error.h"
#include "common/remove.h"
#include "common/settings.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

bool folder_find_store(const char *name, Id *store, GError **error)
{
    *store = id_from(name);
    g_autofree char *path = g_build_filename(settings.sandbox_folders, store->text, NULL);
    if (g_uuid_string_is_valid(store->text) && g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    return fail(
        error, APP_ERROR_UNAVAILABLE,
        "Commands cannot run: this sandbox does not hold the installation's files. If "
        "another host has them, set COVEY_SANDBOX_URL, or a backend's address. If they are "
        "lost, restore a backup, or make an empty folder named %s among the sandbox's folders.",
        store->text);
}

bool folder_make_store(const char *name, GError **error)
{
    if (!g_uuid_string_is_valid(name))
        return fail(error, APP_ERROR_INVALID, "A store's name is a UUID.");
    g_autofree char *path = g_build_filename(settings.sandbox_folders, id_from(name).text, NULL);
    return g_mkdir_with_parents(path, S_IRWXU) == 0 ||
           fail(error, APP_ERROR_UNAVAILABLE, "No folder can be made in %s (%s).",
                settings.sandbox_folders, g_strerror(errno));
}

bool folder_exists(const Folder *folder)
{
    g_autofree char *path =
        g_build_filename(settings.sandbox_folders, folder->store.text, folder->id.text, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* From the top of all folders. */
static char *name_of(const Folder *folder, const char *part)
{
    bool is_own = *folder->tree.text &&
                  (g_str_equal(part, FOLDER_FILES) || g_str_equal(part, FOLDER_HISTORY));
    g_autofree char *name = g_strjoin("-", part, is_own ? folder->tree.text : NULL, NULL);
    return g_build_filename(folder->store.text, folder->id.text, name, NULL);
}

static char *path_of(const Folder *folder, const char *part)
{
    g_autofree char *name = name_of(folder, part);
    return g_build_filename(settings.sandbox_folders, name, NULL);
}

bool folder_has_tree(const Folder *folder)
{
    g_autofree char *path = path_of(folder, FOLDER_FILES);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

char *folder_open(const Folder *folder, const char *part, GError **error)
{
    g_autofree char *path = path_of(folder, part);

    /* An earlier command may have taken the permissions away. */
    if (chmod(path, S_IRWXU) < 0 && g_mkdir_with_parents(path, S_IRWXU) < 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE,
                         "Commands cannot run: their folder cannot be made (%s).",
                         g_strerror(errno));
    return g_steal_pointer(&path);
}

/* Half a tree would pass for work that deleted the other half, so its files first take the place of
 * its history, in one step. */
static bool remove_worktree(const Folder *folder, GError **error)
{
    g_autofree char *files = path_of(folder, FOLDER_FILES);
    g_autofree char *history = path_of(folder, FOLDER_HISTORY);
    g_autofree char *name = name_of(folder, FOLDER_HISTORY);
    if (!remove_tree(settings.sandbox_folders, name, error))
        return false;
    if (rename(files, history) < 0)
        return errno == ENOENT || fail(error, APP_ERROR_UNAVAILABLE,
                                       "The worktree cannot be deleted (%s).", g_strerror(errno));
    return remove_tree(settings.sandbox_folders, name, error);
}

bool folder_remove(const Folder *folder, GError **error)
{
    if (*folder->tree.text)
        return remove_worktree(folder, error);
    g_autofree char *name = g_build_filename(folder->store.text, folder->id.text, NULL);
    return remove_tree(settings.sandbox_folders, name, error);
}
