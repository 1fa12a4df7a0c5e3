/* credentials.h - Makes up for what an archive without secrets lacks.
 *
 * Both work in the restore's transaction, with the staged schema as the current one.
 */
#pragma once

#include "common/db/plain.h"

/* Copies what is safe to copy from the live schema, which must be as new and under the same key. */
bool credentials_keep(PGconn *pg, const char *live, GError **error);

/* Appends a line to report for each one that is still missing, and marks it as never set. */
bool credentials_list_missing(PGconn *pg, GString *report, GError **error);
