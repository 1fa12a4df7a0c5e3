#include "common/sweeper.h"

#include "common/cancel.h"
#include "common/settings.h"

enum { TICKS_PER_LEASE = 6, MAX_SWEEPS = 32 };

static Cancel stopping;
static GSList *sweepers;

static void run_if_due(const Sweep *sweep, int64_t *next, Db *db)
{
    if (g_get_monotonic_time() < *next)
        return;

    g_autoptr(GError) error = NULL;
    *next = time_after_ms(sweep->every_ms);
    if (!sweep->sweep(db, &error))
        g_warning("cannot sweep %s: %s", sweep->name, error->message);
}

static void *run_sweeps(void *data)
{
    const Sweep *sweeps = data;
    int64_t next[MAX_SWEEPS] = { 0 };
    g_autoptr(Db) db = db_new();
    do {
        for (size_t i = 0; sweeps[i].name; i++) {
            g_assert(i < MAX_SWEEPS);
            run_if_due(&sweeps[i], &next[i], db);
        }
    } while (cancel_sleep(&stopping, settings.lease_ms / TICKS_PER_LEASE, NULL));
    return NULL;
}

void sweeper_start(const Sweep *sweeps)
{
    sweepers = g_slist_prepend(sweepers, g_thread_new("sweeps", run_sweeps, (void *)sweeps));
}

void sweeper_stop(void)
{
    cancel_trigger(&stopping);
    for (; sweepers; sweepers = g_slist_delete_link(sweepers, sweepers))
        g_thread_join(sweepers->data);
}
