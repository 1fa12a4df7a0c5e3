#include "services/sandbox/proxy/remote.h"

#include "common/address.h"
#include "common/error.h"
#include "common/sandbox/git.h"
#include "common/settings.h"
#include "common/text.h"

#include <curl/curl.h>
#include <poll.h>

enum { CONNECT_PATIENCE_MS = 15 * 1000, MAX_CHUNK_HEAD_BYTES = 32, SHOWN_CHARS = 300 };

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

typedef struct {
    const SandboxRemote *remote;
    const ProxyClient *client;
    CURL *easy;
    GString *unread;
    bool in_chunks;
    uint64_t left; /* of the body, or of its present chunk */
    bool answered;
    const char *refusal; /* why an address was not connected to */
} Exchange;

const char *remote_refusal(const SandboxRemote *remote, const struct sockaddr *address)
{
    if (!address_is_permitted(address))
        return "That address is not public. An admin can open it with COVEY_ALLOW_ADDRESSES.";
    if (remote->authorization && !g_str_has_prefix(remote->url, "https://") &&
        !address_is_excepted(address))
        return "A credential is sent only over https, unless an admin has listed the address in "
               "COVEY_ALLOW_ADDRESSES.";
    return NULL;
}

/* Sees each address that the name resolved to. */
static curl_socket_t open_socket(void *data, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *address)
{
    Exchange *exchange = data;
    exchange->refusal = remote_refusal(exchange->remote, &address->addr);
    return exchange->refusal
               ? CURL_SOCKET_BAD
               : socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* Reads the line that gives a chunk's size, and the line end before it. */
static bool begin_chunk(Exchange *exchange)
{
    GString *unread = exchange->unread;
    const char *end = NULL;
    while (unread->len < 2 || !(end = memchr(unread->str + 2, '\n', unread->len - 2)))
        if (unread->len > MAX_CHUNK_HEAD_BYTES || !client_read(exchange->client, unread, -1))
            return false;
    exchange->left = g_ascii_strtoull(unread->str, NULL, 16);
    exchange->in_chunks = exchange->left > 0;
    g_string_erase(unread, 0, end + 1 - unread->str);
    return true;
}

static size_t read_body(char *bytes, size_t size G_GNUC_UNUSED, size_t room, void *data)
{
    Exchange *exchange = data;
    GString *unread = exchange->unread;
    if (exchange->left == 0 && exchange->in_chunks && !begin_chunk(exchange))
        return CURL_READFUNC_ABORT;
    if (exchange->left > 0 && unread->len == 0 && !client_read(exchange->client, unread, -1))
        return CURL_READFUNC_ABORT;

    size_t length = MIN(MIN(room, unread->len), exchange->left);
    memcpy(bytes, unread->str, length);
    g_string_erase(unread, 0, (gssize)length);
    exchange->left -= length;
    return length;
}

static long status_of(const Exchange *exchange)
{
    long status = 0;
    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

/* The body ends with the connection. Git's own framing shows whether it is whole. */
static bool begin_answer(Exchange *exchange)
{
    const char *type = NULL;
    curl_easy_getinfo(exchange->easy, CURLINFO_CONTENT_TYPE, &type);
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nConnection: close" HEAD_END, type ?: "text/plain");
    exchange->answered = true;
    return client_write(exchange->client, head, strlen(head));
}

/* Only a success reaches git, which so has no redirect to follow and no password to look for. */
static size_t write_body(char *bytes, size_t size G_GNUC_UNUSED, size_t length, void *data)
{
    Exchange *exchange = data;
    bool is_passed = status_of(exchange) == 200 && (exchange->answered || begin_answer(exchange)) &&
                     client_write(exchange->client, bytes, length);
    return is_passed ? length : CURL_WRITEFUNC_ERROR;
}

/* libcurl calls this about once a second, even while the server is silent. */
static int check_closed(void *data, curl_off_t to_get G_GNUC_UNUSED, curl_off_t got G_GNUC_UNUSED,
                        curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent G_GNUC_UNUSED)
{
    const Exchange *exchange = data;
    return poll(&(struct pollfd){ exchange->client->closed_fd, .events = POLLIN }, 1, 0) > 0;
}

static void set_behaviour(Exchange *exchange)
{
    CURL *easy = exchange->easy;
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_PATIENCE_MS);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, read_body);
    curl_easy_setopt(easy, CURLOPT_READDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, write_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, check_closed);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    const char *authority = settings.sandbox_git_ca;
    if (authority)
        curl_easy_setopt(
            easy, CURLOPT_CAINFO_BLOB,
            (&(struct curl_blob){ (char *)authority, strlen(authority), CURL_BLOB_COPY }));
}

