#include "services/storage/backup/output.h"

#include "services/storage/backup/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool create(Output *output, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    output->name = g_path_get_basename(path);
    output->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (output->folder < 0)
        return disk_fail(error, "Cannot write in %s", folder);
    if (faccessat(output->folder, output->name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return fail(error, APP_ERROR_CONFLICT, "%s exists. Give the archive a new name.", path);

    output->partial = g_strdup_printf("%s.%08x" OUTPUT_PARTIAL, output->name, g_random_int());
    output->fd = openat(output->folder, output->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        S_IRUSR | S_IWUSR);
    return output->fd >= 0 || disk_fail(error, "Cannot write in %s", folder);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new(Output, 1);
    *output = (Output){ .fd = -1, .folder = -1 };
    if (!g_str_equal(path, "-"))
        return create(output, path, error) ? g_steal_pointer(&output) : NULL;
    if (isatty(STDOUT_FILENO))
        return fail_null(error, APP_ERROR_INVALID,
                         "Standard output is a terminal. Redirect it, and give Docker -T.");
    output->fd = dup(STDOUT_FILENO);
    return g_steal_pointer(&output);
}

/* NFS can refuse to replace a file only when linking, and FAT only when renaming. */
static bool give_name(const Output *output)
{
    int folder = output->folder;
    return renameat2(folder, output->partial, folder, output->name, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && linkat(folder, output->partial, folder, output->name, 0) == 0);
}

bool output_commit(Output *output, GError **error)
{
    return output->folder < 0 ||
           (fsync(output->fd) == 0 && give_name(output) && fsync(output->folder) == 0) ||
           disk_fail(error, "Cannot save %s", output->name);
}

void output_abandon(const Output *output)
{
    if (output->partial)
        unlinkat(output->folder, output->partial, 0);
}

void output_free(Output *output)
{
    output_abandon(output);
    descriptor_clear(&output->fd);
    descriptor_clear(&output->folder);
    g_free(output->name);
    g_free(output->partial);
    g_free(output);
}
