/* http.h - The HTTP client.
 *
 * One background thread moves the bytes of every transfer, so all share connections and one copy
 * of the CA bundle. A transfer's owner reads it as straight-line code. Redirects are not followed,
 * because they would carry keys to another host.
 */
#pragma once

#include "common/cancel.h"

/* For a server that no public authority vouches for. Any member may be NULL. */
typedef struct {
    const char *pin;       /* "sha256//BASE64" of the one public key to accept, whatever its name */
    const char *authority; /* PEM, in place of the system's */
    const char *certificate; /* these two are the client's, as PEM */
    const char *private_key;
} HttpTrust;

typedef struct {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value", up to a NULL; may be NULL */
    GBytes *body;               /* may be NULL */
    bool public_only;        /* refuse loopback, private and other addresses that are off limits */
    const char *unix_socket; /* connect here instead; may be NULL */
    bool direct;             /* use no proxy */
    bool once;               /* fail rather than send it again when a kept connection breaks */
    bool compressed;         /* accept a compressed body; reads and max_bytes see it unpacked */
    size_t max_bytes;        /* the most that the response's body may hold; 0 for no limit */
    int64_t silence_ms;      /* the longest wait for more of the response; 0 for no limit */
    int64_t total_ms;        /* the longest that the whole transfer may take; 0 for no limit */
    int64_t gather_ms;       /* after the first read, let bytes gather this long between reads */
    HttpTrust trust;
} HttpRequest;

typedef struct HttpTransfer HttpTransfer;

/* Starts a transfer. The request is copied; cancel, which may be NULL, must outlive the transfer.
 */
HttpTransfer *http_start(const HttpRequest *request, Cancel *cancel);

/* Waits for more of the body and appends it to out. Returns how many bytes that was, 0 at the end,
 * or -1 with error set: APP_ERROR_CANCELLED, APP_ERROR_FORBIDDEN for a refused address,
 * APP_ERROR_TOO_LARGE, or APP_ERROR_UPSTREAM for the network. Bytes that came before a network
 * failure are delivered first. An HTTP error status is not a failure. */
gssize http_read(HttpTransfer *transfer, GString *out, GError **error);

/* Has the next read return as soon as there are bytes, whatever gather_ms is. */
void http_hurry(HttpTransfer *transfer);

/* Returns true once a read would not wait, or false if the time comes first. */
bool http_await(HttpTransfer *transfer, int64_t milliseconds);

/* Reads to the end. */
bool http_read_all(HttpTransfer *transfer, GString *out, GError **error);

/* After a failure: if this is false, the server has had none of the request. */
bool http_has_connected(const HttpTransfer *transfer);

/* These answer once a read has succeeded. A header is NULL if absent, and borrowed. Name it in
 * lower case. Only www-authenticate and set-cookie (a line each) keep more than their last. */
int http_status(const HttpTransfer *transfer);
const char *http_header(const HttpTransfer *transfer, const char *name);

/* Abandons the transfer if it has not ended. */
void http_free(HttpTransfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpTransfer, http_free)
