/* backends.h - What the rest of the service needs of the backends table. */
#pragma once

#include "common/api/request.h"

/* A new id for a project that the caller wants on that backend, or with NULL on the built-in one.
 * Fails unless they may choose it, and it works. It blocks, so call it outside a transaction. */
bool backends_place(Request *request, const char *backend_id, Id *project, GError **error);

/* Checks one backend now, and returns {ok, problem, version}. It blocks. */
json_t *backends_check(int number);
