#include "services/connectors/webhooks/sender.h"

#include "common/notification.h"
#include "common/secret.h"
#include "services/connectors/station.h"
#include "services/connectors/webhooks/signing.h"

#include <curl/curl.h>

#define RECEIVER "The receiver"

enum { MAX_ANSWER_BYTES = 64 * 1024, MAX_RETRY_AFTER_SECONDS = 3600 };

enum { STATUS_GONE = 410 };

static bool turn_off(Db *db, void *data, GError **error)
{
    const Bot *bot = data;
    g_autoptr(PGresult) rows = db_query(
        db, "UPDATE connectors SET enabled = false WHERE id = $1 AND enabled RETURNING name",
        DB_ARGS(bot->id.text), error);
    if (PQntuples(rows) == 0)
        return rows != NULL;
    g_autofree char *text = g_strdup_printf(
        "Your outbound webhook “%s” is turned off, because its receiver answered 410 Gone.",
        row_text(rows, 0, "name"));
    return notification_add(db, bot->owner.text, text, NULL, error);
}

/* Events go in order, so one that is refused for what it holds must not hold up the rest. */
static bool refuses_this_event(int status)
{
    return status == 400 || status == 413 || status == 415 || status == 422;
}

/* The header has a number of seconds, or a date. */
static int64_t retry_after_ms(const HttpTransfer *transfer)
{
    const char *value = http_header(transfer, "retry-after") ?: "";
    int64_t seconds = g_ascii_isdigit(*value) ? g_ascii_strtoll(value, NULL, 10)
                                              : curl_getdate(value, NULL) - time(NULL);
    return CLAMP(seconds, 0, MAX_RETRY_AFTER_SECONDS) * 1000;
}

/* The answer's body is never shown: from a private address, it could be anything. */
static bool judge(Session *session, const HttpTransfer *transfer, GError **error)
{
    int status = http_status(transfer);
    if (status / 100 == 2)
        return true;
    if (status / 100 == 3)
        return session_fail(
            session, error, PLATFORM_ERROR_REFUSED,
            RECEIVER
            " answered with a redirect (%d), which is not followed. Give the final address.",
            status);
    if (status == STATUS_GONE)
        return db_transact(session->db, turn_off, (void *)session->bot, error) &&
               session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            RECEIVER " answered 410 Gone, which turns the subscription off.");

    session->retry_after_ms = retry_after_ms(transfer);
    return session_fail(session, error,
                        refuses_this_event(status) ? PLATFORM_ERROR_REFUSED : PLATFORM_ERROR_RETRY,
                        RECEIVER " answered with HTTP status %d.", status);
}

/* Each try is signed afresh, under the same id. */
static GStrv signed_headers(const json_t *secrets, const char *key, GBytes *body)
{
    int64_t now = time(NULL);
    g_autofree char *id = g_strconcat("msg_", key, NULL);
    g_autofree char *timestamp = g_strdup_printf("%" G_GINT64_FORMAT, now);
    const SignedRequest request = { .body = body, .id = id, .timestamp = timestamp };
    g_autofree char *signature = signing_sign(SCHEME_STANDARD, secrets, &request, now);
    g_autofree char *lines = g_strdup_printf(
        "Content-Type: application/json\nwebhook-id: %s\nwebhook-timestamp: %s\nwebhook-signature: %s",
        id, timestamp, signature);
    return g_strsplit(lines, "\n", -1);
}

static bool send_event(Session *session, const PGresult *subscription, const Post *post,
                       GError **error)
{
    json_auto_t *secrets =
        secret_open_json(row_text(subscription, 0, "sealed_credentials"), session->bot->id.text);
    if (!secrets)
        return session_fail(session, error, PLATFORM_ERROR_UNAUTHORIZED,
                            "The secret was sealed under another master key. Replace it.");

    g_autoptr(GBytes) body = g_bytes_new(post->text, strlen(post->text));
    g_auto(GStrv) headers = signed_headers(secrets, post->key, body);
    const PlatformRequest request = {
        .method = "POST",
        .url = row_text(subscription, 0, "url"),
        .headers = (const char *const *)headers,
        .body = body,
        .creates = true,
        .public_only = row_bool(subscription, 0, "public_only"),
        .max_bytes = MAX_ANSWER_BYTES,
    };
    g_auto(PlatformResponse) response = { 0 };
    g_autoptr(GError) cause = NULL;
    session_send(session, &request, &response, &cause);

    /* The status is the whole answer, even if the body after it was too long or broke off. */
    bool has_ended = response.transfer && !error_is(cause, APP_ERROR_CANCELLED);
    if (has_ended && http_status(response.transfer) >= 200)
        return judge(session, response.transfer, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Everything is read afresh, so that a new address or secret, or a lost role, counts at once. */
static char *post_event(Session *session, json_t *address G_GNUC_UNUSED, const Post *post,
                        GError **error)
{
    g_autoptr(PGresult) subscription = db_query(
        session->db,
        "SELECT s.url, k.sealed_credentials, (SELECT role <> 'admin' FROM users WHERE id = k.owner_id)"
        " AS public_only FROM subscriptions s JOIN connectors k USING (id)"
        " WHERE id = $1 AND " SQL_RUNNABLE,
        DB_ARGS(session->bot->id.text), error);
    if (subscription && PQntuples(subscription) == 0)
        session_fail(session, error, PLATFORM_ERROR_RETRY, "The subscription is turned off.");
    return PQntuples(subscription) > 0 && send_event(session, subscription, post, error)
               ? g_strdup("")
               : NULL;
}

/* A receiver knows a repeat by its webhook-id, so one in doubt is simply sent again. */
const Platform webhook_platform = {
    .kind = SENDER_KIND,
    .label = RECEIVER,
    .idempotent_ms = INT64_MAX,
    .post = post_event,
};
