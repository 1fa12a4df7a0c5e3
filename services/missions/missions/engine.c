#include "services/missions/missions/engine.h"

#include "common/sandbox/sandbox.h"
#include "common/settings.h"
#include "common/sweeper.h"
#include "common/text.h"
#include "services/missions/missions/step.h"

enum { MAX_AT_ONCE = 256, CHECK_MS = 10 * 60 * 1000, SHOWN_BYTES = 3000 };

/* A sandbox that is only restarting gets this many leases to come back. */
enum { MAX_CHECK_FAILURES = 3 };

static QueueServer *server;

typedef struct {
    Mission mission;
    const Job *job;
    bool must_check;
    const char *objection; /* of the check command; NULL if it passed */
    const GError *trouble; /* if it could not run */
} Work;

static bool step(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    Work *work = data;
    return step_mission(&work->mission, work->job->lease.text, &work->must_check, error);
}

static bool take_result(Db *db G_GNUC_UNUSED, void *data, GError **error)
{
    Work *work = data;
    if (!mission_lock(&work->mission, NULL, error))
        return false;
    if (g_strcmp0(mission_text(&work->mission, "lease"), work->job->lease.text) != 0)
        return true;
    if (!work->trouble)
        return step_take_verdict(&work->mission, work->objection, error);

    g_autofree char *reason =
        g_strconcat("Its check command could not run. ", error_detail(work->trouble), NULL);
    return mission_pause(&work->mission, reason, true, error);
}

/* The end of the output is where a test runner says what failed. */
static char *describe_failure(const SandboxResult *result)
{
    size_t skipped = result->output->len - MIN(result->output->len, SHOWN_BYTES);
    g_autofree char *output =
        text_from_bytes(result->output->str + skipped, result->output->len - skipped);
    if (result->limit_hit)
        return g_strdup_printf("The check command was ended. %s\n%s", result->limit_hit, output);
    return g_strdup_printf("The check command exited with %d.\n%s", result->exit_code, output);
}

/* If it is interrupted, its lease lapses and it is run again. */
static bool run_check(Work *work, Job *job, GError **error)
{
    const Mission *mission = &work->mission;
    const SandboxCommand command = {
        .folder.id = id_from(mission_text(mission, "folder")),
        .person = id_from(mission_text(mission, "owner_id")),
        .origin = mission_text(mission, "chat_id"),
        .argv =
            (const char *[]){ "bash", "-c", "--", mission_text(mission, "check_command"), NULL },
        .timeout_ms = CHECK_MS,
        .merge_errors = true,
    };
    g_auto(SandboxResult) result = { 0 };
    g_autoptr(GError) trouble = NULL;
    job_hold(job);
    bool ran = sandbox_run(&command, &job->cancel, &result, &trouble);
    if (error_is(trouble, APP_ERROR_CANCELLED))
        return true;
    if (trouble && mission_int(mission, "failures") < MAX_CHECK_FAILURES)
        return db_exec(mission->db,
                       "UPDATE missions SET failures = failures + 1 WHERE id = $1 AND lease = $2",
                       DB_ARGS(mission->id, job->lease.text), error);

    g_autofree char *objection =
        ran && (result.exit_code != 0 || result.limit_hit) ? describe_failure(&result) : NULL;
    work->objection = objection;
    work->trouble = trouble;
    return db_transact(mission->db, take_result, work, error);
}

static void work_on(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    Work work = { .mission = { .db = db, .id = job->id.text }, .job = job };
    db_set_lane(db, job->lane.text);
    if (db_transact(db, step, &work, &error) && work.must_check)
        run_check(&work, job, &error);
    if (error && !error_is(error, APP_ERROR_NOT_FOUND))
        g_warning("cannot carry mission %s on: %s", job->id.text, error->message);
    mission_clear(&work.mission);
}

bool engine_start(GError **error G_GNUC_UNUSED)
{
    static const Sweep sweeps[] = { { "missions", step_sweep, .every_ms = 0 }, { 0 } };
    server = queue_serve(&mission_queue, work_on, MAX_AT_ONCE);
    sweeper_start(sweeps);
    return true;
}

void engine_drain(void)
{
    sweeper_stop();
    queue_drain(server, settings.drain_ms);
}
