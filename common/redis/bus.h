/* bus.h - News for every copy of every service, over Redis channels.
 *
 * News from one process arrives in order. It may be lost or, rarely, repeated. Its heading is plain
 * text, so a copy with no interest in the subject never parses the body.
 */
#pragma once

#include "common/json.h"

/* In place of an owner's id, for news that concerns the whole team. */
#define BUS_EVERYONE "*"

/* Borrowed until the handler returns. */
typedef struct {
    const char *kind;
    const char *owner_id;   /* "" if it is nobody's */
    const char *subject_id; /* "" if there is none */
    const char *body;       /* JSON, or "" */
} BusNews;

typedef void (*BusHandler)(const BusNews *news);

/* Told to this process alone after each connection, since news may have been missed before it. */
#define BUS_CONNECTED "connected"

/* Any thread may publish. body may be NULL. */
void bus_publish(const char *kind, const char *owner_id, const char *subject_id,
                 const json_t *body);

/* Publishes news with no body, and waits to learn how many copies it went to. */
bool bus_ask(const char *kind, const char *subject_id, int64_t *n_hearers, GError **error);

/* Call before bus_start(). Handlers run on the main loop, and must not block. */
void bus_listen(const char *kind, BusHandler handler);

/* Connects, and stays connected. While it is, this copy of the service counts as ready. */
void bus_start(const char *service);

/* Stops counting as ready. News still arrives. */
void bus_withdraw(void);

/* Counts the ready copies of each service. Blocks; false if Redis does not answer. */
bool bus_count_ready(const char *const *services, size_t n_services, int64_t *copies);
