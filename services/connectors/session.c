#include "common/settings.h"
#include "common/text.h"
#include "services/connectors/platform.h"

enum { MESSAGE_CHARS = 400, MAX_ANSWER_BYTES = 4 * MIB, CONTACT_EVERY_MS = 5000 };

/* A day is more than any platform means. */
enum { MAX_HOLD_MS = 24 * 60 * 60 * 1000 };

GQuark platform_error_quark(void)
{
    return g_quark_from_static_string("covey-platform-error");
}

bool session_fail(const Session *session, GError **error, PlatformError code, const char *format,
                  ...)
{
    g_autoptr(GString) message = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    g_string_vprintf(message, format, args);
    va_end(args);

    json_t *credentials = session->bot->credentials;
    for (void *at = json_object_iter(credentials); at;
         at = json_object_iter_next(credentials, at)) {
        const char *secret = json_string_value(json_object_iter_value(at));
        if (!text_is_blank(secret))
            g_string_replace(message, secret, "[hidden]", 0);
    }
    g_autofree char *text = text_from_bytes(message->str, message->len);
    g_autofree char *line = text_summary(text, MESSAGE_CHARS);
    g_set_error_literal(error, PLATFORM_ERROR, (int)code, line);
    return false;
}

bool session_throttled(Session *session, const char *rate_key, int64_t milliseconds, GError **error)
{
    session->retry_after_ms = CLAMP(milliseconds, 1, MAX_HOLD_MS);
    pace_hold(session->bot->id.text, rate_key, session->retry_after_ms);
    return session_fail(session, error, PLATFORM_ERROR_RETRY, "%s asks us to wait %.1f s.",
                        session->bot->platform->label, (double)session->retry_after_ms / 1000);
}

static bool keep_pace(Session *session, const Rate *rates, GError **error)
{
    size_t n_rates = 0;
    while (n_rates < MAX_RATES && rates[n_rates].key)
        n_rates++;

    const char *bot = session->bot->id.text;
    if (!session->optional)
        return pace_wait(bot, rates, n_rates, session->stop, error);
    return pace_try(bot, rates, n_rates) ||
           session_fail(session, error, PLATFORM_ERROR_RETRY,
                        "%s's rate limit leaves no room just now.", session->bot->platform->label);
}

static bool explain(const Session *session, bool may_have_created, const GError *cause,
                    GError **error)
{
    const char *label = session->bot->platform->label;
    if (may_have_created)
        return session_fail(session, error, PLATFORM_ERROR_DOUBTFUL,
                            "%s did not confirm the message. (%s)", label, cause->message);
    if (error_is(cause, APP_ERROR_UPSTREAM))
        return session_fail(session, error, PLATFORM_ERROR_RETRY, "%s cannot be reached. (%s)",
                            label, cause->message);
    if (error_is(cause, APP_ERROR_FORBIDDEN))
        return session_fail(session, error, PLATFORM_ERROR_REFUSED, "%s", cause->message);
    g_propagate_error(error, g_error_copy(cause));
    return false;
}

/* Its write proves the lease only for a moment. A copy that was frozen just then wakes to find that
 * its successor has looked for the message, not found it, and sent it. */
static bool prepare_to_create(Session *session, GError **error)
{
    const int64_t stale_at = time_after_ms(settings.lease_ms / 2);
    return session->before_create(session->data, error) &&
           (time_left_ms(stale_at) > 0 || session_fail(session, error, PLATFORM_ERROR_RETRY,
                                                       "Covey was held up as it began to send."));
}

bool session_send(Session *session, const PlatformRequest *request, PlatformResponse *response,
                  GError **error)
{
    session->retry_after_ms = 0;
    if (!keep_pace(session, request->rates, error) ||
        (request->creates && session->before_create && !prepare_to_create(session, error)))
        return false;

    const HttpRequest http = {
        .method = request->method,
        .url = request->url,
        .headers = request->headers,
        .body = request->body,
        .public_only = request->public_only,
        .once = request->creates,
        .max_bytes = request->max_bytes ?: MAX_ANSWER_BYTES,
        .total_ms = request->timeout_ms ?: settings.platform_ms,
    };
    g_autoptr(GError) cause = NULL;
    response->body = g_string_new(NULL);
    response->transfer =
        http_start(&http, request->creates && session->abort ? session->abort : session->stop);
    if (!http_read_all(response->transfer, response->body, &cause))
        return explain(session, request->creates && http_has_connected(response->transfer), cause,
                       error);

    response->status = http_status(response->transfer);
    if (response->status < 500)
        return true;
    /* A 503 is a refusal at the door. The others can come after the work was done. */
    fail(&cause, APP_ERROR_UPSTREAM, "HTTP status %d", response->status);
    return explain(session, request->creates && response->status != 503, cause, error);
}

json_t *platform_response_json(const PlatformResponse *response)
{
    return json_parse(response->body->str, response->body->len, NULL);
}

json_t *session_parse_frame(const Session *session, const GString *text)
{
    g_autoptr(GError) cause = NULL;
    json_t *frame = json_parse(text->str, text->len, &cause);
    if (!frame)
        g_warning("connector %s passes over a message on its socket: %s", session->bot->id.text,
                  cause->message);
    return frame;
}

void platform_response_clear(PlatformResponse *response)
{
    g_clear_pointer(&response->transfer, http_free);
    if (response->body)
        g_string_free(response->body, true);
    *response = (PlatformResponse){ 0 };
}

void session_contact(Session *session)
{
    if (g_get_monotonic_time() < session->next_contact)
        return;
    session->next_contact = time_after_ms(MIN(CONTACT_EVERY_MS, settings.lease_ms));
    db_exec(session->db,
            "UPDATE connectors SET contact_at = now(), problem = NULL WHERE id = $1 AND lease = $2",
            DB_ARGS(session->bot->id.text, session->lease), NULL);
}

json_t *session_load_cursor(Session *session, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        session->db, "SELECT coalesce(cursor, '{}') AS cursor FROM connectors WHERE id = $1",
        DB_ARGS(session->bot->id.text), "connector", error);
    return rows ? row_value(rows, 0, "cursor") : NULL;
}

bool session_save_cursor(Session *session, const json_t *cursor, GError **error)
{
    g_autofree char *text = json_format(cursor);
    g_autoptr(PGresult) rows =
        db_query(session->db,
                 "UPDATE connectors SET cursor = $3"
                 " WHERE id = $1 AND lease = $2 AND leased_revision = revision RETURNING true",
                 DB_ARGS(session->bot->id.text, session->lease, text), error);
    return rows && (PQntuples(rows) > 0 || fail(error, APP_ERROR_CANCELLED, "The lease was lost."));
}
