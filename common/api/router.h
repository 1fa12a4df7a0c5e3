/* router.h - Finds the operation that a method and path stand for. */
#pragma once

#include "common/api/operation.h"
#include "common/metrics.h"

typedef struct {
    const Operation *operation;
    json_t *query_schema; /* either may be NULL */
    json_t *body_schema;
    RequestTally *tally;
} Route;

/* Call once, before any request. Aborts on an incomplete row. */
void router_init(OperationTable table);

/* Sets id from the path. Fails with APP_ERROR_NOT_FOUND, or with APP_ERROR_NO_METHOD after listing
 * the path's methods in allowed. */
const Route *router_find(const char *method, const char *path, Id *id, GString *allowed,
                         GError **error);

/* How failures are rendered under this path's first segment, even if no operation has the path. */
ErrorFormat router_error_format(const char *path);
