/* terminal.h - One terminal, as the files of this folder share it.
 *
 * It is counted, and any thread may hold it. Of its locks, typing comes first, then the roll's, and
 * then its own.
 */
#pragma once

#include "common/descriptor.h"
#include "common/sandbox/sandbox.h"
#include "services/sandbox/terminals/marker.h"
#include "services/sandbox/terminals/scrollback.h"

typedef struct {
    Id id;
    Folder folder;
    bool is_shell; /* it runs an interactive bash, which reports its prompts */
    int64_t opened_at;

    GMutex typing;     /* keeps one piece of input together */
    Descriptor master; /* these two are closed under that lock, once it has ended */
    Descriptor stop_fd;

    GMutex lock; /* of all the rest */
    GCond changed;
    int64_t version; /* of what terminal_state() tells */
    bool running;
    int exit_code;
    char *reason; /* why it was ended, or NULL if it exited by itself */
    int columns;
    int rows;
    Scrollback log;
    int64_t used_at;

    int64_t entered_at;     /* when a line was last entered, */
    int64_t entered_offset; /* and how long the log was then */
    bool at_prompt;

    /* A task is what the terminal was last given to do. Only its first result counts. */
    int64_t task;
    int64_t task_offset;
    enum { COMMAND_NONE, COMMAND_TYPED, COMMAND_BEGUN } command;
    Marker *marker; /* may be NULL */
    json_t *result; /* NULL until it is finished */
} Terminal;

Terminal *terminal_new(const Folder *folder, const Id *id);
Terminal *terminal_ref(Terminal *terminal);
void terminal_unref(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_unref)

/* The next three need its lock. After the last two, tell the roll, without that lock. */

/* As common/sandbox/terminal.h has it. Returns a new reference. */
json_t *terminal_state(const Terminal *terminal);

/* Forgets the last task's result. Takes the marker, which may be NULL. */
void terminal_begin_task(Terminal *terminal, Marker *marker);

/* exit_code is negative if there is none; message may be NULL. */
void terminal_finish_task(Terminal *terminal, const char *by, int exit_code, const char *message);

/* Asks it to end, for this reason unless it has been given one. */
void terminal_stop(Terminal *terminal, const char *reason);
