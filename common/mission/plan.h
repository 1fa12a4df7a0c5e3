/* plan.h - What the agent of a mission in waves may do to its plan. The rules are here, not in its
 * prompt. Every function needs a transaction, and refuses with words meant for the model. */
#pragma once

#include "common/db/rows.h"

enum { MIN_PLANNED_TASKS = 3, MAX_PLANNED_TASKS = 7, MAX_CLARIFYING_QUESTIONS = 2 };

/* SQL that is true of `missions m` while a planned task is neither accepted nor dropped. */
#define SQL_HAS_TASKS_LEFT                                                                         \
    "EXISTS (SELECT FROM planned_tasks WHERE mission_id = m.id AND status < 'accepted')"

/* These three take the checked arguments of the tools of the same names, and append what the agent
 * is to do next. */
typedef bool (*PlanChange)(Db *db, const char *run_id, const json_t *arguments, GString *reply,
                           GError **error);
bool plan_make(Db *db, const char *run_id, const json_t *arguments, GString *reply, GError **error);
bool plan_audit(Db *db, const char *run_id, const json_t *arguments, GString *reply,
                GError **error);
bool plan_drop(Db *db, const char *run_id, const json_t *arguments, GString *reply, GError **error);

/* These two allow anything of a run that is not the turn of a mission in waves. */
bool plan_allow_claim(Db *db, const char *run_id, GError **error);

/* Asking again with the same call_id, as after a crash, counts once. */
bool plan_allow_question(Db *db, const char *run_id, const char *call_id, GError **error);

typedef struct {
    const char *mission_id; /* locked */
    int64_t number;
    const char *outcome; /* "failed" or "rejected" */
    const char *cause;
    bool is_structural; /* so that trying again would not help */
} Setback;

/* Records that a task of the current wave went wrong. Only its first setback earns a recovery. */
bool plan_note_setback(Db *db, const Setback *setback, GError **error);
