/* rules.h - The kinds of record that retention can remove, and what it always spares of each. */
#pragma once

#include "common/db/db.h"

typedef struct {
    const char *kind;  /* in the retention table */
    const char *field; /* of the API, for its days */

    /* Both take $1, a number of days, and select among the records older than that. */
    const char *count_sql; /* one row: count */
    const char *batch_sql; /* in order, the next ids after $2, at most $3 */

    /* For each of those ids; NULL if batch_sql has removed them itself. */
    bool (*remove)(Db *db, const char *id, const char *days, bool *removed, GError **error);
    int batch_size;
} RetentionRule;

/* Up to a zeroed row. */
extern const RetentionRule retention_rules[];
