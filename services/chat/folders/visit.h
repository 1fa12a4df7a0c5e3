/* visit.h - Runs a file verb for the person behind a request, if their rights allow it. */
#pragma once

#include "common/api/operation.h"
#include "common/sandbox/file_call.h"

/* Completes the folder: a worktree's id stands for that, to read, or for its project once it has
 * been removed. */
bool visit_check_rights(Request *request, Folder *folder, bool writes, GError **error);

/* The arguments default to the request's input. An operation that is not a GET needs the right to
 * write, and is announced. */
bool visit(Request *request, FileCall call, FileReply *reply, GError **error);

/* The same, for a handler: returns the verb's data, or json_null() if it has none. */
json_t *visit_for_data(Request *request, FileCall call, GError **error);
