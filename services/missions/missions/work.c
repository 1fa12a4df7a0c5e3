#include "services/missions/missions/work.h"

#include "services/missions/check.h"
#include "services/missions/missions/step.h"

/* A sandbox that is only restarting gets this many leases to come back. */
enum { MAX_CHECK_FAILURES = 3 };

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

/* If it is interrupted, its lease lapses and it is run again. */
static bool run_check(Work *work, Job *job, GError **error)
{
    const Mission *mission = &work->mission;
    const Check check = {
        .command = mission_text(mission, "check_command"),
        .folder_id = mission_text(mission, "folder"),
        .person_id = mission_text(mission, "owner_id"),
        .chat_id = mission_text(mission, "chat_id"),
    };
    g_auto(Verdict) verdict = { 0 };
    g_autoptr(GError) trouble = NULL;
    check_run(&check, job, &verdict, &trouble);
    if (error_is(trouble, APP_ERROR_CANCELLED))
        return true;
    if (trouble && mission_int(mission, "failures") < MAX_CHECK_FAILURES)
        return db_exec(mission->db,
                       "UPDATE missions SET failures = failures + 1 WHERE id = $1 AND lease = $2",
                       DB_ARGS(mission->id, job->lease.text), error);

    work->objection = verdict.objection;
    work->trouble = trouble;
    return db_transact(mission->db, take_result, work, error);
}

void mission_work(Job *job)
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
