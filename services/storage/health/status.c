/* status.c - What the health page shows. */
#include "common/api/sideline.h"
#include "common/queues.h"
#include "services/storage/health/checks.h"
#include "services/storage/health/stuck.h"
#include "services/storage/operations.h"

static const Shape copy_shape = {
    .name = "ServiceCopy",
    .fields = FIELDS({ "id", FIELD_TEXT, .about = "Its name in the metrics; new at each start." },
                     { "service", FIELD_TEXT, .about = "What it is a copy of." },
                     { "host", FIELD_TEXT, .about = "Its machine or container." },
                     { "version", FIELD_TEXT, .about = "Of Covey." },
                     { "uptime_seconds", FIELD_INTEGER, .about = "How long it has run." },
                     { "memory_bytes", FIELD_INTEGER, .about = "Resident." }),
};

static const Shape disk_shape = {
    .name = "Disk",
    .fields = FIELDS(
        { "name", FIELD_TEXT, .choices = "database files backups", .about = "The store." },
        { "used_bytes", FIELD_INTEGER, .nullable = true, .about = "What it takes, if known." },
        { "free_bytes", FIELD_INTEGER, .nullable = true, .about = "On its file system." },
        { "size_bytes", FIELD_INTEGER, .nullable = true, .about = "Of its file system." }),
};

static const Shape status_shape = {
    .name = "HealthReport",
    .fields = FIELDS(
        { "state", FIELD_TEXT, .choices = "ok warning failure",
          .about = "The worst finding. Stuck work is a warning." },
        { "findings", FIELD_RECORD, "What the checks say.", .list = true, .shape = &finding_shape },
        { "stuck", FIELD_RECORD, "Work that should have moved on.", .list = true,
          .shape = &stuck_shape },
        { "copies", FIELD_RECORD, "Those that answered.", .list = true, .shape = &copy_shape },
        { "queues", FIELD_RECORD, "Work that has not ended.", .list = true, .shape = &queue_shape },
        { "disks", FIELD_RECORD, "Where the data is.", .list = true, .shape = &disk_shape }),
};

static json_t *list_copies(const Survey *survey)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(survey->copies); i++) {
        const json_t *copy = json_array_get(survey->copies, i);
        int64_t uptime =
            json_get_int(copy, "time_ms") / 1000 - json_get_int(copy, "started_ms") / 1000;
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s, s:I, s:I}", "id", json_get_text(copy, "id"),
                            "service", json_get_text(copy, "service"), "host",
                            json_get_text(copy, "host"), "version", json_get_text(copy, "version"),
                            "uptime_seconds", (json_int_t)MAX(uptime, 0), "memory_bytes",
                            (json_int_t)json_get_int(copy, "memory_bytes")));
    }
    return list;
}

static json_t *if_known(int64_t bytes)
{
    return bytes >= 0 ? json_integer(bytes) : json_null();
}

static json_t *list_disks(const Survey *survey)
{
    json_t *list = json_array();
    for (const Disk *disk = survey->disks; disk < survey->disks + N_DISKS; disk++)
        json_array_append_new(list, json_pack("{s:s, s:o, s:o, s:o}", "name", disk->name,
                                              "used_bytes", if_known(disk->used_bytes),
                                              "free_bytes", if_known(disk->free_bytes),
                                              "size_bytes", if_known(disk->size_bytes)));
    return list;
}

static const char *state_of(const json_t *findings, const json_t *stuck)
{
    if (findings_count(findings, FINDING_FAILURE) > 0)
        return "failure";
    return findings_count(findings, FINDING_WARNING) > 0 || json_array_size(stuck) > 0 ? "warning"
                                                                                       : "ok";
}

static json_t *report_health(Request *request, GError **error)
{
    g_auto(Survey) survey = { 0 };
    if (!sideline_begin(request, error))
        return NULL;
    json_auto_t *stuck =
        survey_take(&survey, request->db, error) ? stuck_find(request->db, error) : NULL;
    if (!stuck)
        return NULL;

    json_auto_t *findings = json_array();
    checks_run(&survey, findings);
    return json_pack("{s:s, s:O, s:O, s:o, s:O, s:o}", "state", state_of(findings, stuck),
                     "findings", findings, "stuck", stuck, "copies", list_copies(&survey), "queues",
                     survey.queues, "disks", list_disks(&survey));
}

const Operation status_operations[] = {
    { "GET", "/api/health/report", "health report", ACCESS_ADMIN, report_health,
      "Check the services, queues, stuck work and disks, and say what to do",
      .output = &status_shape },
    { 0 },
};
