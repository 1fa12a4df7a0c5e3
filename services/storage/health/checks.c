#include "services/storage/health/checks.h"

#include "common/installation.h"
#include "common/sandbox/sandbox.h"
#include "common/sandbox/userns.h"
#include "common/settings.h"
#include "common/version.h"

#include <sys/stat.h>

#define SYNCHRONISE                                                                                \
    "Keep every host's clock right with NTP. The sandbox refuses requests that are a minute off."

enum {
    MIB = 1024 * 1024,
    NOTABLE_SKEW_MS = 2000,
    FATAL_SKEW_MS = 60 * 1000,
    LOW_DISK_PERCENT = 10,
    AMPLE_DISK_MIB = 20 * 1024,
    FULL_DISK_MIB = 256,
};

static bool is_plain_http_afar(const char *url)
{
    g_autoptr(GUri) uri = url ? g_uri_parse(url, G_URI_FLAGS_NONE, NULL) : NULL;
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    return host && g_str_equal(g_uri_get_scheme(uri), "http") && !g_str_equal(host, "localhost") &&
           !g_str_equal(host, "::1") && !g_str_has_prefix(host, "127.");
}

/* A setting that cannot be read at all has stopped this process already. */
static void check_settings(const Survey *survey G_GNUC_UNUSED, Findings *findings)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "COVEY_") && !settings_is_known(*name))
            findings_add(findings, FINDING_WARNING,
                         "Correct or remove it: see docs/configuration.md.",
                         "%s is not a setting, and is ignored.", *name);
    if (is_plain_http_afar(settings.public_url))
        findings_add(findings, FINDING_WARNING,
                     "Set COVEY_DOMAIN, or put a proxy with HTTPS in front: see docs/https.md.",
                     "Passwords travel to %s unencrypted.", settings.public_url);
    findings_conclude(findings, "All are understood.");
}

/* With a wrong key, no survey could have been taken. */
static void check_master_key(const Survey *survey G_GNUC_UNUSED, Findings *findings)
{
    const char *path = settings_file_of("COVEY_MASTER_KEY");
    struct stat file;
    if (path && stat(path, &file) == 0 && (file.st_mode & S_IROTH))
        findings_add(findings, FINDING_WARNING, "Close the file to others, with `chmod o-r`.",
                     "Every user who can reach %s may read it.", path);
    findings_conclude(findings, "It is the key of this database's secrets.");
}

static void check_redis(const Survey *survey, Findings *findings)
{
    if (survey->redis_error && survey->is_stopped)
        findings_add(findings, FINDING_SKIPPED, NULL, "It does not answer, but Covey is stopped.");
    else if (survey->redis_error)
        findings_add(findings, FINDING_FAILURE,
                     "Start it, or correct REDIS_URL. Work waits meanwhile, and none is lost.",
                     "It does not answer (%s).", survey->redis_error->message);
    findings_conclude(findings, "It answers.");
}

static void check_versions(const Survey *survey, Findings *findings)
{
    for (size_t i = 0; i < json_array_size(survey->copies); i++) {
        const json_t *copy = json_array_get(survey->copies, i);
        if (!json_has_text(copy, "version", COVEY_VERSION))
            findings_add(findings, FINDING_WARNING, "Finish the upgrade: see docs/upgrade.md.",
                         "%s on %s is version %s, and this is " COVEY_VERSION ".",
                         json_get_text(copy, "id"), json_get_text(copy, "host"),
                         json_get_text(copy, "version"));
    }
}

static void check_services(const Survey *survey, Findings *findings)
{
    if (survey->is_stopped || survey->redis_error) {
        findings_add(findings, FINDING_SKIPPED, NULL, "%s",
                     survey->is_stopped ? "Covey is stopped." : "They are found through Redis.");
        return;
    }
    for (size_t i = 0; i < N_SERVICES; i++)
        if (survey_count_copies(survey, service_names[i]) == 0)
            findings_add(findings, FINDING_FAILURE,
                         "Start one. If it stops again, the end of its log says why.",
                         "No copy of the %s service answers.", service_names[i]);
    if (survey->n_silent > 0)
        findings_add(findings, FINDING_WARNING,
                     "Restart the copy that is missing from the list, if this lasts.",
                     "Copies that are connected but frozen or overloaded: %" G_GINT64_FORMAT ".",
                     survey->n_silent);
    check_versions(survey, findings);
    findings_conclude(findings, "Every one answers.");
}

/* With bubblewrap at hand, this is where the sandbox will run. */
static void foresee_sandbox(Findings *findings)
{
    g_autofree char *bubblewrap = g_find_program_in_path("bwrap");
    g_autofree char *cause = bubblewrap ? userns_diagnose("/proc") : NULL;
    if (cause)
        findings_add(findings, FINDING_WARNING, cause, "This host may not let commands run.");
    else
        findings_add(findings, FINDING_SKIPPED, NULL, "Covey is stopped.");
}

