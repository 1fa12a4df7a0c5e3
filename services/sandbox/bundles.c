#include "services/sandbox/bundles.h"

#include "common/bundle/bundle.h"
#include "common/remove.h"
#include "common/sandbox/folder.h"
#include "common/settings.h"
#include "services/sandbox/thread.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <utime.h>

enum { SWEEP_SECONDS = 60 * 60, KEPT_SECONDS = 24 * SWEEP_SECONDS };

typedef struct {
    BundleDigest digest;
    pid_t pid;
} Hold;

static GMutex lock; /* over holds, and over the choice between using a bundle and removing it */
static GArray *holds;

static char *path_of(const Id *store, const char *name)
{
    return g_build_filename(settings.sandbox_folders, store->text, STORE_BUNDLES, name, NULL);
}

char *bundles_find(const Id *store, const char *digest, GError **error)
{
    size_t length = sizeof(BundleDigest) - 1;
    if (strlen(digest) != length || strspn(digest, "0123456789abcdef") != length)
        return fail_null(error, APP_ERROR_INVALID, "That is no digest.");

    g_autofree char *path = path_of(store, digest);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (utime(path, NULL) < 0)
        return fail_null(error, APP_ERROR_CONFLICT, "The sandbox lacks files that it is to mount.");
    return g_steal_pointer(&path);
}

static bool cannot_write(GError **error, const char *cause)
{
    return fail(error, APP_ERROR_UNAVAILABLE,
                "The sandbox cannot keep the files that it is to mount (%s).", cause);
}

static bool write_file(const char *folder, const BundleFile *file, GError **error)
{
    g_autofree char *path = g_build_filename(folder, file->path, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(file->content, &size);
    return (g_mkdir_with_parents(parent, S_IRWXU) == 0 &&
            g_file_set_contents_full(path, bytes ?: "", (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                     file->executable ? S_IRWXU : S_IRUSR | S_IWUSR, NULL)) ||
           cannot_write(error, g_strerror(errno));
}

static bool write_files(const char *folder, const Bundle *bundle, GError **error)
{
    if (g_mkdir_with_parents(folder, S_IRWXU) < 0)
        return cannot_write(error, g_strerror(errno));
    for (size_t i = 0; i < bundle->files->len; i++)
        if (!write_file(folder, bundle_file(bundle, i), error))
            return false;
    return true;
}

/* The folder gets its name only once it is whole. Of two that are sent at once, the first stays. */
bool bundles_add(const Id *store, GBytes *packed, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_unpack(packed, error);
    if (!bundle)
        return false;
    g_autofree char *draft = path_of(store, id_new().text);
    g_autofree char *path = path_of(store, bundle_digest(packed).text);

    bool written = write_files(draft, bundle, error);
    if (written && rename(draft, path) == 0)
        return true;
    remove_tree("/", draft, NULL);
    return written;
}

static void drop_ended_holds(void)
{
    for (guint i = holds->len; i-- > 0;)
        if (kill(g_array_index(holds, Hold, i).pid, 0) < 0)
            g_array_remove_index_fast(holds, i);
}

void bundles_hold(const char *digest, pid_t pid)
{
    Hold hold = { .pid = pid };
    g_strlcpy(hold.digest.text, digest, sizeof hold.digest.text);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    drop_ended_holds();
    g_array_append_val(holds, hold);
}

static bool is_held(const char *path)
{
    drop_ended_holds();
    for (guint i = 0; i < holds->len; i++)
        if (g_str_has_suffix(path, g_array_index(holds, Hold, i).digest.text))
            return true;
    return false;
}

/* Moves a bundle that is unused out of the way, and returns where to; otherwise NULL. */
static char *retire(const char *path, time_t unused_since)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    struct stat status;
    if (stat(path, &status) < 0 || status.st_mtime > unused_since || is_held(path))
        return NULL;
    g_autofree char *retired = g_strconcat(path, "~", NULL);
    return rename(path, retired) == 0 ? g_steal_pointer(&retired) : NULL;
}

static void remove_unused(time_t since)
{
    g_autofree char *pattern = path_of(&(Id){ "*" }, "*");
    glob_t found = { 0 };
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *retired = retire(found.gl_pathv[i], since);
        if (retired)
            remove_tree("/", retired, NULL);
    }
    globfree(&found);
}

static void *sweep(void *data G_GNUC_UNUSED)
{
    remove_unused(time(NULL) - KEPT_SECONDS);
    return NULL;
}

static gboolean start_sweep(void *data G_GNUC_UNUSED)
{
    thread_start("bundles", sweep, NULL);
    return G_SOURCE_CONTINUE;
}

void bundles_start_sweeping(void)
{
    holds = g_array_new(false, false, sizeof(Hold));
    /* Files are not synced as they are written, so none from before a power cut can be trusted. */
    remove_unused(time(NULL));
    g_timeout_add_seconds(SWEEP_SECONDS, start_sweep, NULL);
}
