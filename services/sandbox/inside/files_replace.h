/* files_replace.h - Replaces text in a file's bytes. Pure. */
#pragma once

#include "common/error.h"

#include <stdint.h>

typedef struct {
    const char *old_text; /* not empty; its line ends match LF and CRLF alike */
    const char *new_text; /* gets CRLF in a file that mostly has it */
    int64_t count;        /* how often old_text must occur; 0 for any number but none */
} Replacement;

/* Returns the new content, in which every byte outside the matches is as it was, and sets count to
 * their number. A miss returns NULL, and says what to try instead. */
GString *content_replace(const GString *content, Replacement *replacement, GError **error);

/* text as a new file's content, with the byte order mark and line ends of the one that it replaces,
 * which the model never saw. old may be NULL. */
GString *content_restyle(const char *text, const GString *old);

/* A text file's content for an editor, and back. The mark and CRLF are hidden if putting them back
 * gives the very same bytes; otherwise, as with mixed line ends, nothing is. old may be NULL. */
GString *content_for_editor(const GString *content);
GString *content_from_editor(const char *text, const GString *old);
