#include "services/storage/backup/disk.h"
#include "services/storage/backup/tree.h"

#include <errno.h>
#include <fcntl.h>

/* Not set-user-id or set-group-id. */
enum { KEPT_MODES = ACCESSPERMS | S_ISVTX };

static bool cannot_write(const char *name, GError **error)
{
    int cause = errno;
    g_autofree char *shown = g_strescape(name, NULL);
    errno = cause;
    return disk_fail(error, "Cannot restore \"%s\"", shown);
}

static bool set_time(int folder, const char *name, struct timespec modified)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, modified };
    return utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_zeros(const char *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Zeros become holes, so that a sparse file takes no more room than it did. */
static bool load_file(Unpacker *unpacker, const Entry *entry, int folder, const char *name,
                      GError **error)
{
    g_auto(Descriptor) fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IWUSR);
    if (fd < 0)
        return cannot_write(name, error);

    const void *bytes = NULL;
    ssize_t length = 0;
    bool has_holes = false;
    while ((length = unpacker_read(unpacker, &bytes, error)) > 0) {
        bool is_hole = is_zeros(bytes, (size_t)length);
        has_holes |= is_hole;
        if (!disk_check_room(folder, error))
            return false;
        if (is_hole ? lseek(fd, length, SEEK_CUR) < 0 : !disk_write(fd, bytes, (size_t)length))
            return cannot_write(name, error);
    }
    return length == 0 && (((!has_holes || ftruncate(fd, entry->size) == 0) &&
                            fchmod(fd, entry->mode & KEPT_MODES) == 0) ||
                           cannot_write(name, error));
}

static bool load_leaf(Unpacker *unpacker, const Entry *entry, int folder, const char *name,
                      GError **error)
{
    /* A name comes twice if it changed during the backup. A folder keeps it. */
    if (unlinkat(folder, name, 0) < 0 && errno == EISDIR)
        return unpacker_next(unpacker, error);

    bool made = S_ISREG(entry->mode)
                    ? load_file(unpacker, entry, folder, name, error)
                    : symlinkat(entry->target, folder, name) == 0 || cannot_write(name, error);
    return made &&
           ((disk_hand_over(folder, name) && set_time(folder, name, entry->modified)) ||
            cannot_write(name, error)) &&
           unpacker_next(unpacker, error);
}

static bool load_children(Unpacker *unpacker, int folder, const char *prefix, int depth,
                          GError **error);

/* Whatever had the name goes, unless that is a folder too. So what is opened is never a link. */
static int make_folder(int parent, const char *name)
{
    bool exists = unlinkat(parent, name, 0) < 0 && errno == EISDIR;
    if ((exists ? fchmodat(parent, name, S_IRWXU, 0) : mkdirat(parent, name, S_IRWXU)) < 0 ||
        !disk_hand_over(parent, name))
        return -1;
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Its mode and time are set last: filling it needs the rights, and would change the time. */
static bool load_folder(Unpacker *unpacker, Entry entry, int parent, const char *name, int depth,
                        GError **error)
{
    g_autofree char *prefix = g_strdup(entry.name);
    g_auto(Descriptor) fd = make_folder(parent, name);
    if (fd < 0)
        return cannot_write(name, error);

    return unpacker_next(unpacker, error) &&
           load_children(unpacker, fd, prefix, depth + 1, error) &&
           ((fchmod(fd, entry.mode & KEPT_MODES) == 0 && set_time(parent, name, entry.modified)) ||
            cannot_write(name, error));
}

/* The entry's name within its folder, or NULL unless that is one plain name that may be there. */
static char *child_name(const Entry *entry, const char *prefix, int depth)
{
    const char *rest = entry->name + strlen(prefix);
    g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
    bool is_folder = S_ISDIR(entry->mode);
    bool fits = g_str_equal(rest + strlen(name), is_folder ? "/" : "") &&
                (is_folder ? depth < TREE_MAX_DEPTH : depth > TREE_MOUNTED_DEPTH) && *name &&
                !g_str_equal(name, ".") && !g_str_equal(name, "..");
    return fits ? g_steal_pointer(&name) : NULL;
}

/* A folder's entries follow it, so the walk that saved the tree can be retraced. */
static bool load_children(Unpacker *unpacker, int folder, const char *prefix, int depth,
                          GError **error)
{
    for (const Entry *entry = NULL; (entry = unpacker_entry(unpacker, prefix));) {
        if (depth > 1 && g_str_equal(entry->name, prefix))
            break; /* the same folder again, which is its parent's to deal with */
        g_autofree char *name = child_name(entry, prefix, depth);
        if (!name)
            return fail(error, APP_ERROR_INVALID, "The archive has a file outside its folder.");
        if (!(S_ISDIR(entry->mode) ? load_folder(unpacker, *entry, folder, name, depth, error)
                                   : load_leaf(unpacker, entry, folder, name, error)))
            return false;
    }
    return true;
}

bool tree_load(Unpacker *unpacker, int root, GError **error)
{
    return load_children(unpacker, root, TREE_PREFIX, 1, error);
}