static void check_sandbox(const Survey *survey, Findings *findings)
{
    if (survey->is_stopped) {
        foresee_sandbox(findings);
        return;
    }
    g_autofree char *problem = sandbox_check();
    if (!problem)
        findings_add(
            findings, FINDING_FAILURE,
            "Start it. It needs the same COVEY_SANDBOX_KEY as the other services, and the right time.",
            "The sandbox does not answer, so agents have no commands or files.");
    else if (*problem)
        findings_add(findings, FINDING_FAILURE,
                     "See \"When commands cannot run\" in docs/sandbox.md.", "%s", problem);
    findings_conclude(findings, "Commands can run.");
}

static void check_store(const Survey *survey, Findings *findings)
{
    if (survey->has_store)
        findings_conclude(findings, "The folder of everyone's files is in its place.");
    else if (settings.sandbox_url || !settings.sandbox_folders)
        findings_add(findings, FINDING_SKIPPED, NULL, "It is on the sandbox's host.");
    else
        findings_add(
            findings, FINDING_FAILURE,
            "Mount the disk that has it, or restore a backup. On a second host, set COVEY_SANDBOX_URL.",
            "The folder %s, which holds everyone's files, is not in COVEY_SANDBOX_FOLDERS.",
            installation.store.text);
}

static void check_disks(const Survey *survey, Findings *findings)
{
    bool has_seen_one = false;
    for (const Disk *disk = survey->disks; disk < survey->disks + N_DISKS; disk++) {
        if (disk->free_bytes < 0)
            continue;
        has_seen_one = true;
        int64_t free_mib = disk->free_bytes / MIB;
        bool is_full =
            free_mib <
            (disk == &survey->disks[DISK_FILES] ? settings.sandbox_spare_disk_mb : FULL_DISK_MIB);
        bool is_low =
            free_mib < MIN(disk->size_bytes / MIB * LOW_DISK_PERCENT / 100, AMPLE_DISK_MIB);
        g_autofree char *room = g_format_size((guint64)disk->free_bytes);
        if (is_full || is_low)
            findings_add(findings, is_full ? FINDING_FAILURE : FINDING_WARNING,
                         "Enlarge it, keep fewer backups, or set a retention rule.",
                         "The disk of the %s has only %s free.", disk->name, room);
    }
    if (!has_seen_one)
        findings_add(findings, FINDING_SKIPPED, NULL, "No store is on this host.");
    findings_conclude(findings, "There is room.");
}

/* The other clock was read between two readings of ours. */
static void compare_clock(Findings *findings, const char *whose, int64_t its_ms, int64_t from_ms,
                          int64_t to_ms)
{
    int64_t skew_ms = ABS(its_ms - CLAMP(its_ms, from_ms, to_ms));
    if (skew_ms >= NOTABLE_SKEW_MS)
        findings_add(findings, skew_ms >= FATAL_SKEW_MS ? FINDING_FAILURE : FINDING_WARNING,
                     SYNCHRONISE, "The clock of %s is %" G_GINT64_FORMAT " s %s this host's.",
                     whose, skew_ms / 1000, its_ms > to_ms ? "ahead of" : "behind");
}

static void check_clocks(const Survey *survey, Findings *findings)
{
    for (size_t i = 0; i < json_array_size(survey->copies); i++) {
        const json_t *copy = json_array_get(survey->copies, i);
        g_autofree char *whose =
            g_strdup_printf("%s on %s", json_get_text(copy, "id"), json_get_text(copy, "host"));
        compare_clock(findings, whose, MAX(json_get_int(copy, "time_ms"), 0), survey->asked_ms,
                      survey->heard_ms);
    }
    const int64_t asked_ms = survey_now_ms();
    g_autoptr(PGresult) rows =
        db_query(survey->db, "SELECT to_moment(now()) AS ms", DB_NO_ARGS, NULL);
    if (rows)
        compare_clock(findings, "PostgreSQL", row_int(rows, 0, "ms"), asked_ms, survey_now_ms());
    findings_conclude(findings, "They agree.");
}

void checks_run(const Survey *survey, json_t *list)
{
    static const struct {
        const char *name;
        void (*run)(const Survey *survey, Findings *findings);
    } checks[] = {
        { "settings", check_settings }, { "master key", check_master_key },
        { "database", check_database }, { "redis", check_redis },
        { "services", check_services }, { "sandbox", check_sandbox },
        { "backends", check_backends }, { "store", check_store },
        { "disk", check_disks },        { "clocks", check_clocks },
        { "backups", check_backups },   { "certificate", check_certificate },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        Findings findings = findings_begin(list, checks[i].name);
        checks[i].run(survey, &findings);
    }
}
