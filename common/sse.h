/* sse.h - Reads server-sent events from bytes that arrive cut at any point.
 *
 * Lines may end in CR, LF or CRLF. Comments are skipped.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Borrowed until the callback returns. The bytes are as sent, and NUL-terminated. */
typedef struct {
    const char *name; /* "" if the event has none */
    const char *id;   /* the latest id in the stream, or "" */
    const char *data;
    size_t length;
} SseEvent;

/* Returns false to stop reading. */
typedef bool (*SseHandler)(const SseEvent *event, void *data);

typedef struct SseParser SseParser;

SseParser *sse_new(SseHandler handle, void *data);

/* Both return false if the handler did. sse_finish() delivers a last event that no blank line
 * ended; skip it where the connection broke, since that event may be cut short. */
bool sse_feed(SseParser *parser, const char *bytes, size_t length);
bool sse_finish(SseParser *parser);

/* How long the stream last asked a client to wait before it connects again; 0 if it has not. */
int64_t sse_retry_ms(const SseParser *parser);

void sse_free(SseParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SseParser, sse_free)
