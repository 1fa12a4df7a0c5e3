/* report.h - What the audit log, the ledger and usage share: whose rows a caller may read, and
 * reading them as a page or as CSV. */
#pragma once

#include "common/api/page.h"
#include "services/storage/records/period.h"

#define PERSON_FILTER                                                                              \
    {                                                                                              \
        "user_id", FIELD_ID, .optional = true,                                                     \
                             .about = "Only this person's. Only an admin may name someone else."   \
    }

/* As text, so that a page and a CSV file agree. */
#define SQL_CREATED_AT "to_char(r.created_at, 'YYYY-MM-DD\"T\"HH24:MI:SS.US\"Z\"') AS created_at"

/* Whether a row `r` is of a person in scope, and whether of its period too, given SCOPE_VALUES. */
#define SQL_PERSON_IN_SCOPE "($4::uuid IS NULL OR r.user_id = $4)"
#define SQL_IN_SCOPE                                                                               \
    SQL_PERSON_IN_SCOPE " AND ($5::timestamptz IS NULL OR r.created_at >= $5)"                     \
                        " AND ($6::timestamptz IS NULL OR r.created_at < $6)"

typedef struct {
    const char *caller_id;
    const char *user_id; /* NULL for everyone */
    Period period;
} Scope;

/* $3 to $6. In a listing, the cursor and the number of rows come before them. */
#define SCOPE_VALUES(scope)                                                                        \
    (scope).caller_id, (scope).user_id, (scope).period.from, (scope).period.to

void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* Reads PERSON_FILTER and PERIOD_FIELDS into a zeroed scope, which borrows from the request. */
bool scope_read(const Request *request, int default_days, Scope *scope, GError **error);

/* For the rest of the transaction, plans each query for the filters that it is given. The usual
 * single plan could use no index for a condition that may be left out. */
void report_plan_afresh(Db *db);

/* A list in the manner of page.h, whose columns are named after the shape's fields. */
typedef struct {
    const char *name;
    const Shape *shape;
    const char *sql;
    const char *const *filters; /* the inputs that are its parameters from $7 on, up to a NULL */
} Listing;

/* These are handlers but for the listing. The first needs a transaction; the second must have none.
 */
json_t *report_page(Request *request, const Listing *listing, GError **error);
json_t *report_csv(Request *request, const Listing *listing, GError **error);
