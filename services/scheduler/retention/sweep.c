#include "services/scheduler/retention/sweep.h"

#include "common/audit.h"
#include "common/cancel.h"
#include "common/settings.h"
#include "common/sweeper.h"
#include "services/scheduler/retention/rules.h"

#include <stdatomic.h>

enum { SLICES_PER_LEASE = 24, CURSOR_SIZE = 64 };

static atomic_bool hastened;

static struct {
    const RetentionRule *rule; /* NULL between passes */
    char cursor[CURSOR_SIZE];  /* so that what is spared is looked at once a pass */
    int64_t next_at;
} pass;

void retention_hasten(void)
{
    hastened = true;
}

static void turn_to(const RetentionRule *rule)
{
    pass.rule = rule->kind ? rule : NULL;
    g_strlcpy(pass.cursor, rule->first_cursor ?: "", sizeof pass.cursor);
}

/* Adds to n_removed. A rule whose query fails is left until the next pass. */
static bool take_batch(Db *db, int64_t *n_removed, GError **error)
{
    const RetentionRule *rule = pass.rule;
    g_autoptr(PGresult) setting =
        db_query(db, "SELECT days FROM retention WHERE kind = $1", DB_ARGS(rule->kind), error);
    const char *days = PQntuples(setting) > 0 ? row_text(setting, 0, "days") : NULL;
    g_autoptr(PGresult) rows =
        days ? db_query(db, rule->batch_sql, DB_ARGS(days, pass.cursor, DB_INT(rule->batch_size)),
                        error)
             : NULL;

    for (int row = 0; row < PQntuples(rows); row++) {
        bool removed = true;
        g_autoptr(GError) cause = NULL;
        g_strlcpy(pass.cursor, row_text(rows, row, "cursor"), sizeof pass.cursor);
        if (rule->remove && !rule->remove(db, pass.cursor, days, &removed, &cause))
            g_warning("cannot remove %s of the %s: %s", pass.cursor, rule->kind, cause->message);
        else
            *n_removed += removed;
    }
    if (PQntuples(rows) < rule->batch_size)
        turn_to(rule + 1);
    return !*error;
}

static bool audit_removals(Db *db, const json_t *counts, GError **error)
{
    const AuditEntry entry = { .action = "retention apply", .details = counts };
    return json_object_size(counts) == 0 || audit_add(db, &entry, error);
}

bool retention_sweep(Db *db, GError **error)
{
    if (atomic_exchange(&hastened, false) ||
        (!pass.rule && g_get_monotonic_time() >= pass.next_at)) {
        pass.next_at = time_after_ms(SWEEP_HOURLY);
        turn_to(retention_rules);
    }

    json_auto_t *counts = json_object();
    bool is_well = true;
    const int64_t until = time_after_ms(settings.lease_ms / SLICES_PER_LEASE);
    while (is_well && pass.rule && g_get_monotonic_time() < until) {
        const char *kind = pass.rule->kind;
        int64_t n_removed = json_get_int(counts, kind);
        is_well = take_batch(db, &n_removed, error);
        if (n_removed > 0)
            json_object_set_new(counts, kind, json_integer(n_removed));
    }
    return audit_removals(db, counts, is_well ? error : NULL) && is_well;
}
