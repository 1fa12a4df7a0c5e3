/* log.h - Turns g_debug(), g_message() and g_warning() into JSON lines on stderr.
 *
 * Never log a request's body, headers or query: any of them may hold a secret.
 */
#pragma once

#include "common/json.h"

void log_init(const char *service);
bool log_set_level(const char *level, GError **error);

/* What a thread is working for. Each id that is not empty goes on all of its lines. */
typedef struct {
    char request_id[33];
    char run_id[37];
} LogTrace;

/* This thread's, which it may hand to one that works for it. */
extern _Thread_local LogTrace log_trace;

/* These set one id. Anything that is not such an id, NULL included, clears it. */
void log_set_request(const char *id);
void log_set_run(const char *id);

/* Whether a line of this level would be written. */
bool log_is_on(GLogLevelFlags level);

/* A line with more fields, which win over the trace's. Takes the reference to fields. */
void log_event(GLogLevelFlags level, const char *message, json_t *fields);
