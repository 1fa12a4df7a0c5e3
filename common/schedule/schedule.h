/* schedule.h - Making a schedule, and the form in which its timing is stored. */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"
#include "common/time/timing.h"

enum {
    MAX_PROMPT_CHARS = 20000,
    MAX_CASUAL_SCHEDULES =
        100,                  /* of one person's, still to occur, that came from agents and /loop */
    LATE_MS = 60 * SECOND_MS, /* an occurrence that is any later than this was missed */
};

/* A parameter for from_moment(): NULL for 0 and NEVER. */
#define DB_MOMENT(moment) ((moment) == 0 || (moment) == NEVER ? NULL : DB_INT(moment))

/* What schedule_timing() reads, from `schedules s`. */
#define TIMING_COLUMNS                                                                             \
    "s.cron, s.every_seconds, s.time_zone, to_moment(s.starts_at) AS starts_at, to_moment(s.ends_at) AS ends_at"

typedef struct {
    const char *owner_id;
    const char *kind; /* schedule, reminder or loop */
    const char *prompt;
    const Timing *timing;
    const char *chat_id;  /* NULL for a chat of its own, which needs agent_id or workflow_id */
    const char *agent_id; /* from here on, all may be NULL or 0 */
    const char *project_id;
    const char *conversation_id;
    const char *workflow_id; /* runs in place of an agent's turn, with the prompt as its input */
    const char *name;
    const char *missed;
    const char *overlap;
    int depth; /* from chain_depth_after() */
} NewSchedule;

/* The caller has checked that the owner may use the records that it names. Needs a transaction. */
bool schedule_create(Db *db, const NewSchedule *schedule, Id *id, GError **error);

/* The first occurrence of a timing that is set now. Fails if they are all in the past. */
bool schedule_first(const Timing *timing, int64_t *due_at, GError **error);

/* The timing borrows from rows. */
bool schedule_timing(const PGresult *rows, int row, Timing *timing, GError **error);

/* A new timing in the person's zone, or else in UTC; has_zone, which may be NULL, says which. */
bool schedule_new_timing(Db *db, const char *person_id, Timing *timing, bool *has_zone,
                         GError **error);

/* After the commit, tells the clock and the owner's pages. */
void schedule_announce(Db *db, const char *owner_id, const char *id);

/* Pass to db_defer() with a statement that returns owner_id and schedule_id, to tell only the
 * pages. */
void schedule_hint(const PGresult *rows);
