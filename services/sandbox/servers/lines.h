/* lines.h - Reads a server's output, cut at any point, as one JSON-RPC message a line.
 *
 * Any other line goes into the log, of which only the end is kept.
 */
#pragma once

#include "common/json.h"

typedef struct Lines Lines;

/* The message is borrowed. */
typedef void (*LineHandler)(json_t *message, void *data);

Lines *lines_new(LineHandler handle, void *data);
void lines_free(Lines *lines);

/* Fails with APP_ERROR_UPSTREAM once a line passes MCP_MAX_MESSAGE_BYTES. */
bool lines_feed(Lines *lines, const char *bytes, size_t length, GError **error);

void lines_add_log(Lines *lines, const char *bytes, size_t length);

/* Its last lines as text, or NULL if there are none. Caller frees. */
char *lines_log(const Lines *lines);
