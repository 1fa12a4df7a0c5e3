#include "services/chat/swarm/vigil.h"

#include "common/hint.h"
#include "common/redis/bus.h"

struct Vigil {
    Id swarm;
    Cancel *cancel;
    bool has_news; /* under the cancel's lock */
};

static GMutex lock;
static GQueue vigils;

/* News with no subject is of a new connection, before which any hint may have been missed. */
static void wake(const BusNews *news)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = vigils.head; link; link = link->next) {
        Vigil *vigil = link->data;
        if (*news->subject_id && !g_str_equal(news->subject_id, vigil->swarm.text))
            continue;
        g_autoptr(GMutexLocker) held = g_mutex_locker_new(&vigil->cancel->lock);
        vigil->has_news = true;
        g_cond_broadcast(&vigil->cancel->changed);
    }
}

void vigil_init(void)
{
    bus_listen(NEWS_HINT, wake);
    bus_listen(BUS_CONNECTED, wake);
}

Vigil *vigil_begin(const Id *swarm, Cancel *cancel)
{
    Vigil *vigil = g_new(Vigil, 1);
    *vigil = (Vigil){ *swarm, cancel, false };
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_push_tail(&vigils, vigil);
    return vigil;
}

bool vigil_wait(Vigil *vigil, int64_t deadline, GError **error)
{
    Cancel *cancel = vigil->cancel;
    g_mutex_lock(&cancel->lock);
    while (!vigil->has_news && !cancel->triggered &&
           g_cond_wait_until(&cancel->changed, &cancel->lock, deadline))
        continue;
    vigil->has_news = false;
    g_mutex_unlock(&cancel->lock);
    return cancel_sleep(cancel, 0, error);
}

void vigil_end(Vigil *vigil)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_remove(&vigils, vigil);
    g_free(vigil);
}
