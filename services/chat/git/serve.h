/* serve.h - Answers a request about a project's repository from a thread of its own, since git may
 * take minutes and the request threads are there to take messages. */
#pragma once

#include "common/api/operation.h"
#include "services/chat/git/task.h"

/* For a handler to return. It checks the caller's right to the project: to view it for a GET, and
 * otherwise to take part. The task's verb is the operation's. */
json_t *git_serve(Request *request, GitPerform perform, GError **error);
