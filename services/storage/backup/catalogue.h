/* catalogue.h - What a backup holds, and what it never does.
 *
 * A test fails if a table, or anything in COVEY_HOME, is in none of these lists. A table that a
 * migration drops stays listed, since older archives have it.
 */
#pragma once

#include "common/error.h"

typedef enum {
    KEPT_UNLISTED,
    KEPT_ALWAYS,
    KEPT_IF_ENCRYPTED,
    KEPT_NEVER,
} Kept;

Kept catalogue_table(const char *table);

/* What an archive without secrets has in place of a column's value, as SQL with %1$I for the
 * column; NULL if it has the value. A secret that was set becomes '', so that a restore can ask
 * for it. */
const char *catalogue_stand_in(const char *table, const char *column);

/* For the command line: prints all of it, as JSON. */
bool catalogue_print(char **arguments, GError **error);
