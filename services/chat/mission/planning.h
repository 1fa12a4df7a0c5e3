/* planning.h - What the agent of a mission in waves may do to its plan. The rules are here, not in
 * its prompt. Every function needs a transaction, and refuses with words meant for the model. */
#pragma once

#include "common/db/rows.h"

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
