/* webhook.c - Events, button presses and slash commands, which all come to the one address. */
#include "common/api/query.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/connectors/freshness.h"
#include "services/connectors/platforms/slack/event.h"
#include "services/connectors/platforms/slack/slack.h"

enum { MAX_SSL_CHECK_BYTES = 256 };

static char *sign(const char *secret, const char *timestamp, GBytes *body)
{
    g_autofree char *head = g_strconcat("v0:", timestamp, ":", NULL);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    g_hmac_update(hmac, (const guchar *)head, (gssize)strlen(head));
    g_hmac_update(hmac, g_bytes_get_data(body, NULL), (gssize)g_bytes_get_size(body));
    return g_strconcat("v0=", g_hmac_get_string(hmac), NULL);
}

static bool check_signature(const Bot *bot, const Request *request, GError **error)
{
    const char *secret = bot_credential(bot, "signing_secret");
    const char *timestamp = request_param(request, "HTTP_X_SLACK_REQUEST_TIMESTAMP");
    if (!secret)
        return fail(error, APP_ERROR_UNAUTHENTICATED, "This connector has no signing secret.");
    if (!is_fresh(timestamp, time(NULL)))
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "The timestamp is missing, or over five minutes from this server's time.");

    g_autofree char *expected = sign(secret, timestamp, request->upload);
    return secret_equal(expected, request_param(request, "HTTP_X_SLACK_SIGNATURE")) ||
           fail(error, APP_ERROR_UNAUTHENTICATED, "The signature is wrong.");
}

/* An event is JSON, a command is a form, and a press is JSON in a form. The body says which, since
 * the Content-Type is not signed. */
json_t *slack_parse_webhook(GBytes *body, GError **error)
{
    g_autofree char *text =
        text_from_bytes(g_bytes_get_data(body, NULL) ?: "", g_bytes_get_size(body));
    if (text[0] == '{')
        return json_parse(text, strlen(text), error);

    json_auto_t *form = query_parse(text, NULL, error);
    const char *payload = json_get_text(form, "payload");
    return payload ? json_parse(payload, strlen(payload), error) : g_steal_pointer(&form);
}

/* Slack tests the certificate now and then, with a form that it does not sign. */
static bool is_ssl_check(GBytes *body)
{
    json_auto_t *form =
        g_bytes_get_size(body) <= MAX_SSL_CHECK_BYTES ? slack_parse_webhook(body, NULL) : NULL;
    return json_has_text(form, "ssl_check", "1");
}

json_t *slack_receive(const Bot *bot, Request *request, GError **error)
{
    if (g_bytes_get_size(request->upload) > MAX_JSON_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "An event may hold at most %d MiB.",
                         MAX_JSON_BYTES / MIB);
    if (is_ssl_check(request->upload))
        return json_null();
    if (!check_signature(bot, request, error))
        return NULL;

    json_auto_t *payload = slack_parse_webhook(request->upload, error);
    return payload ? slack_event_take(request->db, bot, payload, error) : NULL;
}
