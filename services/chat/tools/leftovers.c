/* No worker need hold the run, so every copy hears of it and asks; asking twice is harmless. */
#include "services/chat/tools/leftovers.h"

#include "common/chat/chat.h"
#include "common/redis/bus.h"
#include "common/sandbox/sandbox.h"
#include "common/threads.h"

static void stop_commands(void *data, void *pool_data G_GNUC_UNUSED)
{
    json_auto_t *abandoned = data;
    const Folder folder = { .id = id_from(json_get_text(abandoned, "folder")) };
    g_autoptr(GError) error = NULL;
    if (!sandbox_stop_from(&folder, json_get_text(abandoned, "origin"), &error))
        g_warning("cannot stop background commands: %s", error->message);
}

static void on_abandoned(const BusNews *news)
{
    static GThreadPool *thread;
    if (!thread)
        thread = g_thread_pool_new(stop_commands, NULL, 1, false, NULL);
    threads_push(thread, json_loads(news->body, 0, NULL));
}

void leftovers_init(void)
{
    bus_listen(NEWS_ABANDONED, on_abandoned);
}
