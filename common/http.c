#include "common/http.h"

#include "common/address.h"
#include "common/error.h"
#include "common/http_loop.h"
#include "common/text.h"

enum { CONNECT_TIMEOUT_MS = 15000, MAX_HEADER_LINES = 500 };

/* Each of Covey's nginxes closes an idle connection after 75 s. curl may take a closed one for
 * alive, and a request that is sent only once would then fail. */
enum { MAX_IDLE_SECONDS = 60 };

/* The owner and the loop each hold a reference. */
struct HttpTransfer {
    HttpRequest request; /* only its numbers, flags and body are valid */

    /* The loop's, once started. */
    CURL *easy; /* NULL once finished */
    HttpLoopEntry entry;
    struct curl_slist *request_headers;
    char cause[CURL_ERROR_SIZE];
    size_t received;
    int n_header_lines;
    bool connected;
    int sending; /* atomic, since the owner reads it */
    bool abandoned;
    bool refused;
    bool would_repeat;

    /* Written by the loop before the owner's first read returns. */
    int status;
    GHashTable *headers;

    /* link keeps the owner's Cancel alive while the loop uses it. */
    GMutex link;
    Cancel *cancel;
    Cancel own_cancel;

    /* Guarded by cancel->lock. */
    GString *unread;
    bool wants_bytes; /* the owner is waiting, and not merely letting bytes gather */
    bool done;
    GError *error;

    /* The owner's. */
    int64_t next_read; /* 0 if the next need not wait for bytes to gather */
    bool is_sparse;    /* nothing gathered for the last read, so the next waits only for bytes */
};

static void transfer_clear(void *data)
{
    HttpTransfer *transfer = data;
    g_clear_pointer(&transfer->request.body, g_bytes_unref);
    curl_slist_free_all(transfer->request_headers);
    g_hash_table_unref(transfer->headers);
    g_mutex_clear(&transfer->link);
    cancel_clear(&transfer->own_cancel);
    g_string_free(transfer->unread, true);
    g_clear_error(&transfer->error);
}

static void transfer_unref(HttpTransfer *transfer)
{
    g_atomic_rc_box_release_full(transfer, transfer_clear);
}

/* On the loop's thread */

static void lock_for_loop(HttpTransfer *transfer)
{
    g_mutex_lock(&transfer->link);
    g_mutex_lock(&transfer->cancel->lock);
}

static void unlock_for_loop(HttpTransfer *transfer, bool wake)
{
    g_mutex_unlock(&transfer->cancel->lock);
    if (wake)
        g_cond_broadcast(&transfer->cancel->changed);
    g_mutex_unlock(&transfer->link);
}

static void keep_header(GHashTable *headers, const struct curl_header *header)
{
    char *name = g_ascii_strdown(header->name, -1);
    char *value = text_from_bytes(header->value, strlen(header->value));
    const char *earlier = g_hash_table_lookup(headers, name);
    const bool is_cookie = g_str_equal(name, "set-cookie");
    if (earlier && (is_cookie || g_str_equal(name, "www-authenticate"))) {
        g_autofree char *latest = value;
        value = g_strconcat(earlier, is_cookie ? "\n" : ", ", latest, NULL);
    }
    g_hash_table_replace(headers, name, value);
}

/* Runs once, when the last response's headers are complete. */
static void keep_head(HttpTransfer *transfer)
{
    if (transfer->status != 0)
        return;
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    transfer->status = (int)status;

    struct curl_header *header = NULL;
    while ((header = curl_easy_nextheader(transfer->easy, CURLH_HEADER, -1, header)))
        keep_header(transfer->headers, header);
}

/* curl_easy_nextheader() goes through all the headers for each, while every other transfer waits.
 */
static size_t count_header(char *line G_GNUC_UNUSED, size_t size G_GNUC_UNUSED, size_t length,
                           void *data)
{
    HttpTransfer *transfer = data;
    return ++transfer->n_header_lines > MAX_HEADER_LINES ? CURL_WRITEFUNC_ERROR : length;
}

static bool is_too_large(const HttpTransfer *transfer)
{
    return transfer->request.max_bytes > 0 && transfer->received > transfer->request.max_bytes;
}

static size_t receive(char *bytes, size_t size G_GNUC_UNUSED, size_t length, void *data)
{
    HttpTransfer *transfer = data;
    transfer->received += length;
    if (is_too_large(transfer))
        return CURL_WRITEFUNC_ERROR;
    keep_head(transfer);

    lock_for_loop(transfer);
    g_string_append_len(transfer->unread, bytes, (gssize)length);
    bool wake = transfer->wants_bytes;
    transfer->wants_bytes = false;
    unlock_for_loop(transfer, wake);
    return length;
}

