/* After such a failure GLib keeps the task, but starts only one thread for each later one. So some
 * task would wait for another to end, or for ever. */
#include "common/threads.h"

enum { RETRY_MS = 100 };

/* Setting the limit starts a thread for each task that lacks one. */
static gboolean start_threads(void *pool)
{
    return g_thread_pool_set_max_threads(pool, g_thread_pool_get_max_threads(pool), NULL)
               ? G_SOURCE_REMOVE
               : G_SOURCE_CONTINUE;
}

void threads_push(GThreadPool *pool, void *task)
{
    g_autoptr(GError) error = NULL;
    if (g_thread_pool_push(pool, task, &error))
        return;
    g_warning("work is waiting for a thread: %s", error->message);
    g_timeout_add(RETRY_MS, start_threads, pool);
}
