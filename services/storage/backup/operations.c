/* operations.c - What admins may do with backups. None can be downloaded or restored from here: an
 * archive holds everyone's private chats and files, which being an admin does not open. */
#include "services/storage/operations.h"

#include "common/api/page.h"
#include "common/db/rows.h"
#include "common/sandbox/discard.h"
#include "common/settings.h"
#include "services/storage/backup/listing.h"
#include "services/storage/backup/schedule.h"

#define EVERY_HOURS_FIELD                                                                          \
    {                                                                                              \
        "every_hours", FIELD_INTEGER, .max = 24 * 31,                                              \
                                      .about = "The time between backups; 0 for none."             \
    }
#define KEEP_FIELD                                                                                 \
    {                                                                                              \
        "keep", FIELD_INTEGER, .min = 1, .max = 365,                                               \
                               .about = "How many scheduled backups to keep."                      \
    }

static const Shape backup_shape = {
    .name = "Backup",
    .columns = "id created_at kind bytes name",
    .fields = FIELDS(ID_FIELD, { "name", FIELD_TEXT, .about = "The file, for `covey restore`." },
                     { "kind", FIELD_TEXT, .choices = "manual scheduled upgrade",
                       .about = "Why it was made. Manual ones stay until they are deleted." },
                     { "bytes", FIELD_INTEGER, .about = "Its size." },
                     { "encrypted", FIELD_BOOLEAN, .about = "If not, it holds no secrets." },
                     CREATED_FIELD),
};

static const Shape schedule_input = { .fields = FIELDS(EVERY_HOURS_FIELD, KEEP_FIELD) };

static const Shape schedule_shape = {
    .name = "BackupSchedule",
    .fields = FIELDS(
        EVERY_HOURS_FIELD, KEEP_FIELD,
        { "next_at", FIELD_TIME, .nullable = true, .about = "When the next is due." },
        { "working", FIELD_BOOLEAN, .about = "Whether one is being made, or is about to be." },
        { "problem", FIELD_TEXT, .nullable = true, .about = "Why the last one failed." },
        { "has_passphrase", FIELD_BOOLEAN,
          .about = "Whether COVEY_BACKUP_PASSPHRASE encrypts them, rather than the master key." }),
};

static json_t *list_backups(Request *request, GError **error)
{
    json_t *list = listing_get(request->db, error);
    return list ? page_whole(list) : NULL;
}

static json_t *show_backup(Request *request, GError **error)
{
    return listing_find(request->db, request->id.text, error);
}

static json_t *delete_backup(Request *request, GError **error)
{
    return listing_delete(request->db, request->id.text, error) ? json_null() : NULL;
}

static json_t *show_schedule(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT every_hours, keep, " SQL_NEXT_BACKUP " AS next_at, problem,"
                           " asked OR " SQL_BACKUP_RUNS " AS working,"
                           " $1::boolean AS has_passphrase FROM backup_schedule",
                           DB_ARGS(DB_BOOL(settings.backup_passphrase)), "schedule", error);
}

static void wake(const PGresult *rows G_GNUC_UNUSED)
{
    backup_schedule_wake();
}

static json_t *ask_for_backup(Request *request, GError **error)
{
    db_defer(request->db, "UPDATE backup_schedule SET asked = true, problem = NULL", DB_NO_ARGS,
             wake);
    return show_schedule(request, error);
}

static json_t *change_schedule(Request *request, GError **error)
{
    g_autofree char *changes = json_format(request->input);
    db_defer(request->db,
             "UPDATE backup_schedule s SET (every_hours, keep) ="
             " (SELECT every_hours, keep FROM json_populate_record(s, $1))",
             DB_ARGS(changes), wake);
    return show_schedule(request, error);
}

const Operation backup_operations[] = {
    { "GET", "/api/backups", "backups list", ACCESS_ADMIN, list_backups,
      "List the backups on the server, the newest first", .output = &backup_shape, .list = true },
    { "POST", "/api/backups", "backups create", ACCESS_ADMIN, ask_for_backup,
      "Start an encrypted backup, which stays on the server", .output = &schedule_shape,
      .status = 202, .transaction = true },
    { "GET", "/api/backups/{id}", "backups show", ACCESS_ADMIN, show_backup, "Show a backup",
      .output = &backup_shape },
    { "DELETE", "/api/backups/{id}", "backups delete", ACCESS_ADMIN, delete_backup,
      .summary = "Delete a backup" },
    { "GET", "/api/backup-schedule", "backups status", ACCESS_ADMIN, show_schedule,
      "Show the schedule of backups, and how the last one went", .output = &schedule_shape },
    { "PATCH", "/api/backup-schedule", "backups schedule", ACCESS_ADMIN, change_schedule,
      "Change how often backups are made, and how many are kept", .body = &schedule_input,
      .output = &schedule_shape, .transaction = true },
    { 0 },
};
