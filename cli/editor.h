/* editor.h - Reads messages at a terminal, with line editing and a history kept only in memory. */
#pragma once

#include <glib.h>

typedef struct Editor Editor;

Editor *editor_new(void);

/* Returns the next entry as a new string, "" after Ctrl-C, or NULL after Ctrl-D. An entry goes on
 * past a line that ends in a backslash, and pasted lines stay together. */
char *editor_read(Editor *editor);

void editor_free(Editor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Editor, editor_free)
