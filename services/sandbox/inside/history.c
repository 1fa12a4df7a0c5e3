#include "services/sandbox/inside/history.h"

#include "common/sandbox/sandbox.h"
#include "services/sandbox/inside/history_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

/* A file for each run whose command is running, dated when that will have ended at the latest. */
#define RUNNING SANDBOX_HISTORY "/running"

typedef struct {
    GPtrArray *logs; /* of the running commands' turns */
    const char *const *others;
} Blame;

Descriptor history_lock(GError **error)
{
    g_auto(Descriptor) top = open(SANDBOX_HISTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (top >= 0 && flock(top, LOCK_EX) == 0)
        return g_steal_fd(&top);
    fail(error, APP_ERROR_UNAVAILABLE, "The folder's history cannot be opened: %s.",
         g_strerror(errno));
    return -1;
}

/* A write past the limit on size then fails, instead of ending a program whose work is done. */
static void survive_full_disk(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

static char *mark_of(const char *run)
{
    return g_build_filename(RUNNING, run, NULL);
}

/* A mark that is overdue is dropped: its command's end was never recorded. */
bool history_is_watching(const char *run)
{
    g_autofree char *mark = mark_of(run);
    struct stat status = { 0 };
    if (stat(mark, &status) != 0)
        return false;
    if (status.st_mtime >= time(NULL))
        return true;

    unlink(mark);
    g_autoptr(Log) log = log_open(run);
    log_mark_incomplete(log);
    log_save(log);
    return false;
}

static GPtrArray *open_running(void)
{
    GPtrArray *logs = g_ptr_array_new_with_free_func((GDestroyNotify)log_free);
    g_autoptr(GDir) marks = g_dir_open(RUNNING, 0, NULL);
    for (const char *run = NULL; marks && (run = g_dir_read_name(marks));)
        if (history_is_watching(run))
            g_ptr_array_add(logs, log_open(run));
    return logs;
}

static bool is_beneath(const char *path, const char *const *tops)
{
    for (; tops && *tops; tops++)
        if (g_str_has_prefix(path, *tops) && strchr("/", path[strlen(*tops)]))
            return true;
    return false;
}

static void charge(const Change *change, void *data)
{
    const Blame *blame = data;
    if (is_beneath(change->path, blame->others))
        return;
    for (unsigned i = 0; i < blame->logs->len; i++)
        log_add(blame->logs->pdata[i], change, blame->logs->len > 1);
}

/* Brings the copy up to date, and charges the running commands with what has changed. */
static bool catch_up(GPtrArray *logs, const char *const *others)
{
    Blame blame = { logs, others };
    bool is_whole = copy_update(logs->len > 0 ? charge : NULL, &blame);
    for (unsigned i = 0; i < logs->len; i++) {
        if (!is_whole)
            log_mark_incomplete(logs->pdata[i]);
        log_save(logs->pdata[i]);
    }
    return is_whole;
}

static bool date_mark(const char *mark, int flags, time_t end)
{
    g_auto(Descriptor) fd = open(mark, O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    return futimens(fd, (struct timespec[]){ { .tv_sec = end }, { .tv_sec = end } }) == 0;
}

void history_begin_command(const char *run, int64_t seconds)
{
    survive_full_disk();
    g_autoptr(GPtrArray) logs = open_running();
    if (!catch_up(logs, NULL))
        return;

    g_autofree char *mark = mark_of(run);
    mkdir(RUNNING, S_IRWXU);
    date_mark(mark, O_CREAT, time(NULL) + seconds);
}

int64_t history_end_command(const char *run)
{
    survive_full_disk();
    g_autofree char *mark = mark_of(run);
    g_autoptr(GPtrArray) logs = open_running();
    /* If we are killed as we look, whoever comes next finds the mark overdue. */
    bool was_watched = date_mark(mark, 0, 0);
    if (was_watched)
        catch_up(logs, NULL);
    unlink(mark);

    g_autoptr(Log) log = log_open(run);
    if (!was_watched)
        log_mark_incomplete(log);
    return log_save(log) ?: (log_is_complete(log) ? 0 : -1);
}

void history_note_others(const char *const *paths)
{
    survive_full_disk();
    g_autoptr(GPtrArray) logs = open_running();
    if (logs->len > 0)
        catch_up(logs, paths);
}

int64_t history_note_edit(const char *run, const Change *change)
{
    history_note_others((const char *[]){ change->path, NULL });
    g_autoptr(Log) log = log_open(run);
    log_add(log, change, false);
    return log_save(log);
}
