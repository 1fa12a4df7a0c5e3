#include "services/storage/backup/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { TERMINAL_MS = 200, LOG_MS = 5000 };

static const char *erase_line(void)
{
    return isatty(STDERR_FILENO) ? "\r\033[K" : "";
}

static void wait_to_show(Progress *progress)
{
    progress->next_line_at = time_after_ms(isatty(STDERR_FILENO) ? TERMINAL_MS : LOG_MS);
}

static void show(Progress *progress, bool is_last)
{
    g_autofree char *size = g_format_size((guint64)progress->bytes);
    fprintf(stderr, "%s%s: %s%s", erase_line(), progress->stage, size,
            is_last || !isatty(STDERR_FILENO) ? "\n" : "");
    wait_to_show(progress);
}

void progress_stage(Progress *progress, const char *stage)
{
    if (progress->shown && progress->stage)
        show(progress, true);
    progress->stage = stage;
    progress->bytes = 0;
    wait_to_show(progress);
}

bool progress_add(Progress *progress, size_t bytes, GError **error)
{
    progress->bytes += (int64_t)bytes;
    if (progress->shown && progress->stage && g_get_monotonic_time() >= progress->next_line_at)
        show(progress, false);
    if (!progress->cancel)
        return true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->cancel->lock);
    return !progress->cancel->triggered || fail(error, APP_ERROR_CANCELLED, "Covey is stopping.");
}
