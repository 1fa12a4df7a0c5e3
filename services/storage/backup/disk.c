#include "services/storage/backup/disk.h"

#include "common/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

bool disk_fail(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *attempt = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, APP_ERROR_CONFLICT, "%s: %s.", attempt, cause);
}

ssize_t disk_read(int fd, void *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t n = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, length - done));
        if (n < 0)
            return -1;
        if (n == 0)
            break;
        done += (size_t)n;
    }
    return (ssize_t)done;
}

bool disk_write(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t n = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (n < 0)
            return false;
        done += (size_t)n;
    }
    return true;
}

static bool is_beside_files(int fd)
{
    struct stat own;
    struct stat files;
    return fstat(fd, &own) < 0 || stat(settings.sandbox_folders ?: "/", &files) < 0 ||
           own.st_dev == files.st_dev;
}

bool disk_check_room(int fd, GError **error)
{
    /* A pipe has no blocks. */
    struct statvfs disk;
    if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0 ||
        (disk.f_bavail * disk.f_frsize >> 20) >= (fsblkcnt_t)settings.sandbox_spare_disk_mb)
        return true;
    /* Another disk, such as a tmpfs, may be smaller than that when it is empty. */
    if (!is_beside_files(fd))
        return disk.f_bavail >= disk.f_blocks / 10 ||
               fail(error, APP_ERROR_CONFLICT,
                    "The disk is too full: less than a tenth of it would be left.");
    return fail(
        error, APP_ERROR_CONFLICT,
        "The disk is too full: less than COVEY_SANDBOX_SPARE_DISK_MB (%d MB) would be left.",
        settings.sandbox_spare_disk_mb);
}

bool disk_hand_over(int folder, const char *name)
{
    struct stat owner;
    return geteuid() != 0 ||
           (fstat(folder, &owner) == 0 &&
            (owner.st_uid == 0 ||
             fchownat(folder, name, owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW) == 0));
}
