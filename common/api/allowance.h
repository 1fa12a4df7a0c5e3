/* allowance.h - How many records of each kind one person may keep. docs/limits.md has the table. */
#pragma once

#include "common/api/request.h"

/* Fails with APP_ERROR_TOO_MANY if the request would make one more than its caller may have.
 * Requests that come at once are not counted against each other, so a few more can slip in. */
bool allowance_check(Request *request, GError **error);