/* Sees each address that the name resolved to. */
static curl_socket_t open_public_socket(void *data, curlsocktype purpose G_GNUC_UNUSED,
                                        struct curl_sockaddr *address)
{
    HttpTransfer *transfer = data;
    if (!address_is_permitted(&address->addr)) {
        transfer->refused = true;
        return CURL_SOCKET_BAD;
    }
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* Also sees a connection that a more trusted transfer opened, which the above does not. */
static int check_connection(void *data, char *peer, char *local G_GNUC_UNUSED, int peer_port,
                            int local_port G_GNUC_UNUSED)
{
    HttpTransfer *transfer = data;
    /* curl assumes that a kept connection which broke delivered nothing, and opens another. */
    transfer->would_repeat = transfer->connected && transfer->request.once;
    if (transfer->would_repeat)
        return CURL_PREREQFUNC_ABORT;

    transfer->connected = true;
    transfer->refused =
        transfer->request.public_only && !address_text_is_permitted(peer, peer_port);
    g_atomic_int_set(&transfer->sending, !transfer->refused);
    return transfer->refused || transfer->abandoned ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void explain(const HttpTransfer *transfer, CURLcode result, GError **error)
{
    if (transfer->refused) {
        fail(
            error, APP_ERROR_FORBIDDEN,
            "That address is not on the public internet, and only an admin may use a private one.");
    } else if (transfer->would_repeat) {
        fail(error, APP_ERROR_UPSTREAM, "The connection broke before the answer");
    } else if (result == CURLE_SSL_PINNEDPUBKEYNOTMATCH) {
        fail(error, APP_ERROR_UPSTREAM, "Its TLS key does not have the saved fingerprint");
    } else if (transfer->n_header_lines > MAX_HEADER_LINES) {
        fail(error, APP_ERROR_UPSTREAM, "The response has more than %d lines of headers",
             MAX_HEADER_LINES);
    } else if (is_too_large(transfer)) {
        fail(error, APP_ERROR_TOO_LARGE, "The response is larger than %zu bytes.",
             transfer->request.max_bytes);
    } else {
        const char *cause = transfer->cause[0] ? transfer->cause : curl_easy_strerror(result);
        g_autofree char *text = text_from_bytes(cause, strlen(cause));
        fail(error, APP_ERROR_UPSTREAM, "%s", text);
    }
}

static void finish(void *data, CURLcode result)
{
    HttpTransfer *transfer = data;
    keep_head(transfer);
    g_clear_pointer(&transfer->easy, curl_easy_cleanup);

    lock_for_loop(transfer);
    if (result != CURLE_OK)
        explain(transfer, result, &transfer->error);
    transfer->done = true;
    unlock_for_loop(transfer, true);
    transfer_unref(transfer);
}

static void begin(CURLM *multi, void *data)
{
    HttpTransfer *transfer = data;
    if (curl_multi_add_handle(multi, transfer->easy) != CURLM_OK)
        finish(transfer, CURLE_FAILED_INIT);
}

/* Removing a transfer during its name lookup cuts that thread adrift, which is kept for timeouts.
 * One that has not connected is left for check_connection() or its timeout to end. */
static void abandon(CURLM *multi, void *data)
{
    HttpTransfer *transfer = data;
    transfer->abandoned = true;
    if (transfer->easy && transfer->connected) {
        curl_multi_remove_handle(multi, transfer->easy);
        finish(transfer, CURLE_ABORTED_BY_CALLBACK);
    }
    transfer_unref(transfer);
}

/* On the owner's thread */

static void set_request(HttpTransfer *transfer, const HttpRequest *request)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)(g_strcmp0(request->method, "HEAD") == 0));
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, request->compressed ? "" : NULL);

    /* Without this, curl waits a second for leave to send a large body. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);
    transfer->request_headers = headers;
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);

    if (request->body) {
        size_t size = 0;
        const char *bytes = g_bytes_get_data(g_bytes_ref(request->body), &size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, size > 0 ? bytes : "");
    }
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
    /* A proxy would hide the destination from both checks of its address. */
    if (request->direct || request->public_only)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (request->public_only) {
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_public_socket);
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    }
    /* Nobody knows how soon a stranger's server closes a kept connection. */
    if (request->public_only && request->once) {
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    }
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    if (pem)
        curl_easy_setopt(easy, option,
                         (&(struct curl_blob){ (void *)pem, strlen(pem), CURL_BLOB_COPY }));
}

