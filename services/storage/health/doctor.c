#include "services/storage/health/doctor.h"

#include "common/backend/link.h"
#include "common/installation.h"
#include "common/maintenance.h"
#include "common/migrate.h"
#include "common/redis/redis.h"
#include "common/settings.h"
#include "services/storage/health/checks.h"
#include "services/storage/health/stuck.h"

#include <stdio.h>

enum { STATE_WIDTH = 9, CHECK_WIDTH = 13 };

static bool fail_check(json_t *list, const char *check, const char *advice, const char *summary)
{
    Findings findings = findings_begin(list, check);
    findings_add(&findings, FINDING_FAILURE, advice, "%s", summary);
    return false;
}

/* What a service needs in order to start, found out without waiting or migrating. */
static bool could_join(PGconn *pg, json_t *list)
{
    g_autoptr(GError) error = NULL;
    size_t applied = 0;
    bool admitted = false;
    if (maintenance_attend(pg, &admitted, NULL) && !admitted)
        return fail_check(list, "database", "Wait for that to end.",
                          "A restore, an upgrade or a change of key has it just now.");
    if (!migrate_count(pg, &applied, &error))
        return fail_check(list, "database", "See docs/upgrade.md.", error->message);
    if (applied < migrate_latest())
        return fail_check(
            list, "database",
            "Start Covey, which does that. If it will not, the storage service's log says why.",
            applied > 0 ? "It is from an older Covey, and has yet to be upgraded."
                        : "It is empty, and has yet to be set up.");
    if (!installation_read(pg, &installation, &error))
        return fail_check(list, "database", "Read PostgreSQL's log.", error->message);
    if (!installation.master_key)
        return fail_check(
            list, "master key",
            "Put the right one back. If it is lost for good, run `covey rotate-key --lost`.",
            "It is not the key of this database's secrets.");
    if (!link_visit(pg, &error))
        return fail_check(list, "database", "Read PostgreSQL's log.", error->message);
    if (!redis_init(settings.redis_url, installation.id.text, &error))
        return fail_check(list, "redis", "Correct it: see docs/configuration.md.", error->message);
    return true;
}

static bool is_stopped(PGconn *pg)
{
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'covey-%'",
        DB_NO_ARGS, NULL);
    return PQntuples(rows) == 0;
}

static void add_stuck(const json_t *stuck, json_t *list)
{
    Findings findings = findings_begin(list, "stuck work");
    for (size_t i = 0; i < json_array_size(stuck); i++) {
        const json_t *kind = json_array_get(stuck, i);
        findings_add(&findings, FINDING_WARNING, json_get_text(kind, "advice"),
                     "%s In all: %" G_GINT64_FORMAT ", such as %s.", json_get_text(kind, "summary"),
                     json_get_int(kind, "count"), json_get_text(kind, "example_id"));
    }
    findings_conclude(&findings, "There is none.");
}

static bool run_checks(bool has_no_service, json_t *list, GError **error)
{
    g_autoptr(Db) db = db_new();
    g_auto(Survey) survey = { 0 };
    json_auto_t *stuck = survey_take(&survey, db, error) ? stuck_find(db, error) : NULL;
    if (!stuck)
        return false;

    survey.is_stopped = has_no_service && json_array_size(survey.copies) == 0;
    checks_run(&survey, list);
    if (!survey.is_stopped)
        add_stuck(stuck, list);
    return true;
}

static void examine(json_t *list)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PGconn) pg = pool_connect(&error);
    if (pg && !could_join(pg, list))
        return;
    if (!pg || !run_checks(is_stopped(pg), list, &error))
        fail_check(list, "database",
                   "Start PostgreSQL, or correct DATABASE_URL. Its log may say more.",
                   error->message);
}

static void print_finding(const json_t *finding)
{
    const char *advice = json_get_text(finding, "advice");
    printf("%-*s%-*s%s\n", STATE_WIDTH, json_get_text(finding, "state"), CHECK_WIDTH,
           json_get_text(finding, "check"), json_get_text(finding, "summary"));
    if (advice)
        printf("%*s%s\n", STATE_WIDTH + CHECK_WIDTH, "", advice);
}

bool doctor_run(char **arguments G_GNUC_UNUSED, GError **error)
{
    json_auto_t *list = json_array();
    examine(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        print_finding(json_array_get(list, i));
    (void)fflush(stdout);

    int n_failures = findings_count(list, FINDING_FAILURE);
    return n_failures == 0 || fail(error, APP_ERROR_UNAVAILABLE, "Failures: %d.", n_failures);
}
