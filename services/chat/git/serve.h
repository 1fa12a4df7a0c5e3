/* serve.h - Does what a request asks of a project's repository, which may take minutes. */
#pragma once

#include "common/api/operation.h"
#include "common/sandbox/git_task.h"

/* For a handler to return. It checks the caller's right to the project: to view it for a GET, and
 * otherwise to take part. The task's verb is the operation's. */
json_t *git_serve(Request *request, GitPerform perform, GError **error);
