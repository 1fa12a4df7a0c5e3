#include "cli/folder.h"

#include "cli/input.h"
#include "common/bundle/bundle.h"

#include <errno.h>
#include <sys/stat.h>

static bool add_folder(Bundle *bundle, const char *root, const char *folder, GError **error);

static bool add_entry(Bundle *bundle, const char *root, const char *path, GError **error)
{
    g_autofree char *whole = g_build_filename(root, path, NULL);
    struct stat status;
    if (lstat(whole, &status) < 0)
        return fail(error, APP_ERROR_INVALID, "Cannot read %s: %s.", whole, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(bundle, root, path, error);
    /* A link could send a file from anywhere on this machine. */
    if (!S_ISREG(status.st_mode))
        return fail(error, APP_ERROR_INVALID, "%s is %s. Put a copy in its place, or remove it.",
                    whole, S_ISLNK(status.st_mode) ? "a link" : "no plain file");
    if (!bundle_check_room(bundle, (size_t)status.st_size, error))
        return false;

    g_autoptr(GBytes) content = input_bytes(whole, error);
    return content && bundle_add(bundle, path, content, status.st_mode & S_IXUSR, error);
}

static bool add_folder(Bundle *bundle, const char *root, const char *folder, GError **error)
{
    g_autofree char *whole = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) names = g_dir_open(whole, 0, NULL);
    if (!names)
        return fail(error, APP_ERROR_INVALID, "Cannot read %s: %s.", whole, g_strerror(errno));
    for (const char *name = NULL; (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!bundle_is_clutter(name) && !add_entry(bundle, root, path, error))
            return false;
    }
    return true;
}

GBytes *folder_or_file(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return input_bytes(path, error);
    g_autoptr(Bundle) bundle = bundle_new();
    bool read = add_folder(bundle, path, "", error) && bundle_finish(bundle, error);
    return read ? bundle_pack(bundle) : NULL;
}
