/* git.h - How a service and `covey-inside git VERB` talk.
 *
 * Standard input is a JSON object of arguments. The last line of standard output is the answer: a
 * JSON object, or {error, code} with an AppError. Verbs that reach the remote print git's progress
 * before it.
 */
#pragma once

/* All that a command knows of its remote. The proxy knows the rest: see SandboxRemote. */
#define GIT_RELAY_HOST "remote.invalid"
#define GIT_RELAY_URL "http://" GIT_RELAY_HOST "/"

/* What the proxy says when a remote denies it. Its words reach a service only as git's output. */
#define GIT_REFUSED_CREDENTIAL " refused your git credential"
#define GIT_WANTS_CREDENTIAL " wants a credential"

enum {
    GIT_MAX_FILES = 2000, /* that a status lists */
    GIT_MAX_BRANCHES = 2000,
    GIT_MAX_CONFLICTS = 100, /* that a task names */
    GIT_MAX_DIFF_BYTES = 1024 * 1024,
};
