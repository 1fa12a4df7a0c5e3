/* scrollback.h - The last TERMINAL_LOG_BYTES of a terminal's output, read by absolute offset.
 *
 * It remembers how the parser stood at intervals, so a read may begin or end in the middle of a
 * sequence or a character. Each belongs to the read that holds its last byte.
 */
#pragma once

#include "common/sandbox/terminal.h"
#include "services/sandbox/terminals/escapes.h"

enum {
    SCROLLBACK_BLOCK_BYTES = 8192,
    SCROLLBACK_BLOCKS = TERMINAL_LOG_BYTES / SCROLLBACK_BLOCK_BYTES + 1, /* the newest is partial */
};

/* Starts zeroed. */
typedef struct {
    int64_t end; /* how much has ever been added */
    Escapes state;
    struct ScrollbackBlock *blocks[SCROLLBACK_BLOCKS];
} Scrollback;

/* Appends the bytes' clean text to text, unless that is NULL. */
void scrollback_add(Scrollback *log, const char *bytes, size_t length, GString *text);

/* The offset of the oldest byte that is kept. */
int64_t scrollback_start(const Scrollback *log);

/* Appends what lies between two offsets, which must be within what is kept. */
void scrollback_read(const Scrollback *log, int64_t from, int64_t to, View view, GString *out);

void scrollback_clear(Scrollback *log);
