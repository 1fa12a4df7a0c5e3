#include "services/sandbox/relay/call.h"

#include "common/cancel.h"
#include "common/error.h"
#include "common/sandbox/relay.h"
#include "services/sandbox/proxy/client.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { READ_PATIENCE_MS = 30 * 1000, LINGER_MS = 1000 };

static void clear(void *data)
{
    RelayCall *call = data;
    message_clear(&call->request);
    descriptor_clear(&call->fd);
    descriptor_clear(&call->over);
    g_string_free(call->unread, true);
    g_mutex_clear(&call->writing);
}

RelayCall *relay_call_new(int fd)
{
    g_autoptr(RelayCall) call = g_atomic_rc_box_new0(RelayCall);
    call->id = id_new();
    call->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    call->over = eventfd(0, EFD_CLOEXEC);
    call->unread = g_string_new(NULL);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    return call->fd >= 0 && call->over >= 0 ? g_steal_pointer(&call) : NULL;
}

RelayCall *relay_call_ref(RelayCall *call)
{
    return g_atomic_rc_box_acquire(call);
}

void relay_call_unref(RelayCall *call)
{
    g_atomic_rc_box_release_full(call, clear);
}

/* These are small, and the first thing sent, so the socket has room. */
static void send_at_once(const RelayCall *call, const char *text)
{
    send(call->fd, text, strlen(text), MSG_NOSIGNAL);
}

static bool read_until(RelayCall *call, int64_t deadline)
{
    int64_t left_ms = time_left_ms(deadline);
    return left_ms > 0 && client_read(&(ProxyClient){ call->fd, -1 }, call->unread, (int)left_ms);
}

/* Closing a socket that has unread bytes resets it, and the program would not see why. */
static void discard_rest(RelayCall *call)
{
    const int64_t deadline = time_after_ms(LINGER_MS);
    while (read_until(call, deadline))
        g_string_truncate(call->unread, 0);
}

void relay_call_end(RelayCall *call, int status, const char *message)
{
    eventfd_write(call->over, 1);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&call->writing);
    if (!call->has_answer) {
        g_autoptr(GString) response = relay_refusal_new(status, message);
        send_at_once(call, response->str);
    }
    call->has_answer = true;
    shutdown(call->fd, SHUT_WR);
    if (!call->request.is_whole)
        discard_rest(call);
}

static bool read_more(RelayCall *call, int64_t deadline)
{
    g_autoptr(GError) error = NULL;
    if (!read_until(call, deadline))
        fail(&error, APP_ERROR_MALFORMED, "The request was cut short.");
    else if (message_feed(&call->request, call->unread, &error))
        return true;
    relay_call_end(call, error_status(error), error->message);
    return false;
}

bool relay_call_read_head(RelayCall *call)
{
    const int64_t deadline = time_after_ms(READ_PATIENCE_MS);
    while (!call->request.head)
        if (!read_more(call, deadline))
            return false;
    return true;
}

bool relay_call_read_body(RelayCall *call)
{
    const int64_t deadline = time_after_ms(READ_PATIENCE_MS);
    if (!call->request.is_whole && message_header(&call->request, "expect"))
        send_at_once(call, "HTTP/1.1 100 Continue\r\n\r\n");
    while (!call->request.is_whole)
        if (!read_more(call, deadline))
            return false;
    return true;
}

bool relay_call_write(RelayCall *call, GBytes *bytes)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&call->writing);
    call->has_answer |= g_bytes_get_size(bytes) > 0;
    return client_write(&(ProxyClient){ call->fd, call->over }, g_bytes_get_data(bytes, NULL),
                        g_bytes_get_size(bytes));
}
