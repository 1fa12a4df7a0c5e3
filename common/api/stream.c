#include "common/api/stream.h"

#include "common/api/fastcgi.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    MAX_BEHIND_BYTES = 16 * 1024 * 1024,
    MAX_STALL_SECONDS = 60,
    KEPT_BUFFER_BYTES = 4096,
};

struct Stream {
    int fd;
    int request_id;
    GString *unsent; /* FastCGI records */
    size_t n_sent;   /* of unsent's bytes */
    bool lost;
    bool ended;
    bool scheduled;   /* a flush is due, or waits for room in the socket */
    guint room_watch; /* these two sources are set while it waits */
    guint stall_timer;
    void (*when_sent)(void *data);
    void *data;
};

static GQueue due; /* of Stream */

static void flush(Stream *stream);

Stream *stream_new(int fd, int request_id)
{
    Stream *stream = g_new0(Stream, 1);
    stream->fd = fd;
    stream->request_id = request_id;
    stream->unsent = g_string_new(NULL);
    return stream;
}

static void stream_free(Stream *stream)
{
    close(stream->fd);
    g_string_free(stream->unsent, true);
    g_free(stream);
}

static gboolean flush_due(void *data G_GNUC_UNUSED)
{
    /* A flush may schedule another, which then starts a new round. */
    GQueue round = due;
    g_queue_init(&due);
    while (round.length > 0)
        flush(g_queue_pop_head(&round));
    return G_SOURCE_REMOVE;
}

/* Putting the flush off lets events that arrive together leave in one write. */
static void schedule(Stream *stream)
{
    if (stream->scheduled)
        return;
    if (due.length == 0)
        g_idle_add_full(G_PRIORITY_DEFAULT, flush_due, NULL, NULL);
    g_queue_push_tail(&due, stream);
    stream->scheduled = true;
}

static gboolean on_room(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Stream *stream = data;
    g_source_remove(stream->stall_timer);
    flush(stream);
    return G_SOURCE_REMOVE;
}

static gboolean on_stall(void *data)
{
    Stream *stream = data;
    g_source_remove(stream->room_watch);
    stream->lost = true;
    flush(stream);
    return G_SOURCE_REMOVE;
}

/* Returns false if the socket is full. */
static bool send_unsent(Stream *stream)
{
    while (!stream->lost && stream->n_sent < stream->unsent->len) {
        ssize_t length = send(stream->fd, stream->unsent->str + stream->n_sent,
                              stream->unsent->len - stream->n_sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (length < 0 && errno == EAGAIN)
            return false;
        if (length < 0)
            stream->lost = true;
        else
            stream->n_sent += (size_t)length;
    }
    return true;
}

static void forget_sent(Stream *stream)
{
    if (stream->unsent->allocated_len > KEPT_BUFFER_BYTES) {
        g_string_free(stream->unsent, true);
        stream->unsent = g_string_new(NULL);
    }
    g_string_truncate(stream->unsent, 0);
    stream->n_sent = 0;
}

static void flush(Stream *stream)
{
    stream->room_watch = 0;
    if (!send_unsent(stream)) {
        stream->room_watch = g_unix_fd_add(stream->fd, G_IO_OUT, on_room, stream);
        stream->stall_timer = g_timeout_add_seconds(MAX_STALL_SECONDS, on_stall, stream);
        return;
    }
    if (stream->ended) {
        stream_free(stream);
        return;
    }
    stream->scheduled = false;
    forget_sent(stream);

    void (*callback)(void *data) = stream->when_sent;
    stream->when_sent = NULL;
    if (callback)
        callback(stream->data);
}

void stream_write(Stream *stream, const GString *bytes)
{
    /* A burst of any size is welcome; piling more on a reader who has not taken it is not. */
    if (stream->room_watch && stream->unsent->len > MAX_BEHIND_BYTES)
        stream->lost = true;
    if (!stream->lost)
        fastcgi_add(stream->unsent, stream->request_id, bytes->str, bytes->len);
    schedule(stream);
}

bool stream_is_lost(const Stream *stream)
{
    return stream->lost;
}

void stream_probe(Stream *stream)
{
    struct pollfd peer = { .fd = stream->fd, .events = POLLRDHUP };
    stream->lost |= poll(&peer, 1, 0) > 0;
}

void stream_when_sent(Stream *stream, void (*callback)(void *data), void *data)
{
    stream->when_sent = callback;
    stream->data = data;
    schedule(stream);
}

void stream_end(Stream *stream)
{
    fastcgi_end(stream->unsent, stream->request_id);
    stream->ended = true;
    schedule(stream);
}
