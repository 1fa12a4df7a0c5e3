/* stream.h - A response written bit by bit from the main loop, which it never blocks.
 *
 * A Stream takes over the connection. It costs a descriptor and what is still unsent.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Stream Stream;

/* Takes the descriptor. Any thread may make one; the rest is for the main loop. */
Stream *stream_new(int fd, int request_id);

/* Queues bytes of the response, its head included. They leave before the main loop next sleeps. */
void stream_write(Stream *stream, const GString *bytes);

/* True once the reader has gone, or has fallen so far behind that it is dropped. */
bool stream_is_lost(const Stream *stream);

/* Asks the socket, which costs a system call, whether a silent stream's reader has gone. */
void stream_probe(Stream *stream);

/* Calls back once, when all that was written has left or the stream is lost. */
void stream_when_sent(Stream *stream, void (*callback)(void *data), void *data);

/* Ends the response once the rest has left, and frees the stream. */
void stream_end(Stream *stream);
