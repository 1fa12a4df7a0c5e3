/* findings.h - What `covey-inside code` can be asked, and the lists that it answers with. */
#pragma once

#include "services/sandbox/inside/code/desk.h"

/* Returns a new findings_new() about the subject, which is open. */
typedef json_t *CodeQuestion(Desk *desk, const Paper *subject, const json_t *arguments,
                             GError **error);

CodeQuestion code_diagnostics, code_outline, code_definition, code_references;

/* Takes items, a list of objects, and returns {items, more, note} with the first max_items of them.
 * They are ordered by "rank", which is then dropped, and by "path", "line" and "column". */
json_t *findings_new(json_t *items, size_t max_items);

/* Adds a sentence to the note. */
void findings_note(json_t *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new JSON string of at most max_chars on one line, from bytes that may be NULL. */
json_t *findings_text(const char *bytes, size_t max_chars);
