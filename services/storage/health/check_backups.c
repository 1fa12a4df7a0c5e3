/* check_backups.c - Whether backups are being taken. It sees only those in COVEY_BACKUPS. */
#include "services/storage/health/checks.h"

#define SEE_PAGE "See Team > Backups, and the storage service's log. `covey backup` takes one now."

static void say_age(const Survey *survey, Findings *findings)
{
    g_autoptr(GDateTime) made = g_date_time_new_from_unix_utc(survey->backup_seconds);
    g_autofree char *when = g_date_time_format(made, "%F %R UTC");
    if (survey->backup_seconds < 0)
        findings_conclude(findings, "They are on schedule, and kept on another host.");
    else if (survey->backup_seconds == 0)
        findings_conclude(findings, "There is none yet, and the next is not late.");
    else
        findings_conclude(findings, "The newest is from %s.", when);
}

void check_backups(const Survey *survey, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) rows =
        db_query(survey->db,
                 "SELECT every_hours = 0 AS is_off, problem,"
                 " last_at + (every_hours + 1) * interval '1 hour' < now() AS is_late,"
                 " to_timestamp($1) > now() - interval '7 days' AS has_recent FROM backup_schedule",
                 DB_ARGS(DB_INT(survey->backup_seconds)), &error);
    if (!rows)
        findings_add(findings, FINDING_FAILURE, "Read PostgreSQL's log.", "%s", error->message);
    else if (row_text(rows, 0, "problem"))
        findings_add(findings, FINDING_WARNING, SEE_PAGE, "The last one failed: %s",
                     row_text(rows, 0, "problem"));
    else if (row_bool(rows, 0, "is_off") && !row_bool(rows, 0, "has_recent"))
        findings_add(findings, FINDING_WARNING,
                     "Turn it on in Team > Backups, unless you keep backups elsewhere.",
                     "The schedule is off, and there is none here from the last week.");
    else if (!row_bool(rows, 0, "is_off") && row_bool(rows, 0, "is_late"))
        findings_add(findings, FINDING_WARNING, SEE_PAGE,
                     "The scheduled one is over an hour late.");
    else
        say_age(survey, findings);
}
