#include "services/connectors/platforms/slack/api.h"

#include "services/connectors/platforms/slack/errors.h"

/* Calls a minute, for each method in each workspace. Where Slack gives no figure, its 429s do. */
enum { UNPACED = 0, TIER_2 = 20, TIER_3 = 50, TIER_4 = 100 };

/* A channel takes a message a second, and "short bursts". */
enum { CHANNEL_INTERVAL_MS = 1000, CHANNEL_BURST = 4 };

enum { MINUTE_MS = 60000, USUAL_HOLD_SECONDS = 5 };

typedef struct {
    const char *name;
    int per_minute;
    bool takes_json; /* the others take only a form */
    bool creates;
    int timeout_ms; /* if not the usual */
} Method;

static const Method methods[] = {
    [SLACK_AUTH_TEST] = { "auth.test", .per_minute = UNPACED },
    [SLACK_OPEN_CONNECTION] = { "apps.connections.open", .per_minute = TIER_2 },
    [SLACK_OPEN_DM] = { "conversations.open", .per_minute = TIER_3 },
    [SLACK_POST_MESSAGE] = { "chat.postMessage", .per_minute = UNPACED, .takes_json = true,
                             .creates = true },
    [SLACK_POST_EPHEMERAL] = { "chat.postEphemeral", .per_minute = TIER_4, .takes_json = true,
                               .creates = true },
    [SLACK_UPDATE] = { "chat.update", .per_minute = TIER_3, .takes_json = true },
    [SLACK_HISTORY] = { "conversations.history", .per_minute = TIER_3 },
    [SLACK_REPLIES] = { "conversations.replies", .per_minute = TIER_3 },
    /* Adding is in tier 3 and removing in tier 2, so pacing the first keeps room for the second. */
    [SLACK_ADD_REACTION] = { "reactions.add", .per_minute = TIER_2 },
    [SLACK_REMOVE_REACTION] = { "reactions.remove", .per_minute = UNPACED },
    [SLACK_FILE_INFO] = { "files.info", .per_minute = TIER_4 },
    [SLACK_BEGIN_UPLOAD] = { "files.getUploadURLExternal", .per_minute = TIER_4 },
    [SLACK_COMPLETE_UPLOAD] = { "files.completeUploadExternal", .per_minute = TIER_4,
                                .creates = true },
    /* A message waits for this one. */
    [SLACK_USER_INFO] = { "users.info", .per_minute = TIER_4, .timeout_ms = 2000 },
};

static Rate rate_of(SlackMethod method)
{
    int per_minute = methods[method].per_minute;
    return (Rate){ methods[method].name, per_minute ? MINUTE_MS / per_minute : 0, per_minute / 2 };
}

/* An optional post is the start of a streamed reply. It must end with an edit, and edits are far
 * scarcer than posts, so it is only made while there is room for those. */
static void choose_rates(const Session *session, SlackMethod method, const char *channel,
                         Rate *rates)
{
    if (method == SLACK_POST_MESSAGE)
        *rates++ = (Rate){ channel, CHANNEL_INTERVAL_MS, CHANNEL_BURST };
    if (method == SLACK_POST_MESSAGE && session->optional)
        *rates++ = rate_of(SLACK_UPDATE);
    *rates = rate_of(method);
}

static void append_form(GString *body, json_t *arguments)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (arguments, name, value) {
        g_autofree char *text = json_format_plain(value);
        g_string_append_printf(body, "%s%s=", body->len > 0 ? "&" : "", name);
        g_string_append_uri_escaped(body, text, NULL, false);
    }
}

static GBytes *encode(const Method *method, json_t *arguments)
{
    GString *body = g_string_new(NULL);
    if (method->takes_json)
        json_append(body, arguments);
    else
        append_form(body, arguments);
    return g_string_free_to_bytes(body);
}

static bool hold_back(Session *session, const char *rate_key, const PlatformResponse *response,
                      GError **error)
{
    gint64 seconds = USUAL_HOLD_SECONDS;
    g_ascii_string_to_signed(http_header(response->transfer, "retry-after") ?: "", 10, 1, G_MAXINT,
                             &seconds, NULL);
    return session_throttled(session, rate_key, seconds * 1000, error);
}

