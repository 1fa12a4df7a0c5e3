/* typing.h - Input for a terminal. Any thread may call; calls block, one at a time.
 *
 * Each fails with APP_ERROR_CONFLICT if the terminal has ended, or does not take its input.
 */
#pragma once

#include "services/sandbox/terminals/terminal.h"

/* Passes on the keys exactly. */
bool typing_keys(Terminal *terminal, const char *keys, GError **error);

bool typing_resize(Terminal *terminal, int columns, int rows, GError **error);

typedef struct {
    const char *text;
    const char *marker; /* may be NULL */
    bool enter;
    int64_t ready_ms; /* what the program may take to ask for pastes */
} Sending;

/* Pastes the text, and then presses Enter, which begins a task. */
bool typing_send(Terminal *terminal, const Sending *sending, GError **error);

/* Has the shell run the command, as a task whose number it gives. */
bool typing_run(Terminal *terminal, const char *command, int64_t *task, GError **error);

/* The text with nothing that could end a paste or act as a key, and LF for a line's end. Caller
 * frees. */
char *typing_disarm(const char *text);
