/* git_task.h - One thing for git to do in a folder, for a person or their agent.
 *
 * The caller has checked that the person may. Calls block, on any thread.
 */
#pragma once

#include "common/sandbox/sandbox.h"

typedef struct {
    Db *db;
    Cancel *cancel; /* may be NULL */
    Folder folder;
    Id person;
    const char *verb;        /* one of `covey-inside git`'s */
    const json_t *arguments; /* checked against their shape */
    TreeUse tree_use;
    bool needs_folder;  /* see SandboxCommand */
    int64_t timeout_ms; /* 0 for two minutes */
} GitTask;

/* Each returns the verb's answer. */
typedef json_t *(*GitPerform)(const GitTask *task, GError **error);

/* With the folder mounted read-only. */
json_t *git_read(const GitTask *task, GError **error);

/* As the person, and tells the folder's open pages. */
json_t *git_write(const GitTask *task, GError **error);

/* For transfer.c: the standard input of a verb that writes, and the answer in what it printed. */
GBytes *git_task_input(const GitTask *task, GError **error);
json_t *git_task_answer(const SandboxResult *result, GError **error);
