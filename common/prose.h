/* prose.h - Tells what a message in Markdown says from what it only quotes or shows as code, so
 * that repeating a mention calls on nobody. A line ends at a line feed or at the end of the text.
 */
#pragma once

#include <glib.h>

/* The block of code that is open. Start with a zeroed one. */
typedef struct {
    char mark; /* or 0 */
    size_t length;
} CodeBlock;

/* Call it for each line in turn. Returns where that line's words begin, after any indent and
 * bullet; NULL if it is a quotation, a fence or code. */
const char *prose_in_line(CodeBlock *block, const char *line);

/* What follows the bullet or number of a list's item; line itself if it has none. */
const char *prose_skip_bullet(const char *line);

/* Appends the first length bytes of text, with each of their lines quoted. */
void prose_append_quoted(GString *out, const char *text, size_t length);
