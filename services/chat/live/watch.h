/* watch.h - Feeds listeners from the main loop, so that none costs a thread.
 *
 * News from the bus is used when it is exactly the next thing that a listener needs. Otherwise the
 * listener catches up from PostgreSQL, so lost, late and repeated news do no harm.
 */
#pragma once

#include "common/api/request.h"
#include "services/chat/live/cursor.h"

/* Writes events in the form that a kind of listener expects. All run on the main loop. */
typedef struct {
    /* May be NULL. */
    void (*begin)(Stream *stream, const Cursor *cursor, void *data);
    /* cursor is NULL when watching a person. Returns false to end the response. */
    bool (*event)(Stream *stream, const char *name, const json_t *event, const Cursor *cursor,
                  void *data);
    void (*keep_alive)(Stream *stream, void *data);
    /* The response is about to end for a reason that no event gave. May be NULL. */
    void (*cut_off)(Stream *stream, const GError *reason, void *data);
    GDestroyNotify free;
} Renderer;

typedef struct {
    Stream *stream;
    const Renderer *renderer;
    void *data;
    Cursor cursor;
    int64_t latest; /* the chat's version, as read after watch_open() */
} Listener;

typedef struct Watch Watch;

/* Call once, before bus_start(). */
void watch_init(void);

/* The next three are for request threads. Open a watch before reading or committing what its cursor
 * is taken from, then start or abandon it. With no chat_id it watches all of a person's chats, and
 * gets `chat {id}` when one changes. */
Watch *watch_open(const Request *request, const char *chat_id);
void watch_start(Watch *watch, const Listener *listener);
void watch_abandon(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_abandon)

/* On the main loop: ends a started watch, which lives until its renderer's free is called. */
void watch_cut_off(Watch *watch, AppError code, const char *message);

/* On the main loop, as the service stops. */
void watch_end_all(void);
