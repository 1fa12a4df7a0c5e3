/* session.h - One thread's dealings with a platform: requests within its limits, and their
 * failures. */
#pragma once

#include "common/http.h"
#include "services/connectors/bot.h"
#include "services/connectors/pace.h"

#define PLATFORM_ERROR (platform_error_quark())
GQuark platform_error_quark(void);

/* Messages are whole sentences for the connector's owner. */
typedef enum {
    PLATFORM_ERROR_RETRY,        /* nothing was made, and it may work later */
    PLATFORM_ERROR_DOUBTFUL,     /* the message may or may not have been made */
    PLATFORM_ERROR_MARKUP,       /* the platform cannot read the formatting */
    PLATFORM_ERROR_GONE,         /* the message to edit is not there, or may not be edited */
    PLATFORM_ERROR_UNAUTHORIZED, /* the credentials are wrong */
    PLATFORM_ERROR_REFUSED,      /* it will never work, as when the bot is blocked */
} PlatformError;

static inline bool platform_error_is(const GError *error, PlatformError code)
{
    return g_error_matches(error, PLATFORM_ERROR, (int)code);
}

/* What people may be told of any error. */
static inline const char *platform_error_text(const GError *error)
{
    return error->domain == PLATFORM_ERROR ? error->message : error_detail(error);
}

typedef struct Session Session;

struct Session {
    const Bot *bot;
    Db *db;
    Cancel *stop;           /* ends any wait, with APP_ERROR_CANCELLED */
    bool optional;          /* fail with PLATFORM_ERROR_RETRY rather than wait for a rate */
    int64_t retry_after_ms; /* after a failure, how long the platform asks us to stay away */

    /* The rest is not for platforms. */
    const char *lease;
    Cancel *abort; /* in place of stop for a request that creates, which is better seen through */
    bool (*before_create)(void *data, GError **error);
    void *data;
    int64_t next_contact;
};

enum { MAX_RATES = 3 };

typedef struct {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value", up to a NULL; may be NULL */
    GBytes *body;               /* may be NULL */
    Rate rates[MAX_RATES];      /* to wait for, the narrowest first */
    bool creates;               /* it makes a message, so a second one would show */
    bool public_only;           /* the URL is not the platform's own */
    size_t max_bytes;           /* of the answer; by default, 4 MiB */
    int64_t timeout_ms;         /* by default, COVEY_PLATFORM_MS */
} PlatformRequest;

typedef struct {
    int status;
    GString *body;
    HttpTransfer *transfer; /* for http_header() */
} PlatformResponse;

void platform_response_clear(PlatformResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlatformResponse, platform_response_clear)

/* Fills a zeroed response, whatever its status below 500. A 5xx and a failed connection are
 * PLATFORM_ERROR_RETRY, or _DOUBTFUL where a request that creates may have got through. */
bool session_send(Session *session, const PlatformRequest *request, PlatformResponse *response,
                  GError **error);

/* The body as a new JSON value, or NULL. */
json_t *platform_response_json(const PlatformResponse *response);

/* A message from the platform's socket as a new JSON value, or NULL with the cause in the log. */
json_t *session_parse_frame(const Session *session, const GString *text);

/* Sets a PLATFORM_ERROR, shortened and with every credential taken out, and returns false. */
bool session_fail(const Session *session, GError **error, PlatformError code, const char *format,
                  ...) G_GNUC_PRINTF(4, 5);

/* After a 429: keeps all threads from that rate for so long, and fails with PLATFORM_ERROR_RETRY.
 */
bool session_throttled(Session *session, const char *rate_key, int64_t milliseconds,
                       GError **error);

/* The next three are for listen(). */

/* The connection has just proved to be alive. Call it as often as that happens. */
void session_contact(Session *session);

/* What listen() keeps across restarts and takeovers: a new object, which is empty at first. Saving
 * fails with APP_ERROR_CANCELLED once another copy has the connector. */
json_t *session_load_cursor(Session *session, GError **error);
bool session_save_cursor(Session *session, const json_t *cursor, GError **error);
