#include "common/sandbox/folder.h"
#include "services/storage/backup/disk.h"
#include "services/storage/backup/tree.h"
#include "services/storage/backup/twins.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

enum { BLOCK_BYTES = 128 * 1024, MAX_TRIES = 3 };

typedef struct {
    Packer *packer;
    TreeCounts *counts;
    GString *path; /* in the archive */
    int depth;
    char *block;
    Twins *twins;
} Walk;

/* One file, folder or link, which stays the same one whatever becomes of its name. */
typedef struct {
    struct stat status;
    int handle;    /* O_PATH */
    char path[32]; /* the handle's, under /proc */
    bool unlocked;
} Node;

static bool cannot_read(const Walk *walk, GError **error)
{
    int cause = errno;
    g_autofree char *shown = g_strescape(walk->path->str, NULL);
    errno = cause;
    return disk_fail(error, "Cannot read %s", shown);
}

/* An agent can close what is in its folder at any moment, and must not spoil everyone's backup. */
static bool cannot_open(const Walk *walk, GError **error)
{
    if (errno != EACCES || walk->depth < TREE_MOUNTED_DEPTH)
        return cannot_read(walk, error);
    walk->counts->left_out++;
    return true;
}

static Entry entry_of(const Walk *walk, const struct stat *status)
{
    return (Entry){ walk->path->str, status->st_mode, status->st_mtim,
                    .size = S_ISREG(status->st_mode) ? status->st_size : 0 };
}

/* An agent may have taken away its own rights, which their owner can grant again for the while. */
static int open_node(Node *node, mode_t needed)
{
    if ((node->status.st_mode & needed) != needed && geteuid() == node->status.st_uid)
        node->unlocked = chmod(node->path, node->status.st_mode | needed) == 0;
    return open(node->path, O_RDONLY | O_CLOEXEC);
}

static void lock_again(Node *node)
{
    if (node->unlocked)
        chmod(node->path, node->status.st_mode);
    node->unlocked = false;
}

/* Its size has been announced, so a file that shrinks is made up with zeros. */
static bool copy_content(Walk *walk, int fd, int64_t size, GError **error)
{
    for (int64_t done = 0; done < size; done += BLOCK_BYTES) {
        size_t wanted = (size_t)MIN(size - done, BLOCK_BYTES);
        ssize_t length = disk_read(fd, walk->block, wanted);
        if (length < 0)
            return cannot_read(walk, error);
        memset(walk->block + length, 0, wanted - (size_t)length);
        if (!packer_write(walk->packer, walk->block, wanted, error))
            return false;
    }
    return true;
}

/* A file that ends in a hole has an empty extent after that. */
static GArray *find_extents(int fd, int64_t size)
{
    GArray *extents = g_array_new(false, false, sizeof(Extent));
    for (Extent extent = { 0 }; extent.start < size;) {
        off_t data = lseek(fd, extent.end, SEEK_DATA);
        extent.start = data < 0 && errno == ENXIO ? size : CLAMP(data, extent.end, size);
        off_t hole = lseek(fd, extent.start, SEEK_HOLE);
        extent.end = hole > extent.start ? MIN(hole, size) : size;
        g_array_append_val(extents, extent);
        if (extent.end == size)
            break;
    }
    return extents;
}

/* Holes cost an agent nothing to make, so they must cost nothing to save. */
static bool save_content(Walk *walk, int fd, const Entry *entry, GError **error)
{
    g_autoptr(GArray) extents = find_extents(fd, entry->size);
    if (!packer_begin_sparse(walk->packer, entry, extents, error))
        return false;
    int64_t done = 0;
    for (guint i = 0; i < extents->len; i++) {
        const Extent *extent = &g_array_index(extents, Extent, i);
        if (lseek(fd, extent->start, SEEK_SET) < 0)
            return cannot_read(walk, error);
        if (!packer_skip(walk->packer, extent->start - done, error) ||
            !copy_content(walk, fd, extent->end - extent->start, error))
            return false;
        done = extent->end;
    }
    return true;
}

static bool is_unchanged(const struct stat *before, const struct stat *after)
{
    return before->st_size == after->st_size && before->st_mtim.tv_sec == after->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == after->st_mtim.tv_nsec;
}

