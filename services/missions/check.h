/* check.h - Runs a person's command in the sandbox, to judge work or to do it. */
#pragma once

#include "common/error.h"
#include "common/redis/queue.h"

typedef struct {
    const char *command;
    const char *folder_id;
    const char *person_id;
    const char *tree_id; /* this and the chat may be NULL */
    const char *chat_id;
    const char *input; /* NULL for a check, whose output matters only if it fails */
} Check;

/* Start with a zeroed one. */
typedef struct {
    char *output;
    char *objection; /* NULL if it passed */
} Verdict;

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

/* Holds the job's lease meanwhile. Fails only if the command could not run, and with
 * APP_ERROR_UNAVAILABLE only if it never began. */
bool check_run(const Check *check, Job *job, Verdict *verdict, GError **error);

/* Whether it failed because the sandbox went down under the command. */
bool check_was_cut_off(const GError *error);
