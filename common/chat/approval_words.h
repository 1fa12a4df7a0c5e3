/* approval_words.h - Puts a request for approval into a person's words, wherever it is shown. */
#pragma once

#include "common/db/db.h"
#include "common/json.h"

/* What a tool does, as it follows "may I": "run a command". The words are Covey's own, since an
 * MCP server could describe its tool as anything. Caller frees. */
char *approval_action(const char *tool);

/* An object with words for the arguments that need them: the name behind each id of something that
 * the person can see, and a schedule's cron expression. With no person, no id is named. */
json_t *approval_names(Db *db, const char *person_id, const char *tool, json_t *arguments,
                       GError **error);