/* curl shares a connection only among transfers that agree in these. */
static void set_trust(CURL *easy, const HttpTrust *trust)
{
    if (trust->pin) {
        curl_easy_setopt(easy, CURLOPT_PINNEDPUBLICKEY, trust->pin);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    /* The system's folder of authorities repeats its bundle. Given both, curl parses the bundle
     * afresh for each connection, which holds up every transfer for some 20 ms. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    const char *bundle = g_getenv("SSL_CERT_FILE");
    if (trust->pin || trust->authority)
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    else if (bundle && *bundle)
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    set_pem(easy, CURLOPT_CAINFO_BLOB, trust->authority);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, trust->certificate);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, trust->private_key);
}

static void set_behaviour(HttpTransfer *transfer)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, &transfer->entry);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->cause);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, count_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, check_connection);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "Covey");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)transfer->request.total_ms);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)MAX_IDLE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a timeout during a name lookup blocks the loop, and so every other transfer, until
     * the lookup ends. Its thread cleans up after itself. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
}

HttpTransfer *http_start(const HttpRequest *request, Cancel *cancel)
{
    http_loop_start();

    HttpTransfer *transfer = g_atomic_rc_box_new0(HttpTransfer);
    transfer->request = *request;
    transfer->easy = curl_easy_init();
    transfer->entry = (HttpLoopEntry){ finish, transfer };
    transfer->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    transfer->cancel = cancel ? cancel : &transfer->own_cancel;
    transfer->unread = g_string_new(NULL);
    set_request(transfer, request);
    set_trust(transfer->easy, &request->trust);
    set_behaviour(transfer);

    http_loop_post(begin, g_atomic_rc_box_acquire(transfer));
    return transfer;
}

/* Call with the lock held. Returns false if the time came first. */
static bool wait_for_news(HttpTransfer *transfer, bool wants_bytes, int64_t until)
{
    Cancel *cancel = transfer->cancel;
    while (!cancel->triggered && !transfer->done && !(wants_bytes && transfer->unread->len > 0)) {
        transfer->wants_bytes = wants_bytes;
        if (until <= g_get_monotonic_time())
            return false;
        g_cond_wait_until(&cancel->changed, &cancel->lock, until);
    }
    return true;
}

static bool wait_to_read(HttpTransfer *transfer, GError **error)
{
    int64_t silence_ms = transfer->request.silence_ms;

    if (!transfer->is_sparse)
        wait_for_news(transfer, false, transfer->next_read);
    const bool is_empty = transfer->unread->len == 0;
    if (!wait_for_news(transfer, true, silence_ms > 0 ? time_after_ms(silence_ms) : G_MAXINT64))
        return fail(error, APP_ERROR_UPSTREAM, "Nothing arrived for %g seconds",
                    (double)silence_ms / 1000);
    transfer->is_sparse =
        is_empty && transfer->next_read > 0 && transfer->next_read < g_get_monotonic_time();
    if (transfer->cancel->triggered)
        return fail(error, APP_ERROR_CANCELLED, "Cancelled.");
    if (transfer->error && transfer->unread->len == 0) {
        g_propagate_error(error, g_error_copy(transfer->error));
        return false;
    }
    return true;
}

gssize http_read(HttpTransfer *transfer, GString *out, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&transfer->cancel->lock);
    if (!wait_to_read(transfer, error))
        return -1;

    gssize length = (gssize)transfer->unread->len;
    g_string_append_len(out, transfer->unread->str, length);
    g_string_truncate(transfer->unread, 0);
    transfer->next_read = time_after_ms(transfer->request.gather_ms);
    return length;
}

void http_hurry(HttpTransfer *transfer)
{
    transfer->next_read = 0;
}

bool http_await(HttpTransfer *transfer, int64_t milliseconds)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&transfer->cancel->lock);
    return wait_for_news(transfer, true, time_after_ms(milliseconds));
}

bool http_read_all(HttpTransfer *transfer, GString *out, GError **error)
{
    gssize length = 0;
    while ((length = http_read(transfer, out, error)) > 0)
        continue;
    return length == 0;
}

bool http_has_connected(const HttpTransfer *transfer)
{
    return g_atomic_int_get(&transfer->sending);
}

int http_status(const HttpTransfer *transfer)
{
    return transfer->status;
}

const char *http_header(const HttpTransfer *transfer, const char *name)
{
    return g_hash_table_lookup(transfer->headers, name);
}

void http_free(HttpTransfer *transfer)
{
    if (!transfer)
        return;

    g_mutex_lock(&transfer->link);
    transfer->cancel = &transfer->own_cancel;
    bool done = transfer->done;
    g_mutex_unlock(&transfer->link);

    if (done)
        transfer_unref(transfer);
    else
        http_loop_post(abandon, transfer);
}
