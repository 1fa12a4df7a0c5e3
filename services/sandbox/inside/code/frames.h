/* frames.h - The Language Server Protocol's framing: headers, a blank line, and then JSON. */
#pragma once

#include "common/error.h"
#include "common/json.h"

enum { FRAME_MAX_HEAD_BYTES = 1024, FRAME_MAX_BYTES = 64 * 1024 * 1024 };

void frame_append(GString *out, const json_t *message);

/* Reads the frame at the start of these bytes, sets message to a new object, and returns the
 * frame's length. That is 0 if it is not whole yet, and -1, with APP_ERROR_UPSTREAM, if it is bad.
 */
gssize frame_read(const char *bytes, size_t length, json_t **message, GError **error);
