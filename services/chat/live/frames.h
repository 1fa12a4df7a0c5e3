/* frames.h - Writes server-sent events to a stream. */
#pragma once

#include "common/api/stream.h"
#include "common/json.h"

#define MEDIA_EVENTS "text/event-stream"

void frames_begin(Stream *stream);

/* id and name may be NULL. */
void frames_event(Stream *stream, const char *id, const char *name, const json_t *data);

/* One line and the blank line that ends it. */
void frames_line(Stream *stream, const char *line);

void frames_keep_alive(Stream *stream);
