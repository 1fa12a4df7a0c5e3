/* server.h - The FastCGI socket and the threads that take requests from it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool server_start(const char *socket_path, GError **error);

/* For sideline.c: this thread no longer counts among those that take requests, until it has
 * answered. */
bool server_leave_post(GError **error);

/* The first refuses new connections and calls off waits; the second waits for the requests in hand.
 */
void server_close(void);
void server_wait(void);
