#include "common/remove.h"

static bool succeeds(const char *folder, const char *const *argv)
{
    int status = 0;
    return g_spawn_sync(folder, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                        NULL, &status, NULL) &&
           status == 0;
}

/* The programs start in the folder, whose path may lead through a descriptor that they lack. */
bool remove_tree(const char *folder, const char *name, GError **error)
{
    const char *const unlock[] = { "/bin/chmod", "-R", "u+rwX", "--", name, NULL };
    const char *const delete[] = { "/bin/rm", "-rf", "--", name, NULL };

    return succeeds(folder, delete) || (succeeds(folder, unlock) && succeeds(folder, delete)) ||
           fail(error, APP_ERROR_UNAVAILABLE, "Some of the folder's files cannot be deleted.");
}
