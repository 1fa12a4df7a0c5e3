/* writer.h - Lays out text as a browser would, with white space collapsed.
 *
 * Line breaks and opening marks are only owed until there is text to follow them, so that empty
 * elements leave no trace.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GString *text;
    GString *owed_marks; /* such as "- " or "[" */
    int owed_newlines;   /* at most 2 */
    bool owed_space;
    int n_verbatim; /* while above 0, white space is kept */
} Writer;

Writer writer_make(void);

void writer_owe_newlines(Writer *writer, int n);
void writer_write(Writer *writer, const char *text);
void writer_write_len(Writer *writer, const char *text, size_t length);

/* Releases the writer, and returns its text. Caller frees. */
char *writer_finish(Writer *writer);