static bool judge(Session *session, const Method *method, const PlatformResponse *response,
                  const json_t *answer, GError **error)
{
    if (json_get_bool(answer, "ok"))
        return true;
    if (response->status == 429 || slack_error_is_throttle(answer))
        return hold_back(session, method->name, response, error);
    if (json_get_text(answer, "error"))
        return slack_error_explain(session, answer, method->creates, error);

    bool may_have_created = method->creates && response->status == 200;
    return session_fail(session, error,
                        may_have_created ? PLATFORM_ERROR_DOUBTFUL : PLATFORM_ERROR_RETRY,
                        "The answer to %s, with HTTP status %d, is not one that Slack gives.",
                        method->name, response->status);
}

char *slack_authorization(const Bot *bot, const char *credential)
{
    return g_strconcat("Authorization: Bearer ", bot_credential(bot, credential), NULL);
}

json_t *slack_call(Session *session, SlackMethod which, json_t *arguments, GError **error)
{
    const Method *method = &methods[which];
    json_auto_t *owned = arguments;
    g_autofree char *url = g_strconcat(session->bot->api_base, "/", method->name, NULL);
    g_autofree char *authorization = slack_authorization(
        session->bot, which == SLACK_OPEN_CONNECTION ? "app_token" : "bot_token");
    g_autoptr(GBytes) body = encode(method, owned);
    const char *const headers[] = {
        authorization,
        method->takes_json ? SLACK_JSON_HEADER : "Content-Type: application/x-www-form-urlencoded",
        NULL,
    };
    PlatformRequest request = {
        "POST", url, headers, body, .creates = method->creates, .timeout_ms = method->timeout_ms
    };
    choose_rates(session, which, json_get_text(owned, "channel"), request.rates);

    g_auto(PlatformResponse) response = { 0 };
    if (!session_send(session, &request, &response, error))
        return NULL;
    json_auto_t *answer = platform_response_json(&response);
    if (!judge(session, method, &response, answer, error))
        return NULL;
    json_object_set_new(answer, "scopes",
                        json_string(http_header(response.transfer, "x-oauth-scopes")));
    return g_steal_pointer(&answer);
}

bool slack_do(Session *session, SlackMethod method, json_t *arguments, GError **error)
{
    json_auto_t *answer = slack_call(session, method, arguments, error);
    return answer != NULL;
}

bool slack_send(Session *session, const PlatformRequest *request, PlatformResponse *response,
                GError **error)
{
    if (!slack_owns_url(session->bot->api_base, request->url))
        return session_fail(session, error, PLATFORM_ERROR_REFUSED,
                            "Its address is not one of Slack's.");
    if (!session_send(session, request, response, error))
        return false;
    if (response->status == 429)
        return hold_back(session, request->rates[0].key, response, error);
    return response->status == 200 ||
           session_fail(session, error, PLATFORM_ERROR_REFUSED,
                        "Slack refused, with HTTP status %d.", response->status);
}

static bool is_secure(GUri *uri)
{
    return g_str_equal(g_uri_get_scheme(uri), "https") || g_str_equal(g_uri_get_scheme(uri), "wss");
}

static bool is_under(GUri *uri, const char *base_url)
{
    g_autoptr(GUri) base = g_uri_parse(base_url, G_URI_FLAGS_ENCODED, NULL);
    const char *host = g_uri_get_host(uri);
    if (!base || !g_str_has_suffix(host, g_uri_get_host(base)))
        return false;
    size_t n_before = strlen(host) - strlen(g_uri_get_host(base));
    return (n_before == 0 || host[n_before - 1] == '.') && (is_secure(uri) || !is_secure(base));
}

/* A host of plain characters, and no user, leave GLib and libcurl nothing to read differently.
 * Without NON_DNS, GLib would first make an international name plain, by rules that are not curl's.
 */
bool slack_owns_url(const char *api_base, const char *url)
{
    const GUriFlags as_written = G_URI_FLAGS_ENCODED | G_URI_FLAGS_NON_DNS;
    g_autoptr(GUri) uri = url ? g_uri_parse(url, as_written, NULL) : NULL;
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || g_uri_get_userinfo(uri) || host[strspn(host, G_CSET_a_2_z G_CSET_DIGITS ".-_:")])
        return false;
    return is_under(uri, SLACK_API_BASE) || is_under(uri, api_base);
}
