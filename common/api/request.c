#include "common/api/request.h"

#include "common/api/fastcgi.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WRITE_BYTES = 128 * 1024 };

const char *request_param(const Request *request, const char *name)
{
    const char *value = FCGX_GetParam(name, request->fcgi->envp);
    return value ? value : "";
}

GBytes *request_read_body(Request *request, size_t max_bytes, GError **error)
{
    size_t length = g_ascii_strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
    if (length > max_bytes)
        return fail_null(error, APP_ERROR_TOO_LARGE, "The body may be at most %zu %s.",
                         max_bytes / (max_bytes < MIB ? 1024 : MIB),
                         max_bytes < MIB ? "KiB" : "MiB");

    /* Asking for a byte more also reads the record that ends the body. */
    g_autofree char *bytes = g_malloc(length + 1);
    if (FCGX_GetStr(bytes, (int)length + 1, request->fcgi->in) != (int)length)
        return fail_null(error, APP_ERROR_MALFORMED, "The body was cut short.");
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}

void request_add_header(Request *request, const char *name, const char *value)
{
    g_assert(!strpbrk(value, "\r\n"));
    g_string_append_printf(request->headers, "%s: %s\r\n", name, value);
}

static const char *reason_phrase(int status)
{
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        { 200, "OK" },
        { 201, "Created" },
        { 202, "Accepted" },
        { 204, "No Content" },
        { 303, "See Other" },
        { 400, "Bad Request" },
        { 401, "Unauthorized" },
        { 402, "Payment Required" },
        { 403, "Forbidden" },
        { 404, "Not Found" },
        { 405, "Method Not Allowed" },
        { 409, "Conflict" },
        { 413, "Content Too Large" },
        { 422, "Unprocessable Content" },
        { 429, "Too Many Requests" },
        { 502, "Bad Gateway" },
        { 503, "Service Unavailable" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "Internal Server Error";
}

static const char *problem_type(const GError *error)
{
    if (error_is(error, APP_ERROR_CODE_REQUIRED))
        return PROBLEM_CODE_REQUIRED;
    return error_is(error, APP_ERROR_UNPRICED) ? PROBLEM_UNPRICED : "about:blank";
}

json_t *response_problem(const GError *error)
{
    int status = error_status(error);
    return json_pack("{s:s, s:s, s:i, s:s}", "type", problem_type(error), "title",
                     reason_phrase(status), "status", status, "detail", error_detail(error));
}

void response_begin(GString *out, int status, const char *media_type)
{
    g_string_append_printf(out, "Status: %d %s\r\nCache-Control: no-store\r\n", status,
                           reason_phrase(status));
    if (media_type)
        g_string_append_printf(out, "Content-Type: %s\r\n", media_type);
}

/* A write fails only when the caller has gone, or has taken nothing for long. */
static void flush(Request *request)
{
    GString *unsent = request->unsent;
    for (size_t at = 0; at < unsent->len && !request->is_lost;) {
        ssize_t sent = send(request->fcgi->ipcFd, unsent->str + at, unsent->len - at, MSG_NOSIGNAL);
        request->is_lost = sent < 0 && errno != EINTR;
        at += (size_t)MAX(sent, 0);
    }
    g_string_truncate(unsent, 0);
}

/* Most answers leave in one write, along with their end. */
static void put(Request *request, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length && !request->is_lost; at += WRITE_BYTES) {
        if (request->unsent->len >= WRITE_BYTES)
            flush(request);
        fastcgi_add(request->unsent, request->fcgi->requestId, bytes + at,
                    MIN(length - at, WRITE_BYTES));
    }
}

static void send_head(Request *request, int status, const char *media_type, size_t length)
{
    g_autoptr(GString) head = g_string_sized_new(256);
    response_begin(head, status, media_type);
    if (media_type)
        g_string_append_printf(head, "Content-Length: %zu\r\n", length);
    g_string_append(head, request->headers->str);
    g_string_append(head, "\r\n");

    put(request, head->str, head->len);
    request->answered = true;
    request->status = status;
}

void request_name_file(Request *request, const char *name, bool is_shown)
{
    g_autofree char *encoded = g_uri_escape_string(name, NULL, false);
    g_autofree char *disposition =
        g_strdup_printf("%s; filename*=UTF-8''%s", is_shown ? "inline" : "attachment", encoded);
    request_add_header(request, "Content-Disposition", disposition);
    request_add_header(request, "Content-Security-Policy", "sandbox; default-src 'none'");
}

void request_answer(Request *request, int status, const char *media_type, const void *body,
                    size_t length)
{
    send_head(request, status, media_type, length);
    put(request, body, length);
}

void request_answer_file(Request *request, const char *media_type, FILE *file, size_t length)
{
    send_head(request, 200, media_type, length);
    char chunk[BUFSIZ];
    for (size_t size = 0; !request->is_lost && (size = fread(chunk, 1, sizeof chunk, file)) > 0;)
        put(request, chunk, size);
}

/* libfcgi has no call that gives up a connection: this frees its buffers, sending nothing. */
static int take_connection(FCGX_Request *fcgi)
{
    int fd = fcgi->ipcFd;
    FCGX_Free(fcgi, false);
    fcgi->ipcFd = -1;
    return fd;
}

void request_finish(Request *request)
{
    FCGX_Request *fcgi = request->fcgi;
    if (fcgi->ipcFd < 0)
        return;
    fastcgi_end(request->unsent, fcgi->requestId);
    flush(request);

    /* Closing on a body that was refused unread would have nginx drop the refusal. And nginx stops
     * sending that body once it has the answer, but hangs up only when we do. */
    shutdown(fcgi->ipcFd, SHUT_WR);
    char unread[BUFSIZ];
    while (FCGX_GetStr(unread, sizeof unread, fcgi->in) > 0)
        continue;
    close(take_connection(fcgi));
}

Stream *request_detach(Request *request)
{
    int id = request->fcgi->requestId;
    request->answered = true;
    return stream_new(take_connection(request->fcgi), id);
}
