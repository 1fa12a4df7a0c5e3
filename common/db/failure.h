/* failure.h - What PostgreSQL's errors mean to a caller. Only common/db uses it. */
#pragma once

#include "common/db/db.h"

/* Sets error from a failed statement; result is NULL if the connection was lost. */
void failure_explain(const PGresult *result, GError **error);

bool failure_is_deadlock(const PGresult *result);
