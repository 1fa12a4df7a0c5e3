#include "services/sandbox/inside/files_disk.h"

#include "common/remove.h"
#include "common/sandbox/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool omits_advice;

void disk_omit_advice(void)
{
    omits_advice = true;
}

static const char *advice(const char *text)
{
    return omits_advice ? "" : text;
}

static bool fail_outside(const char *path, GError **error)
{
    return fail(error, APP_ERROR_FORBIDDEN,
                "%s leads outside your folder. Give a path inside it, such as notes/plan.md.",
                path);
}

static bool fail_special(const char *path, GError **error)
{
    return fail(error, APP_ERROR_INVALID, "%s is a pipe, socket or device, not a file.", path);
}

/* Explains errno. */
static bool fail_on(const char *path, GError **error)
{
    switch (errno) {
    case ENOENT:
        return fail(error, APP_ERROR_NOT_FOUND, "%s does not exist.%s", path,
                    advice(" Look for it with list_files or glob."));
    case EEXIST:
        return fail(error, APP_ERROR_CONFLICT, "%s already exists.", path);
    case ENOTDIR:
        return fail(error, APP_ERROR_INVALID, "%s has a file where it needs a folder.", path);
    case ELOOP:
        return fail(error, APP_ERROR_INVALID,
                    "%s goes through a link that leads to nothing in your folder.", path);
    case EXDEV:
        return fail_outside(path, error);
    case ENXIO:
        return fail_special(path, error);
    default:
        return fail(error, APP_ERROR_INVALID, "%s: %s.", path, g_strerror(errno));
    }
}

/* As realpath(), but the part that cannot be followed is taken as it is written. */
static char *follow(const char *absolute)
{
    char real[PATH_MAX];
    g_autofree char *start = g_strdup(absolute);
    for (char *slash = NULL; (slash = strrchr(start, '/')); *slash = '\0') {
        if (realpath(start, real)) {
            g_autofree char *whole = g_build_filename(real, absolute + strlen(start), NULL);
            return g_canonicalize_filename(whole, "/");
        }
    }
    return g_canonicalize_filename(absolute, "/");
}

char *disk_resolve(const char *path, GError **error)
{
    char top[PATH_MAX];
    if (!getcwd(top, sizeof top)) {
        fail_on(".", error);
        return NULL;
    }
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(top, path, NULL);
    g_autofree char *real = follow(absolute);
    if (g_str_equal(real, top))
        return g_strdup(".");

    /* A model that writes ~/ means a home, not a folder of that name. */
    if (g_str_has_prefix(real, top) && real[strlen(top)] == '/' && !g_str_has_prefix(path, "~/"))
        return g_strdup(real + strlen(top) + 1);
    fail_outside(path, error);
    return NULL;
}

char *disk_resolve_name(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_equal(name, ".") || g_str_equal(name, "..") || g_str_equal(name, "/"))
        return fail_null(error, APP_ERROR_INVALID, "The path must end with a name.");

    g_autofree char *above = g_strndup(path, (size_t)(g_strrstr(path, name) - path));
    g_autofree char *parent = disk_resolve(above, error);
    if (!parent)
        return NULL;
    return g_str_equal(parent, ".") ? g_steal_pointer(&name) : g_build_filename(parent, name, NULL);
}

