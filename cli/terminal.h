/* terminal.h - Writing text where a person reads it.
 *
 * Text from the server may hold control characters, with which a model or another user could
 * rewrite the screen or fill the clipboard. Whatever is written through here has none.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Replaces control characters with U+FFFD, except that newlines and tabs stay and carriage returns
 * go. Takes any bytes. Caller frees. */
char *terminal_clean(const char *bytes, size_t length);

typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_HEADING,
    STYLE_CODE,
    STYLE_GREEN,
    STYLE_RED
} Style;

bool terminal_takes_styles(FILE *out);

/* Write cleaned text at once, in a style where the terminal allows. */
void terminal_write(FILE *out, const char *text);
void terminal_write_styled(FILE *out, Style style, const char *text);

/* Writes one line, unless out is NULL. */
void terminal_line(FILE *out, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes a line to standard error that is neither a result nor a failure. */
#define terminal_note(...) terminal_line(stderr, STYLE_DIM, __VA_ARGS__)

/* Writes a failure to standard error. */
void terminal_complain(const GError *error);

/* Flushes standard output, and fails if any write to it has. */
bool terminal_flush(GError **error);

bool terminal_is(FILE *stream);

/* The width of standard output, or 0 if it is not a terminal. */
size_t terminal_columns(void);

/* How many columns one line of text takes. */
size_t terminal_width(const char *line);

/* Appends line in exactly this many columns: padded, or cut with an ellipsis. */
void terminal_append_fitted(GString *out, const char *line, size_t columns);
