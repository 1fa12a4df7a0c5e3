#include "common/spare_disk.h"

#include "common/settings.h"

#include <sys/statvfs.h>

/* PostgreSQL cannot be asked how full its disk is. Under the launcher the files lie beside its
 * data, and a container that lacks them has its root on the disk of the engine's volumes. */
bool spare_disk_check(GError **error)
{
    struct statvfs disk;
    if (statvfs(settings.sandbox_folders ?: "/", &disk) < 0 || disk.f_blocks == 0 ||
        (disk.f_bavail * disk.f_frsize >> 20) >= (fsblkcnt_t)settings.sandbox_spare_disk_mb)
        return true;
    return fail(
        error, APP_ERROR_CONFLICT,
        "The server's disk is nearly full, so it takes no files or long texts. Delete some, "
        "or tell an admin.");
}
