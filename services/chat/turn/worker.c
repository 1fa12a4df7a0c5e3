#include "services/chat/turn/worker.h"

#include "common/log.h"
#include "common/settings.h"
#include "services/chat/turn/turn.h"

static QueueServer *server;

/* A run that kills its worker takes its neighbours down too. They make their last tries one at a
 * time, so that only the culprit fails. */
static GMutex last_try_lock;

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
    log_set_context("run_id", job->id.text);
    if (claim_and_run(db, job, false) == CLAIM_LAST_TRY && g_mutex_trylock(&last_try_lock)) {
        claim_and_run(db, job, true);
        g_mutex_unlock(&last_try_lock);
    }
    log_set_context(NULL, NULL);
}

void worker_start(void)
{
    server = queue_serve(&run_queue, work, settings.max_runs);
}

void worker_drain(void)
{
    queue_drain(server, settings.drain_ms);
}
