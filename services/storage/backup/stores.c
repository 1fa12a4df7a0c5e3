#include "services/storage/backup/stores.h"

#include "common/remove.h"
#include "common/settings.h"
#include "services/storage/backup/disk.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MARK ".spare"

static char *path_of(const char *name)
{
    return g_build_filename(settings.sandbox_folders, name, NULL);
}

bool stores_check_host(GError **error)
{
    return (settings.sandbox_folders && !settings.sandbox_url) ||
           fail(error, APP_ERROR_CONFLICT,
                "This host does not hold Covey's files. Use the one that runs the sandbox.");
}

bool stores_has(const Id *store)
{
    g_autofree char *path = stores_check_host(NULL) ? path_of(store->text) : NULL;
    return path && *store->text && g_file_test(path, G_FILE_TEST_IS_DIR);
}

static int open_folder(const char *name, GError **error)
{
    g_autofree char *path = path_of(name);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        disk_fail(error, "Cannot open the sandbox's folder %s", name);
    return fd;
}

int stores_open(const Id *store, GError **error)
{
    if (stores_has(store))
        return open_folder(store->text, error);
    fail(error, APP_ERROR_CONFLICT,
         "Covey's files are not on this host: the sandbox has no folder %s. Use the host that "
         "runs the sandbox.",
         store->text);
    return -1;
}

static bool mark(int folders, const Id *store, GError **error)
{
    g_autofree char *name = g_strconcat(store->text, MARK, NULL);
    g_auto(Descriptor) fd =
        openat(folders, name, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR);
    return (fd >= 0 && disk_hand_over(folders, name) && fsync(folders) == 0) ||
           disk_fail(error, "Cannot write among the sandbox's folders");
}

bool stores_mark_spare(const Id *store, GError **error)
{
    if (!stores_has(store))
        return true;
    g_auto(Descriptor) folders = open_folder(".", error);
    return folders >= 0 && mark(folders, store, error);
}

int stores_create(const Id *store, GError **error)
{
    g_auto(Descriptor) folders = open_folder(".", error);
    if (folders < 0 || !mark(folders, store, error))
        return -1;
    if (mkdirat(folders, store->text, S_IRWXU) == 0 && disk_hand_over(folders, store->text))
        return open_folder(store->text, error);
    disk_fail(error, "Cannot make a folder for the restored files");
    return -1;
}

bool stores_tidy(const Id *live, const Id *displaced, GError **error)
{
    g_autoptr(GDir) folders = g_dir_open(settings.sandbox_folders, 0, error);
    for (const char *name = NULL; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *store = g_strndup(name, strcspn(name, "."));
        if (!g_uuid_string_is_valid(store) || !g_str_equal(name + strlen(store), MARK))
            continue;

        g_autofree char *mark_path = path_of(name);
        bool is_needed = g_str_equal(store, live->text) || g_str_equal(store, displaced->text);
        if (!is_needed && !remove_tree(settings.sandbox_folders, store, error))
            return false;
        if (unlink(mark_path) < 0)
            return disk_fail(error, "Cannot remove %s", name);
    }
    return folders != NULL;
}
