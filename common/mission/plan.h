/* plan.h - The plan of a mission in waves: what its agent's tools and its waves have in common. */
#pragma once

#include "common/db/rows.h"

enum { MIN_PLANNED_TASKS = 3, MAX_PLANNED_TASKS = 7, MAX_CLARIFYING_QUESTIONS = 2 };

/* SQL that is true of `missions m` while a planned task is neither accepted nor dropped. */
#define SQL_HAS_TASKS_LEFT                                                                         \
    "EXISTS (SELECT FROM planned_tasks WHERE mission_id = m.id AND status < 'accepted')"

/* A check command that a model wrote may do no more than its shell. So may_check is set to whether
 * both the mission's agent and its workers' would run a command for its owner without asking. */
bool plan_may_check(Db *db, const char *mission_id, bool *may_check, GError **error);

typedef struct {
    const char *mission_id; /* locked */
    int64_t number;
    const char *outcome; /* "failed" or "rejected" */
    const char *cause;
    bool is_structural; /* so that trying again would not help */
} Setback;

/* Records that a task of the current wave went wrong. Only its first setback earns a recovery. */
bool plan_note_setback(Db *db, const Setback *setback, GError **error);
