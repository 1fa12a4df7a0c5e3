/* text.h - Inside Covey, all text is valid UTF-8 without NUL.
 *
 * Bytes become text where they enter: through text_from_bytes(), or json_parse(), which follows
 * the same rule. Text is cut only between characters.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Replaces each NUL and invalid sequence with U+FFFD. Caller frees. */
char *text_from_bytes(const char *bytes, size_t length);

/* One line of at most max_chars characters: white space is collapsed, control characters are
 * dropped, and an ellipsis marks a cut. Reads no more of text than it needs. Caller frees. */
char *text_summary(const char *text, size_t max_chars);

/* The length of the longest start of text, of at most max_bytes, that ends between characters. */
size_t text_fit(const char *text, size_t max_bytes);

/* Appends a text file's content as if it had been saved with no byte order mark and with LF. */
void text_append_file(GString *out, const char *content);

/* True for NULL, and for text that holds only white space. */
bool text_is_blank(const char *text);

/* Appends text to Markdown, such that it is shown as it is. */
void markdown_append_literal(GString *markdown, const char *text);
