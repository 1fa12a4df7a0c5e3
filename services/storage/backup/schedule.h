/* schedule.h - The backups that Covey takes by itself, and the backup_schedule table.
 *
 * They go on the shelf, and are always encrypted: with COVEY_BACKUP_PASSPHRASE, or else with the
 * master key.
 */
#pragma once

#include "common/db/db.h"

/* When the next is due, as SQL over that table; NULL if the schedule is off. */
#define SQL_NEXT_BACKUP                                                                            \
    "CASE WHEN every_hours > 0 THEN greatest(last_at + every_hours * interval '1 h', retry_at) END"

/* Starts the thread that takes them, if this host has the files. Refuses a weak passphrase. */
bool backup_schedule_start(GError **error);

/* Abandons a backup that is under way. */
void backup_schedule_stop(void);

/* Has the thread look at the table now, rather than within its usual half minute. */
void backup_schedule_wake(void);

/* A BeforeMigration. */
bool backup_before_migration(size_t applied, GError **error);
