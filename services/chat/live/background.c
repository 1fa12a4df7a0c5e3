#include "services/chat/live/background.h"

#include "common/threads.h"

enum { MAX_THREADS = 4 };

typedef struct {
    void (*work)(Db *db, void *data);
    void (*done)(void *data);
    void *data;
} Task;

static gboolean finish(void *data)
{
    const Task *task = data;
    task->done(task->data);
    return G_SOURCE_REMOVE;
}

void background_return(void (*done)(void *data), void *data)
{
    const Task task = { .done = done, .data = data };
    g_idle_add_full(G_PRIORITY_DEFAULT, finish, g_memdup2(&task, sizeof task), g_free);
}

static void perform(void *data, void *pool_data G_GNUC_UNUSED)
{
    g_autofree Task *task = data;
    g_autoptr(Db) db = db_new();
    task->work(db, task->data);
    background_return(task->done, task->data);
}

void background_run(void (*work)(Db *db, void *data), void (*done)(void *data), void *data)
{
    static GThreadPool *threads; /* only the main loop gets here */
    if (!threads)
        threads = g_thread_pool_new(perform, NULL, MAX_THREADS, false, NULL);

    const Task task = { work, done, data };
    threads_push(threads, g_memdup2(&task, sizeof task));
}
