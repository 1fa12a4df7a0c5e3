/* rules.h - The kinds of record that retention can remove, and what it always spares of each. */
#pragma once

#include "common/db/db.h"

typedef struct {
    const char *kind;  /* in the retention table */
    const char *field; /* of the API, for its days */

    /* Both take $1, a number of days, and select among the records older than that. */
    const char *count_sql; /* one row: count */
    const char *batch_sql; /* at most $3 from $2 on, in order, each as its "cursor" */
    const char *first_cursor;

    /* For each of those, if they are ids; NULL if batch_sql has removed the records itself. */
    bool (*remove)(Db *db, const char *id, const char *days, bool *removed, GError **error);
    int batch_size;
} RetentionRule;

/* Up to a zeroed row. */
extern const RetentionRule retention_rules[];