/* A file that changed is added again: as in any tar, the last of a name counts. */
static bool save_file(Walk *walk, Node *node, GError **error)
{
    g_auto(Descriptor) fd = open_node(node, S_IRUSR);
    if (fd < 0)
        return cannot_open(walk, error);
    lock_again(node);

    bool settled = false;
    for (int tries = 0; !settled && tries < MAX_TRIES; tries++) {
        const struct stat before = node->status;
        Entry entry = entry_of(walk, &before);
        entry.has_twins = twins_remember(walk->twins, &before, entry.name);
        if (!save_content(walk, fd, &entry, error))
            return false;
        if (fstat(fd, &node->status) < 0)
            return cannot_read(walk, error);
        settled = is_unchanged(&before, &node->status);
    }
    walk->counts->files++;
    walk->counts->bytes += node->status.st_size;
    walk->counts->unsettled += !settled;
    return true;
}

/* Of a file's hard links, only the first has content. */
static bool save_name(Walk *walk, Node *node, GError **error)
{
    Entry entry = entry_of(walk, &node->status);
    entry.twin = twins_find(walk->twins, &node->status);
    if (entry.twin) {
        entry.size = 0;
        walk->counts->files++;
        return packer_begin(walk->packer, &entry, error);
    }
    if (twins_can_afford(walk->twins, &node->status))
        return save_file(walk, node, error);
    walk->counts->left_out++;
    return true;
}

static bool save_link(Walk *walk, const Node *node, GError **error)
{
    ssize_t length = readlinkat(node->handle, "", walk->block, BLOCK_BYTES - 1);
    if (length < 0)
        return cannot_read(walk, error);
    walk->block[length] = '\0';

    Entry entry = entry_of(walk, &node->status);
    entry.target = walk->block;
    walk->counts->files++;
    return packer_begin(walk->packer, &entry, error);
}

static bool save_children(Walk *walk, int fd, GError **error);

static bool save_folder(Walk *walk, Node *node, GError **error)
{
    if (walk->depth >= TREE_MAX_DEPTH) {
        walk->counts->left_out++;
        return true;
    }
    if (walk->depth == 1)
        twins_forget(walk->twins);
    const Entry entry = entry_of(walk, &node->status);
    return packer_begin(walk->packer, &entry, error) &&
           save_children(walk, open_node(node, S_IRUSR | S_IXUSR), error);
}

static bool save_node(Walk *walk, int folder, const char *name, GError **error)
{
    g_auto(Descriptor) handle = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    Node node = { .handle = handle };
    if (handle < 0 || fstat(handle, &node.status) < 0)
        return errno == ENOENT || cannot_open(walk, error);
    g_snprintf(node.path, sizeof node.path, "/proc/self/fd/%d", handle);

    bool saved = true;
    if (S_ISDIR(node.status.st_mode))
        saved = save_folder(walk, &node, error);
    else if (S_ISREG(node.status.st_mode) && walk->depth > TREE_MOUNTED_DEPTH)
        saved = save_name(walk, &node, error);
    else if (S_ISLNK(node.status.st_mode) && walk->depth > TREE_MOUNTED_DEPTH)
        saved = save_link(walk, &node, error);
    lock_again(&node);
    return saved;
}

/* Closes fd, which is -1 if the folder would not open. */
static bool save_children(Walk *walk, int fd, GError **error)
{
    g_autoptr(DIR) folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return cannot_open(walk, error);

    size_t length = walk->path->len;
    walk->depth++;
    for (const struct dirent *child = NULL; errno = 0, child = readdir(folder);) {
        if (g_str_equal(child->d_name, ".") || g_str_equal(child->d_name, ".."))
            continue;
        if ((walk->depth == 1 && g_str_equal(child->d_name, STORE_BUNDLES)) ||
            (walk->depth == 2 && (g_str_has_prefix(child->d_name, FOLDER_HISTORY) ||
                                  g_str_equal(child->d_name, FOLDER_SESSIONS))))
            continue;
        g_string_append_printf(walk->path, "%s%s", walk->depth > 1 ? "/" : "", child->d_name);
        if (!save_node(walk, fd, child->d_name, error))
            return false;
        g_string_truncate(walk->path, length);
    }
    walk->depth--;
    return errno == 0 || cannot_read(walk, error);
}

bool tree_save(Packer *packer, int root, TreeCounts *counts, GError **error)
{
    g_autoptr(GString) path = g_string_new(TREE_PREFIX);
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    g_auto(Twins) twins = twins_new();
    Walk walk = { packer, counts, path, .block = block, .twins = &twins };
    return save_children(&walk, openat(root, ".", O_RDONLY | O_CLOEXEC), error);
}