Descriptor disk_reach(const char *path, unsigned flags)
{
    struct open_how how = {
        .flags = flags | O_CLOEXEC,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    return (Descriptor)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

Descriptor disk_open(const char *path, struct stat *status, GError **error)
{
    g_auto(Descriptor) fd = disk_reach(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, status) != 0)
        fail_on(path, error);
    else if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        fail_special(path, error);
    else
        return g_steal_fd(&fd);
    return -1;
}

bool descriptor_read(Descriptor fd, GString *out, size_t max_bytes)
{
    char buffer[65536];
    ssize_t length = 0;
    while (out->len <= max_bytes && (length = read(fd, buffer, sizeof buffer)) > 0)
        g_string_append_len(out, buffer, length);
    return length >= 0;
}

bool descriptor_write(Descriptor fd, const GString *bytes)
{
    for (size_t done = 0; done < bytes->len;) {
        ssize_t length = write(fd, bytes->str + done, bytes->len - done);
        if (length < 0)
            return false;
        done += (size_t)length;
    }
    return true;
}

Descriptor descriptor_scratch(const GString *content)
{
    g_auto(Descriptor) fd =
        open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_ready =
        fd >= 0 && (!content || descriptor_write(fd, content)) && lseek(fd, 0, SEEK_SET) == 0;
    return is_ready ? g_steal_fd(&fd) : -1;
}

GString *disk_load(const char *path, GError **error)
{
    struct stat status = { 0 };
    g_auto(Descriptor) fd = disk_open(path, &status, error);
    if (fd < 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return fail_null(error, APP_ERROR_INVALID, "%s is a folder%s.", path,
                         advice("; list_files shows its files"));

    g_autoptr(GString) content = g_string_new(NULL);
    if (status.st_size <= FILES_MAX_BYTES && !descriptor_read(fd, content, FILES_MAX_BYTES)) {
        fail_on(path, error);
        return NULL;
    }
    if (status.st_size > FILES_MAX_BYTES || content->len > FILES_MAX_BYTES)
        return fail_null(
            error, APP_ERROR_TOO_LARGE, "%s is over the limit of %d MiB.%s", path, FILES_MAX_MIB,
            advice(" Search it with grep, or use the shell to take a part of it or compress it."));
    return g_steal_pointer(&content);
}

mode_t disk_mode(const char *path)
{
    struct stat status = { 0 };
    g_auto(Descriptor) fd = disk_reach(path, O_PATH);
    return fstat(fd, &status) == 0 ? status.st_mode & ACCESSPERMS : 0;
}

char *disk_hash(const GString *content)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, content->str, (gssize)content->len);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *disk_names(Descriptor folder, const char *path, GError **error)
{
    g_auto(Descriptor) copy = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    g_autoptr(DIR) entries = copy < 0 ? NULL : fdopendir(copy);
    if (!entries) {
        fail_on(path, error);
        return NULL;
    }
    g_steal_fd(&copy);

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry = NULL; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* Opens the folder that holds path, which is made if need be. Sets errno. */
static Descriptor open_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    Descriptor fd = disk_reach(parent, O_PATH | O_DIRECTORY);
    if (fd >= 0 || errno != ENOENT || g_str_equal(parent, "."))
        return fd;

    g_autofree char *name = g_path_get_basename(parent);
    g_auto(Descriptor) above = open_parent(parent);
    if (above < 0 || (mkdirat(above, name, ACCESSPERMS) != 0 && errno != EEXIST))
        return -1;
    return disk_reach(parent, O_PATH | O_DIRECTORY);
}

static bool check_unchanged(const char *path, const GString *basis, GError **error)
{
    g_autoptr(GString) now = disk_load(path, NULL);
    return (now && g_string_equal(now, basis)) ||
           fail(error, APP_ERROR_CONFLICT, "Something else has just changed %s. Read it again.",
                path);
}

/* Sets errno. Some file systems, such as NFS, cannot check and rename in one step. */
static bool put_in_place(Descriptor from, const char *old, Descriptor to, const char *name,
                         bool is_new)
{
    if (renameat2(from, old, to, name, is_new ? RENAME_NOREPLACE : 0) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    if (faccessat(to, name, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return renameat(from, old, to, name) == 0;
    errno = EEXIST;
    return false;
}

/* Until then, a loss of power could undo a rename. The file is in place, so a failure is not told.
 */
static void flush_names(Descriptor folder)
{
    g_auto(Descriptor) readable = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fsync(readable);
}

bool disk_save(const char *path, const GString *content, Saving terms, GError **error)
{
    g_auto(Descriptor) folder = open_parent(path);
    if (folder < 0)
        return fail_on(path, error);

    g_autofree char *name = g_path_get_basename(path);
    struct stat old = { 0 };
    bool replaces = fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);
    if (replaces && !terms.mode && !(old.st_mode & S_IWUSR))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "%s is read-only. If it should change, chmod it first.", path);

    g_autofree char *draft = g_strdup_printf(".covey-%08x.tmp", g_random_int());
    g_auto(Descriptor) fd =
        openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return fail_on(path, error);
    mode_t mode = (terms.mode ? *terms.mode : old.st_mode) & ACCESSPERMS;
    bool written = (!(replaces || terms.mode) || fchmod(fd, mode) == 0) &&
                   descriptor_write(fd, content) && fsync(fd) == 0;
    bool saved = (written || fail_on(path, error)) &&
                 (!terms.basis || check_unchanged(path, terms.basis, error)) &&
                 (put_in_place(folder, draft, folder, name, terms.is_new) || fail_on(path, error));
    if (saved)
        flush_names(folder);
    else
        unlinkat(folder, draft, 0);
    return saved;
}

/* Opens the folder that holds path, and sets name, which the caller frees. Sets errno. */
static Descriptor find_parent(const char *path, char **name)
{
    g_autofree char *parent = g_path_get_dirname(path);
    *name = g_path_get_basename(path);
    return disk_reach(parent, O_PATH | O_DIRECTORY);
}

static bool remove_upward(const char *path, int flags)
{
    g_autofree char *name = NULL;
    g_auto(Descriptor) folder = find_parent(path, &name);
    if (folder < 0 || unlinkat(folder, name, flags) != 0)
        return false;
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_str_equal(parent, "."))
        remove_upward(parent, AT_REMOVEDIR);
    return true;
}

bool disk_withdraw(const char *path, const GString *basis, GError **error)
{
    return check_unchanged(path, basis, error) && (remove_upward(path, 0) || fail_on(path, error));
}

bool disk_make_folder(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(Descriptor) folder = open_parent(path);
    return (folder >= 0 && mkdirat(folder, name, ACCESSPERMS) == 0) || fail_on(path, error);
}

/* As find_parent(), for something that must be there. */
static Descriptor locate(const char *path, char **name, GError **error)
{
    struct stat status;
    g_auto(Descriptor) folder = find_parent(path, name);
    if (folder >= 0 && fstatat(folder, *name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return g_steal_fd(&folder);
    fail_on(path, error);
    return -1;
}

bool disk_move(const char *path, const char *to, GError **error)
{
    g_autofree char *old = NULL;
    g_auto(Descriptor) from = locate(path, &old, error);
    if (from < 0)
        return false;
    if (g_str_has_prefix(to, path) && to[strlen(path)] == '/')
        return fail(error, APP_ERROR_INVALID, "%s cannot be moved into itself.", path);

    g_autofree char *name = g_path_get_basename(to);
    g_auto(Descriptor) folder = open_parent(to);
    return (folder >= 0 && put_in_place(from, old, folder, name, true)) || fail_on(to, error);
}

bool disk_delete(const char *path, GError **error)
{
    g_autofree char *name = NULL;
    g_auto(Descriptor) folder = locate(path, &name, error);
    g_autofree char *place = g_strdup_printf("/proc/self/fd/%d", folder);
    return folder >= 0 && (unlinkat(folder, name, 0) == 0 || remove_tree(place, name, error));
}
