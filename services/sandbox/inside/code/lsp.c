#include "services/sandbox/inside/code/lsp.h"

#include "common/cancel.h"
#include "common/descriptor.h"
#include "common/mcp/handshake.h"
#include "services/sandbox/inside/code/frames.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct Lsp {
    GPid pid;
    Descriptor socket; /* its standard input and output */
    GString *unsent;
    GString *unread;
    LspListener listen;
    void *data;
    int64_t last_id;
    json_t *response; /* to the last request */
};

static void lead_group(void *data G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

Lsp *lsp_start(const char *const *argv, LspListener listen, void *data, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_null(error, APP_ERROR_UPSTREAM, "%s cannot start: %s.", argv[0],
                         g_strerror(errno));
    g_auto(Descriptor) near = ends[0];
    g_auto(Descriptor) far = ends[1];
    GPid pid = 0;
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, lead_group, NULL,
            far, far, -1, NULL, NULL, 0, &pid, NULL, NULL, NULL, error))
        return NULL;

    Lsp *lsp = g_new(Lsp, 1);
    *lsp = (Lsp){ .pid = pid,
                  .socket = g_steal_fd(&near),
                  .unsent = g_string_new(NULL),
                  .unread = g_string_new(NULL),
                  .listen = listen,
                  .data = data };
    return lsp;
}

void lsp_free(Lsp *lsp)
{
    kill(-lsp->pid, SIGKILL);
    waitpid(lsp->pid, NULL, 0);
    close(lsp->socket);
    g_string_free(lsp->unsent, true);
    g_string_free(lsp->unread, true);
    json_decref(lsp->response);
    g_free(lsp);
}

bool lsp_has_ended(const Lsp *lsp)
{
    struct pollfd server = { lsp->socket, .events = POLLRDHUP };
    return poll(&server, 1, 0) > 0;
}

static void post(Lsp *lsp, json_t *message)
{
    frame_append(lsp->unsent, message);
    json_decref(message);
}

void lsp_notify(Lsp *lsp, const char *method, json_t *params)
{
    post(lsp, mcp_notification(method, params));
}

static void take_message(Lsp *lsp, json_t *message)
{
    const McpKind kind = mcp_kind(message);
    if (kind == MCP_REQUEST)
        post(lsp, mcp_answer_server(message));
    else if (kind == MCP_NOTIFICATION)
        lsp->listen(message, lsp->data);
    else if (kind == MCP_RESPONSE && json_get_int(message, "id") == lsp->last_id && !lsp->response)
        lsp->response = json_incref(message);
}

static bool receive(Lsp *lsp, GError **error)
{
    char buffer[65536];
    ssize_t n_read = read(lsp->socket, buffer, sizeof buffer);
    if (n_read <= 0)
        return fail(error, APP_ERROR_UPSTREAM, "The language server has ended.");

    g_string_append_len(lsp->unread, buffer, n_read);
    for (;;) {
        json_auto_t *message = NULL;
        gssize length = frame_read(lsp->unread->str, lsp->unread->len, &message, error);
        if (length <= 0)
            return length == 0;
        g_string_erase(lsp->unread, 0, length);
        take_message(lsp, message);
    }
}

/* It reads while it writes, since a server whose output is full may stop reading. */
bool lsp_wait(Lsp *lsp, int64_t deadline, GError **error)
{
    struct pollfd server = { lsp->socket, .events = lsp->unsent->len ? POLLIN | POLLOUT : POLLIN };
    int64_t left_ms = time_left_ms(deadline);
    if (left_ms <= 0 || poll(&server, 1, (int)left_ms) == 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "The language server has not answered yet. It goes on working; ask again.");
    if (server.revents & POLLOUT) {
        ssize_t n_sent =
            send(lsp->socket, lsp->unsent->str, lsp->unsent->len, MSG_DONTWAIT | MSG_NOSIGNAL);
        g_string_erase(lsp->unsent, 0, MAX(n_sent, 0));
    }
    return !(server.revents & ~POLLOUT) || receive(lsp, error);
}

json_t *lsp_ask(Lsp *lsp, const char *method, json_t *params, int64_t deadline, GError **error)
{
    /* The answer to a request that was given up may have come since. */
    g_clear_pointer(&lsp->response, json_decref);
    post(lsp, mcp_request(++lsp->last_id, method, params));
    while (!lsp->response)
        if (!lsp_wait(lsp, deadline, error))
            return NULL;

    json_auto_t *response = g_steal_pointer(&lsp->response);
    json_t *result = json_object_get(response, "result");
    if (!result)
        mcp_fail(response, APP_ERROR_UPSTREAM, error);
    return json_incref(result);
}
