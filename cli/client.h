/* client.h - Calls Covey's API.
 *
 * A refusal becomes an error whose message is the problem's detail. A server that cannot be
 * reached, or says that a part of it is down, gives APP_ERROR_UNAVAILABLE.
 */
#pragma once

#include "cli/credentials.h"
#include "common/http.h"
#include "common/json.h"
#include "common/sse.h"

typedef struct {
    /* The owner may set these. */
    Cancel *cancel;      /* ends any wait; may be NULL */
    int64_t silence_ms;  /* the longest wait for more of an answer; 0 for no limit */
    int64_t patience_ms; /* how long to keep trying a server that has answered before */

    char *url;
    char *token;
    bool reached;
    int64_t down_since; /* 0 while the server answers */
} Client;

typedef struct {
    const char *method;
    const char *path;      /* with its query */
    const json_t *headers; /* an object of text; may be NULL */
    const json_t *json;    /* the body is this, */
    GBytes *bytes;         /* or this, or there is none */
    bool uninterruptible;  /* the caller must learn the outcome, even after a cancellation */
} Request;

/* A successful answer whose body may still be arriving. */
typedef struct {
    Client *client;
    HttpTransfer *transfer;
    GString *body; /* read, and not yet consumed */
} Response;

/* token may be NULL. */
Client *client_new(const char *url, const char *token);

/* Uses credentials_current(). */
Client *client_new_current(GError **error);

void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Sends the request once, and waits for the answer to begin. */
Response *client_open(Client *client, const Request *request, GError **error);

/* Returns the whole answer as a new reference, JSON null if it is empty. Repeats the request for
 * as long as client_recover() allows, so a patient client must send only what is safe to repeat. */
json_t *client_call(Client *client, const Request *request, GError **error);

/* Follows a list's cursors, and returns its pages as one. With backward, each further page goes
 * before the last. */
json_t *client_call_all(Client *client, const Request *request, bool backward, GError **error);

/* Given a failure in *error: if it is worth another try, pauses, clears it and returns true. */
bool client_recover(Client *client, GError **error);

/* Returns a text that the answer (or NULL, after a failure) must hold, as a new string. */
char *client_text(const json_t *answer, const char *key, GError **error);

/* Puts an escaped id between the two parts of a path. Caller frees. */
char *client_path(const char *before, const char *id, const char *after);

/* Appends more to the body. Returns as http_read() does. */
gssize response_read(Response *response, GError **error);

/* Reads the rest, and returns as client_call() does. */
json_t *response_json(Response *response, GError **error);

bool response_has_events(const Response *response);

/* Hands on events until the stream ends or the handler stops it; neither is a failure. */
bool response_read_events(Response *response, SseHandler handle, void *data, GError **error);

void response_free(Response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Response, response_free)
