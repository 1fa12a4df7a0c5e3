#include "common/version.h"
#include "services/storage/backends/backends.h"
#include "services/storage/health/checks.h"

static void *check_one(void *number)
{
    return backends_check(GPOINTER_TO_INT(number));
}

static void report(Findings *findings, const PGresult *rows, int row, const json_t *outcome)
{
    const char *name = row_text(rows, row, "name");
    if (!json_get_bool(outcome, "ok"))
        findings_add(findings, row_bool(rows, row, "is_used") ? FINDING_FAILURE : FINDING_WARNING,
                     "Its settings and set-up steps are under Team > Backends.", "%s: %s", name,
                     json_get_text(outcome, "problem"));
    else if (!json_has_text(outcome, "version", COVEY_VERSION))
        findings_add(findings, FINDING_WARNING, "Upgrade it: see docs/backends.md.",
                     "%s is version %s, and this is " COVEY_VERSION ".", name,
                     json_get_text(outcome, "version"));
}

/* All at once, so that the page waits only for the slowest. */
void check_backends(const Survey *survey, Findings *findings)
{
    g_autoptr(PGresult) rows =
        db_query(survey->db,
                 "SELECT name, number, EXISTS (SELECT FROM projects WHERE backend = b.number)"
                 " AS is_used FROM backends b ORDER BY id",
                 DB_NO_ARGS, NULL);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int row = 0; row < PQntuples(rows); row++)
        g_ptr_array_add(threads, g_thread_new("backend", check_one,
                                              GINT_TO_POINTER(row_int(rows, row, "number"))));
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *outcome = g_thread_join(threads->pdata[row]);
        report(findings, rows, row, outcome);
    }
    if (threads->len > 0)
        findings_conclude(findings, "Commands can run on every one.");
}
