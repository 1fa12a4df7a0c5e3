#include "services/scheduler/sweeps.h"

#include "common/bundle/store.h"
#include "common/chat/run_work.h"
#include "common/db/rows.h"
#include "common/knowledge/reading.h"
#include "common/login.h"
#include "common/money/ledger.h"
#include "common/pulls.h"
#include "common/sandbox/discard.h"
#include "common/settings.h"
#include "common/sweeper.h"
#include "services/scheduler/retention/sweep.h"

/* Workers cannot renew their leases while the database is away. After any gap in our own contact
 * with it that could have cost them one, they get time to catch up before they are judged. */
static bool recover_when_fair(Db *db, GError **error)
{
    static int64_t gap_at;
    static int64_t fair_from;

    if (!db_exec(db, "SELECT", DB_NO_ARGS, error))
        return false;
    if (g_get_monotonic_time() > gap_at)
        fair_from = time_after_ms(settings.lease_ms / 2);
    gap_at = time_after_ms(settings.lease_ms * 3 / 4);
    return g_get_monotonic_time() < fair_from || run_recover_lapsed(db, error);
}

/* A backlog is taken in slices, so as not to hold up the other sweeps. A step that fails waits for
 * the next hour, or each tick could spend a timeout here. Reports are exact meanwhile. */
static bool sum_up_usage(Db *db, GError **error)
{
    static int64_t next_at;

    const int64_t until = time_after_ms(settings.lease_ms / 24);
    while (g_get_monotonic_time() >= next_at && g_get_monotonic_time() < until) {
        g_autoptr(PGresult) rows = db_query(db, "SELECT sum_up_usage() AS more", DB_NO_ARGS, error);
        if (!rows || !row_bool(rows, 0, "more"))
            next_at = time_after_ms(SWEEP_HOURLY);
        if (!rows)
            return false;
    }
    return true;
}

/* Runs wait for these, so nothing whose time grows with the records belongs here. */
static const Sweep recovery[] = {
    { "lapsed runs", recover_when_fair, .every_ms = 0 },
    { "untaken runs", run_reoffer, .every_ms = 0 },
    { "parked runs", run_wake_due, .every_ms = 0 },
    { "forbidden runs", run_halt, .every_ms = 0 },
    { "dead model calls", ledger_sweep, .every_ms = 0 },
    { 0 },
};

static const Sweep housekeeping[] = {
    { "discarded folders", folder_sweep, .every_ms = 0 },
    { "unread documents", reading_sweep, .every_ms = 0 },
    { "lapsed pulls", pulls_sweep, .every_ms = 3000 },
    { "expired logins", login_sweep, .every_ms = SWEEP_HOURLY },
    { "unsent attachments", attachment_sweep, .every_ms = SWEEP_HOURLY },
    { "unused bundles", bundle_sweep, .every_ms = SWEEP_HOURLY },
    { "old records", retention_sweep, .every_ms = 0 },
    { "usage", sum_up_usage, .every_ms = 0 },
    { 0 },
};

bool sweeps_start(GError **error G_GNUC_UNUSED)
{
    sweeper_start(recovery);
    sweeper_start(housekeeping);
    return true;
}
