/* escapes.h - Reads what programs write to a terminal: UTF-8, and ECMA-48's escape sequences.
 *
 * The bytes may be anything, and cut at any point. What comes out is always valid text.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    VIEW_TEXT,   /* no sequences, and no control characters but newline and tab */
    VIEW_RAW,    /* everything that text can hold */
    VIEW_SCREEN, /* the same without control strings, which set titles and fill clipboards */
} View;

/* Starts zeroed. It is a value, so a copy resumes from the same place, in any view. */
typedef struct {
    uint8_t phase;
    uint8_t n_pending;
    char pending[4];    /* a character's first bytes */
    uint16_t parameter; /* the last of the control sequence being read */
    bool is_private;    /* that sequence began with a question mark */
    bool names_pastes;  /* one of its earlier parameters is the mode for bracketed paste */
    bool has_text;      /* the line is not empty */
    bool has_moved;     /* the cursor has left its end, so more text is a new line */
    bool wants_pastes;  /* the program has switched bracketed paste on */
} Escapes;

/* Appends to out, unless that is NULL. Only a backspace takes away from what is there. */
void escapes_read(Escapes *state, const char *bytes, size_t length, View view, GString *out);
