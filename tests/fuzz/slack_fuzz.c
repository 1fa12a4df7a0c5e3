/* A webhook's body, once its signature has passed; and the same bytes as a message and an address.
 */
#include "common/text.h"
#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/event.h"
#include "services/connectors/platforms/slack/slack.h"
#include "services/connectors/platforms/slack/text.h"

#include <curl/curl.h>

static void try_payload(const json_t *payload)
{
    g_auto(SlackEvent) event = { 0 };
    slack_event_read(&event, &(Bot){ .platform = &slack_platform }, payload);
    const Inbound *inbound = &event.inbound;
    if (!inbound->key)
        return;
    g_assert_null(event.answer);
    g_assert_nonnull(inbound->sender_id);
    const char *channel = json_get_text(inbound->address, "channel");
    g_assert_true((channel && g_str_has_prefix(inbound->conversation, channel)) ||
                  (!inbound->is_group && g_str_equal(inbound->conversation, inbound->sender_id)));
    g_assert_true(g_utf8_validate(inbound->text ?: inbound->button, -1, NULL));
}

/* Whatever a person types comes back from the form in which Slack sends it. */
static void try_typed(const char *typed)
{
    g_autoptr(GString) sent = g_string_new(typed);
    g_string_replace(sent, "&", "&amp;", 0);
    g_string_replace(sent, "<", "&lt;", 0);
    g_string_replace(sent, ">", "&gt;", 0);
    g_autoptr(GString) read = g_string_new(NULL);
    g_assert_false(slack_text_append(read, sent->str, "U0"));
    g_assert_cmpstr(read->str, ==, typed);
}

/* libcurl, which would make the request, must find the same host. */
static void try_url(const char *text)
{
    if (!slack_owns_url(SLACK_API_BASE, text))
        return;
    CURLU *url = curl_url();
    char *host = NULL;
    if (curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK)
        g_assert_true(g_str_equal(host, "slack.com") || g_str_has_suffix(host, ".slack.com"));
    curl_free(host);
    curl_url_cleanup(url);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autoptr(GBytes) body = g_bytes_new_static(bytes, length);
    json_auto_t *payload = slack_parse_webhook(body, NULL);
    try_payload(payload);

    g_autofree char *text = text_from_bytes((const char *)bytes, length);
    try_typed(text);
    try_url(text);
    return 0;
}
