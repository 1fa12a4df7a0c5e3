/* input.h - Reading files, standard input and answers to questions.
 *
 * The path "-" means standard input. Every failure is APP_ERROR_INVALID, and names the file.
 */
#pragma once

#include <glib.h>

/* What to call the file on the server. Caller frees. */
char *input_name(const char *path);

/* The bytes as they are, up to the most that the server takes. */
GBytes *input_bytes(const char *path, GError **error);

/* UTF-8 text without its byte order mark or final line ends, and with LF between lines. These
 * return a new string, or NULL. */
char *input_decode(const char *bytes, size_t length, const char *path, GError **error);
char *input_text(const char *path, GError **error);

/* One line. Standard input is read no further, so that several secrets can come from it; if it is
 * a terminal, the person is asked for name, and what they type is not shown. */
char *input_secret(const char *path, const char *name, GError **error);

/* Asks a question at the terminal. An empty answer means fallback, unless that is NULL. */
char *input_ask(const char *question, const char *fallback, GError **error);
