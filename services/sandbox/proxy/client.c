#include "services/sandbox/proxy/client.h"

#include <poll.h>
#include <sys/socket.h>

enum { READ_BYTES = 32 * 1024 };

bool client_await(int fd, short events, int closed_fd, int patience_ms)
{
    struct pollfd fds[] = { { closed_fd, .events = POLLIN }, { fd, .events = events } };
    return poll(fds, G_N_ELEMENTS(fds), patience_ms) > 0 && !fds[0].revents;
}

ssize_t client_receive(int fd, GString *out)
{
    char bytes[READ_BYTES];
    ssize_t length = recv(fd, bytes, sizeof bytes, 0);
    g_string_append_len(out, bytes, MAX(length, 0));
    return length;
}

bool client_read(const ProxyClient *client, GString *out, int patience_ms)
{
    return client_await(client->fd, POLLIN, client->closed_fd, patience_ms) &&
           client_receive(client->fd, out) > 0;
}

bool client_write(const ProxyClient *client, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        if (!client_await(client->fd, POLLOUT, client->closed_fd, -1))
            return false;
        ssize_t sent = send(client->fd, bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}
