/* events.c - The event streams of a chat and of a person. */
#include "services/chat/live/backlog.h"
#include "services/chat/live/frames.h"
#include "services/chat/live/ticket.h"
#include "services/chat/live/watch.h"
#include "services/chat/operations.h"

static bool write_event(Stream *stream, const char *name, const json_t *event, const Cursor *cursor,
                        void *data G_GNUC_UNUSED)
{
    g_autofree char *id = cursor ? cursor_format(cursor) : NULL;
    frames_event(stream, id, name, event);
    return true;
}

static void write_opening(Stream *stream, const Cursor *cursor, void *data)
{
    const json_t *open_runs = ((const Ticket *)data)->open_runs;
    frames_begin(stream);
    /* Proxies hold headers back until some of the body comes. */
    frames_keep_alive(stream);
    for (size_t i = 0; i < json_array_size(open_runs); i++)
        write_event(stream, "run", json_array_get(open_runs, i), cursor, NULL);
}

static void write_keep_alive(Stream *stream, void *data G_GNUC_UNUSED)
{
    frames_keep_alive(stream);
}

static const Renderer renderer = {
    .begin = write_opening,
    .event = write_event,
    .keep_alive = write_keep_alive,
    .free = ticket_free,
};

/* A browser that reconnects sends the header, and still has the older id in its URL. */
static const char *last_event_id(const Request *request)
{
    const char *header = request_param(request, "HTTP_LAST_EVENT_ID");
    return *header ? header : request_text(request, "after");
}

static bool find_start(Request *request, Listener *listener, Ticket *ticket, GError **error)
{
    const char *owner_id = request->user.text;
    const char *chat_id = request->id.text;
    const char *last = last_event_id(request);

    Cursor now;
    if (!backlog_now(request->db, owner_id, chat_id, &now, error))
        return false;
    listener->latest = now.version;
    if (last)
        return (cursor_parse(last, &listener->cursor) && listener->cursor.version <= now.version) ||
               fail(error, APP_ERROR_INVALID,
                    "Last-Event-ID must be the id of an event in this chat.");

    listener->cursor = now;
    ticket->open_runs = backlog_open_runs(request->db, chat_id, error);
    return ticket->open_runs != NULL;
}

static json_t *watch_chat(Request *request, GError **error)
{
    g_autoptr(Ticket) ticket = ticket_new(request, error);
    if (!ticket)
        return NULL;
    g_autoptr(Watch) watch = watch_open(request, request->id.text);
    Listener listener = { .renderer = &renderer };
    if (!find_start(request, &listener, ticket, error))
        return NULL;

    listener.data = g_steal_pointer(&ticket);
    listener.stream = request_detach(request);
    watch_start(g_steal_pointer(&watch), &listener);
    return json_null();
}

static json_t *watch_person(Request *request, GError **error)
{
    Ticket *ticket = ticket_new(request, error);
    if (!ticket)
        return NULL;
    const Listener listener = { .stream = request_detach(request),
                                .renderer = &renderer,
                                .data = ticket };
    watch_start(watch_open(request, NULL), &listener);
    return json_null();
}

const Operation event_operations[] = {
    { "GET", "/api/chats/{id}/events", "chats events", ACCESS_VIEWER, watch_chat,
      "Follow a chat: delta, reasoning, reset, message and run events",
      .query = SHAPE({ "after", FIELD_TEXT, .optional = true,
                       .about = "An event's id, or a transcript's event_id, to continue from." }),
      .media_type = MEDIA_EVENTS },
    { "GET", "/api/events", "events watch", ACCESS_VIEWER, watch_person,
      "Hear which of your chats change, which runs end, and of new notifications",
      .media_type = MEDIA_EVENTS },
    { 0 },
};
