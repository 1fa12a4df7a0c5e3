/* process.h - One command, from its start to the end of all that it started.
 *
 * The thread that starts a process must follow it and free it.
 */
#pragma once

#include "common/sandbox/sandbox.h"

/* A result that other threads may read, under its lock, while it grows. */
typedef struct {
    GMutex lock;
    SandboxResult result;

    /* If set, this gets the output as it comes, and none is kept or counted. */
    void (*take)(void *taker, bool is_errors, const char *bytes, size_t length);
    void *taker;
} Outcome;

void outcome_init(Outcome *outcome);
void outcome_clear(Outcome *outcome);

typedef struct Process Process;

/* Returns once the sandbox stands. The command's limits must be set, and it must outlive this. */
Process *process_start(const SandboxCommand *command, GError **error);

/* The same with this descriptor, which is borrowed, as its standard input. */
Process *process_start_fed(const SandboxCommand *command, int input, GError **error);

/* Where a command that may ask connects; see common/sandbox/question.h. Borrowed. */
int process_listener(const Process *process);

/* The master of the pty of a command that is in a terminal. The caller owns it. */
int process_take_terminal(Process *process);

/* Returns when nothing of the command is left. Ends it at a limit, when stop_fd becomes readable,
 * or when the peer of caller_fd goes. Either may be -1. */
void process_follow(Process *process, Outcome *outcome, int stop_fd, int caller_fd);

void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

/* True if the last command could start; otherwise tries one. */
bool process_check(const Id *store, GError **error);
