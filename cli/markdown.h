/* markdown.h - Shows bold text, headings and code on a terminal, while the text still arrives.
 *
 * What may turn out to be a mark is held back until that is known, so a stray * or ` is never
 * lost. Where the output takes no styles, the text is written as it is.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Starts zeroed. */
typedef struct {
    char *held;
    char last; /* the byte before what is held; 0 at the start */
    bool in_fence;
} Markdown;

void markdown_write(Markdown *markdown, FILE *out, const char *text);

/* Writes what is held, and starts afresh. */
void markdown_end(Markdown *markdown, FILE *out);
