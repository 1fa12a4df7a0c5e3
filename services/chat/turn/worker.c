#include "services/chat/turn/worker.h"

#include "common/log.h"
#include "common/settings.h"
#include "services/chat/turn/turn.h"

static QueueServer *server;

/* A run that kills its worker takes its neighbours down too. So that only the culprit fails,
 * each last try has the stage to itself until it ends or has survived for a lease's length. */
static struct {
    GMutex lock;
    GCond vacated;
    const Job *holder;
    int64_t until;
} stage;

/* Gives up in time for the sweep's next announcement of the run. */
static bool take_stage(const Job *job)
{
    int64_t patience = time_after_ms(settings.lease_ms / 2);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stage.lock);
    while (stage.holder && g_get_monotonic_time() < stage.until)
        if (!g_cond_wait_until(&stage.vacated, &stage.lock, patience))
            return false;
    stage.holder = job;
    stage.until = time_after_ms(settings.lease_ms);
    return true;
}

static void leave_stage(const Job *job)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stage.lock);
    if (stage.holder == job)
        stage.holder = NULL;
    g_cond_signal(&stage.vacated);
}

static ClaimResult claim_and_run(Db *db, Job *job, bool last_try)
{
    Run run;
    g_autoptr(GError) error = NULL;
    ClaimResult result = run_claim(db, job, last_try, &run, &error);
    if (result == CLAIM_FAILED)
        g_warning("cannot claim the run: %s", error->message);
    if (result == CLAIM_WON) {
        job_hold(job);
        turn_run(db, &run, &job->cancel);
    }
    return result;
}

/* Whatever is left unclaimed here, the sweep announces again. */
static void work(Job *job)
{
    g_autoptr(Db) db = db_new();
    db_set_lane(db, job->lane.text);
    log_set_run(job->id.text);
    if (claim_and_run(db, job, false) == CLAIM_LAST_TRY && take_stage(job)) {
        claim_and_run(db, job, true);
        leave_stage(job);
    }
    log_set_run(NULL);
}

void worker_start(void)
{
    server = queue_serve(&run_queue, work, settings.max_runs);
}

void worker_drain(void)
{
    queue_drain(server, settings.drain_ms);
}
