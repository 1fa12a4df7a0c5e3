/* editor.h - Reads messages at a terminal, with line editing and a history kept only in memory. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct Editor Editor;

/* Reads standard input, and draws on out. */
Editor *editor_new(FILE *out);

/* Returns the next entry as a new string, "" after Ctrl-C, or NULL after Ctrl-D. An entry goes on
 * past a line that ends in a backslash, and pasted lines stay together. */
char *editor_read(Editor *editor);

/* Reads until an entry is not blank. Returns NULL after Ctrl-C or Ctrl-D. */
char *editor_ask(Editor *editor);

void editor_free(Editor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Editor, editor_free)
