/* check_database.c - Whether PostgreSQL is set up to keep what Covey has acknowledged. */
#include "services/storage/health/checks.h"

enum { BUSY_PERCENT = 90 };

static const struct {
    const char *name; /* also its column */
    FindingState state;
    const char *harm;
} needed[] = {
    { "fsync", FINDING_FAILURE, "a power cut can ruin the database" },
    { "full_page_writes", FINDING_WARNING,
      "a power cut can ruin the database, unless it is on ZFS or the like" },
    { "autovacuum", FINDING_WARNING, "tables will grow and slow down without end" },
};

void check_database(const Survey *survey, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) rows = db_query(
        survey->db,
        "SELECT current_setting('server_version_num')::integer / 10000 AS version,"
        " current_setting('fsync') AS fsync, current_setting('full_page_writes') AS full_page_writes,"
        " current_setting('autovacuum') AS autovacuum, (SELECT max(number) FROM migrations) AS migration,"
        " current_setting('max_connections')::integer AS most_connections,"
        " (SELECT sum(numbackends) FROM pg_stat_database) AS connections",
        DB_NO_ARGS, &error);
    if (!rows) {
        findings_add(findings, FINDING_FAILURE, "Read PostgreSQL's log.", "%s", error->message);
        return;
    }

    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (g_str_equal(row_text(rows, 0, needed[i].name), "off"))
            findings_add(findings, needed[i].state, "Turn it on in PostgreSQL's settings.",
                         "%s is off, so %s.", needed[i].name, needed[i].harm);

    int used = (int)row_int(rows, 0, "connections");
    int most = (int)row_int(rows, 0, "most_connections");
    if (used * 100 >= most * BUSY_PERCENT)
        findings_add(findings, FINDING_WARNING,
                     "Raise PostgreSQL's max_connections, or lower COVEY_DB_POOL.",
                     "%d of its %d connections are in use.", used, most);
    findings_conclude(findings, "PostgreSQL %s, at migration %s. Commits reach the disk.",
                      row_text(rows, 0, "version"), row_text(rows, 0, "migration"));
}
