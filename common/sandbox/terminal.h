/* terminal.h - What the sandbox and its callers agree on about terminals.
 *
 * A terminal's state travels as {id, version, running, exit_code, reason, result, log_bytes}. Of
 * two states, the one with the higher version is the later.
 */
#pragma once

#include "common/api/shape.h"

enum {
    TERMINAL_LOG_BYTES = 1024 * 1024, /* how much of its output is kept */
    TERMINAL_MAX_CHARS = 30000,       /* of a command, or of one piece of input */
    TERMINAL_MAX_SIDE = 1000,
    TERMINAL_MAX_WAIT_SECONDS = 50,
    TERMINAL_MAX_MARKER = 100,
};

#define TERMINAL_FORMATS "text raw screen"

#define TERMINAL_MARKER_FIELD                                                                      \
    "marker", FIELD_LINE,                                                                          \
        .optional = true, .max = TERMINAL_MAX_MARKER,                                              \
        .about = "For a program that neither exits nor runs covey-done: a word that it prints "    \
                 "alone on a line when it has finished."

#define TERMINAL_READY_FIELD                                                                       \
    "ready_seconds", FIELD_INTEGER,                                                                \
        .fallback = "2", .max = TERMINAL_MAX_WAIT_SECONDS,                                         \
        .about =                                                                                   \
            "How long after its start, or the last Enter, a program may take to ask for pastes."
