#include "services/storage/backup/disk.h"
#include "services/storage/backup/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

/* Not set-user-id or set-group-id. */
enum { KEPT_MODES = ACCESSPERMS | S_ISVTX };

#define TWINS_FOLDER "twins"

typedef struct {
    Unpacker *unpacker;
    int twins;
} Load;

static bool is_folder(const Entry *entry)
{
    return S_ISDIR(entry->mode) && !entry->twin;
}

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

static bool write_file(Unpacker *unpacker, const Entry *entry, int fd, GError **error)
{
    const void *bytes = NULL;
    ssize_t length = 0;
    while ((length = unpacker_read(unpacker, &bytes, error)) > 0) {
        if (!disk_check_room(fd, error))
            return false;
        if (lseek(fd, unpacker_offset(unpacker), SEEK_SET) < 0 ||
            !disk_write(fd, bytes, (size_t)length))
            return cannot_write(entry->name, error);
    }
    return length == 0 &&
           ((ftruncate(fd, entry->size) == 0 && fchmod(fd, entry->mode & KEPT_MODES) == 0) ||
            cannot_write(entry->name, error));
}

/* A name comes twice if it changed during the backup. A folder keeps it. */
static bool vacate(int folder, const char *name)
{
    return unlinkat(folder, name, 0) == 0 || errno != EISDIR;
}

static bool make_leaf(Unpacker *unpacker, const Entry *entry, int folder, const char *name,
                      GError **error)
{
    if (!vacate(folder, name))
        return true;
    bool is_file = S_ISREG(entry->mode);
    g_auto(Descriptor) fd =
        is_file ? openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IWUSR) : -1;
    if (is_file ? fd < 0 : symlinkat(entry->target, folder, name) < 0)
        return cannot_write(name, error);
    return (!is_file || write_file(unpacker, entry, fd, error)) &&
           ((disk_hand_over(folder, name) && set_time(folder, name, entry->modified)) ||
            cannot_write(name, error));
}

/* A file with hard links is made aside, under the hash of its path, and linked to from there. So no
 * path from the archive is ever looked up. */
static bool load_leaf(const Load *load, const Entry *entry, int folder, const char *name,
                      GError **error)
{
    if (!entry->twin && !entry->has_twins)
        return make_leaf(load->unpacker, entry, folder, name, error);

    g_autofree char *aside =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, entry->twin ?: entry->name, -1);
    return (entry->twin || make_leaf(load->unpacker, entry, load->twins, aside, error)) &&
           (!vacate(folder, name) || linkat(load->twins, aside, folder, name, 0) == 0 ||
            cannot_write(name, error));
}

static bool load_children(const Load *load, int folder, const char *prefix, int depth,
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
static bool load_folder(const Load *load, Entry entry, int parent, const char *name, int depth,
                        GError **error)
{
    g_autofree char *prefix = g_strdup(entry.name);
    g_auto(Descriptor) fd = make_folder(parent, name);
    if (fd < 0)
        return cannot_write(name, error);

    return unpacker_next(load->unpacker, error) &&
           load_children(load, fd, prefix, depth + 1, error) &&
           ((fchmod(fd, entry.mode & KEPT_MODES) == 0 && set_time(parent, name, entry.modified)) ||
            cannot_write(name, error));
}

/* The entry's name within its folder, or NULL unless that is one plain name that may be there. */
static char *child_name(const Entry *entry, const char *prefix, int depth)
{
    const char *rest = entry->name + strlen(prefix);
    g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
    bool fits = g_str_equal(rest + strlen(name), is_folder(entry) ? "/" : "") &&
                (is_folder(entry) ? depth < TREE_MAX_DEPTH : depth > TREE_MOUNTED_DEPTH) && *name &&
                !g_str_equal(name, ".") && !g_str_equal(name, "..");
    return fits ? g_steal_pointer(&name) : NULL;
}

/* A folder's entries follow it, so the walk that saved the tree can be retraced. */
static bool load_children(const Load *load, int folder, const char *prefix, int depth,
                          GError **error)
{
    for (const Entry *entry = NULL; (entry = unpacker_entry(load->unpacker, prefix));) {
        if (depth > 1 && g_str_equal(entry->name, prefix))
            break; /* the same folder again, which is its parent's to deal with */
        g_autofree char *name = child_name(entry, prefix, depth);
        if (!name)
            return fail(error, APP_ERROR_INVALID, "The archive has a file outside its folder.");
        if (!(is_folder(entry) ? load_folder(load, *entry, folder, name, depth, error)
                               : load_leaf(load, entry, folder, name, error) &&
                                     unpacker_next(load->unpacker, error)))
            return false;
    }
    return true;
}

static bool remove_twins(int root, DIR *twins)
{
    for (const struct dirent *file = NULL; (file = readdir(twins));)
        unlinkat(dirfd(twins), file->d_name, 0);
    return unlinkat(root, TWINS_FOLDER, AT_REMOVEDIR) == 0;
}

bool tree_load(Unpacker *unpacker, int root, GError **error)
{
    const Load load = { unpacker, make_folder(root, TWINS_FOLDER) };
    g_autoptr(DIR) twins = load.twins < 0 ? NULL : fdopendir(load.twins);
    if (!twins)
        return cannot_write(TWINS_FOLDER, error);
    return load_children(&load, root, TREE_PREFIX, 1, error) &&
           (remove_twins(root, twins) || cannot_write(TWINS_FOLDER, error));
}
