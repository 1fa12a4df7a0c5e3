/* log.h - Turns g_debug(), g_message() and g_warning() into JSON lines on stderr.
 *
 * Never log a request's body, headers or query: any of them may hold a secret.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

void log_init(const char *service);
bool log_set_level(const char *level, GError **error);

/* Adds a field to this thread's lines until the next call. Both are borrowed; NULL removes it. */
void log_set_context(const char *name, const char *value);