static HeaderList *list_headers(const SandboxRemote *remote, const RemoteRequest *request)
{
    /* Without this, curl waits a second for leave to send a large body. */
    HeaderList *headers = curl_slist_append(NULL, "Expect:");
    for (char **header = request->headers; *header; header++)
        headers = curl_slist_append(headers, *header);
    if (!remote->authorization)
        return headers;
    g_autofree char *authorization = g_strconcat("Authorization: ", remote->authorization, NULL);
    return curl_slist_append(headers, authorization);
}

static bool explain_redirect(const Exchange *exchange, const char *location, GError **error)
{
    g_autofree char *text = text_from_bytes(location, strlen(location));
    char *request = strstr(text, "/info/refs");
    if (request)
        *request = '\0';
    g_autofree char *shown = text_summary(text, SHOWN_CHARS);
    return fail(
        error, APP_ERROR_UPSTREAM,
        "%s redirects to %s. Covey follows no redirect: give that address, if you trust it.",
        exchange->remote->url, shown);
}

static bool explain(const Exchange *exchange, CURLcode result, GError **error)
{
    const char *url = exchange->remote->url;
    const char *location = NULL;
    curl_easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &location);
    long status = status_of(exchange);
    bool is_denied = status == 401 || status == 403;

    if (status == 0 && exchange->refusal)
        return fail(error, APP_ERROR_UPSTREAM, "%s", exchange->refusal);
    if (status == 0)
        return fail(error, APP_ERROR_UPSTREAM, "Cannot reach %s: %s.", url,
                    curl_easy_strerror(result));
    if (location)
        return explain_redirect(exchange, location, error);
    if (is_denied && exchange->remote->authorization)
        return fail(error, APP_ERROR_UPSTREAM,
                    "%s" GIT_REFUSED_CREDENTIAL " (%ld). It may have expired, or lack this right.",
                    url, status);
    if (is_denied)
        return fail(error, APP_ERROR_UPSTREAM,
                    "%s" GIT_WANTS_CREDENTIAL ", and you have stored none for it.", url);
    return fail(error, APP_ERROR_UPSTREAM, "%s answered %ld.%s", url, status,
                status == 404 ? " There is no such repository, or you may not see it." : "");
}

bool remote_serve(const SandboxRemote *remote, const Head *head, const ProxyClient *client,
                  GString *unread, GError **error)
{
    g_auto(RemoteRequest) request = { 0 };
    if (!remote_request_parse(head, remote->pushes, &request, error))
        return false;

    g_autoptr(HeaderList) headers = list_headers(remote, &request);
    g_autoptr(CURL) easy = curl_easy_init();
    g_autofree char *url = g_strconcat(remote->url, request.path, NULL);
    Exchange exchange = {
        .remote = remote,
        .client = client,
        .easy = easy,
        .unread = unread,
        .in_chunks = request.length < 0,
        .left = (uint64_t)MAX(request.length, 0),
    };
    set_behaviour(&exchange);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POST, (long)request.has_body);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.length);

    CURLcode result = curl_easy_perform(easy);
    /* Before a large push, git probes with a request whose answer is empty. */
    if (result == CURLE_OK && status_of(&exchange) == 200 && !exchange.answered)
        begin_answer(&exchange);
    return exchange.answered || explain(&exchange, result, error);
}
