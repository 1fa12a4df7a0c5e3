#include "services/connectors/platforms/discord/api.h"

#include "common/version.h"
#include "services/connectors/multipart.h"

#define USER_AGENT "User-Agent: DiscordBot (Covey, " COVEY_VERSION ")"

enum { FLAG_CONTENT_APPROVED = 1 << 18, FLAG_CONTENT_SWITCHED_ON = 1 << 19 };
enum { DEFAULT_HOLD_MS = 1000, MAX_HOLD_SECONDS = 24 * 60 * 60 };

/* At most 45 in a second, so that some may be delayed on the way and still not make 50. */
static const Rate global_rate = { "global", .interval_ms = 25, .burst = 5 };

/* Buckets. Discord gives no figures in advance. Each answer names its route's bucket, which other
 * routes may share, and which is counted apart for each channel or interaction. */

static GMutex buckets_lock;
static GHashTable *bucket_of_route; /* by bot and route */

/* Notes the route's bucket, unless that is NULL, and returns the key of the call's rate. */
static char *rate_key(const Bot *bot, const Call *call, const char *bucket)
{
    g_autofree char *route = g_strconcat(bot->id.text, call->route, NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&buckets_lock);
    if (!bucket_of_route)
        bucket_of_route = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (bucket)
        g_hash_table_replace(bucket_of_route, g_strdup(route), g_strdup(bucket));

    const char *known = g_hash_table_lookup(bucket_of_route, route);
    return g_strconcat(known ?: call->route, " ", call->interaction ?: call->params[0], NULL);
}

static int64_t to_ms(double seconds)
{
    return seconds > 0 ? (int64_t)(MIN(seconds, MAX_HOLD_SECONDS) * 1000) + 1 : 0;
}

static int64_t header_ms(const PlatformResponse *response, const char *name)
{
    return to_ms(g_ascii_strtod(http_header(response->transfer, name) ?: "", NULL));
}

/* Returns false for a 429. */
static bool heed_limits(Session *session, const Call *call, const PlatformResponse *response,
                        const json_t *answer, GError **error)
{
    const HttpTransfer *transfer = response->transfer;
    g_autofree char *key =
        rate_key(session->bot, call, http_header(transfer, "x-ratelimit-bucket"));
    if (g_strcmp0(http_header(transfer, "x-ratelimit-remaining"), "0") == 0)
        pace_hold(session->bot->id.text, key, header_ms(response, "x-ratelimit-reset-after"));
    if (response->status != 429)
        return true;

    /* One without JSON is from Cloudflare, and shuts us out of every route. */
    bool is_global = !json_is_object(answer) || json_get_bool(answer, "global");
    int64_t wait_ms = to_ms(json_number_value(json_object_get(answer, "retry_after")))
                          ?: header_ms(response, "retry-after");
    return session_throttled(session, is_global ? global_rate.key : key, wait_ms ?: DEFAULT_HOLD_MS,
                             error);
}

/* Requests */

static char *format_url(const Bot *bot, const Call *call)
{
    g_auto(GStrv) pieces = g_strsplit(strchr(call->route, '/'), "{}", MAX_ROUTE_PARAMS + 1);
    GString *url = g_string_append(g_string_new(bot->api_base), pieces[0]);
    for (size_t i = 1; pieces[i]; i++) {
        g_string_append_uri_escaped(url, call->params[i - 1] ?: "", NULL, false);
        g_string_append(url, pieces[i]);
    }
    return g_string_free(url, false);
}

static GBytes *format_body(const Call *call, char **type_header)
{
    if (!call->body) {
        /* Discord refuses a POST that does not state its length. */
        *type_header = g_strdup("Content-Type:");
        return g_str_has_prefix(call->route, "POST") ? g_bytes_new(NULL, 0) : NULL;
    }
    g_autofree char *json = json_format(call->body);
    if (call->file) {
        json_auto_t *fields = json_pack("{s:s}", "payload_json", json);
        return multipart_new(fields, "files[0]", call->file, type_header);
    }
    *type_header = g_strdup("Content-Type: application/json");
    return g_bytes_new(json, strlen(json));
}

static bool send_call(Session *session, const Call *call, PlatformResponse *response,
                      GError **error)
{
    const char *token = bot_credential(session->bot, "bot_token");
    g_autofree char *method = g_strndup(call->route, strcspn(call->route, " "));
    g_autofree char *url = format_url(session->bot, call);
    g_autofree char *type = NULL;
    g_autoptr(GBytes) body = format_body(call, &type);
    g_autofree char *authorization =
        call->interaction ? NULL : g_strconcat("Authorization: Bot ", token, NULL);
    g_autofree char *key = rate_key(session->bot, call, NULL);

    const PlatformRequest request = {
        .method = method,
        .url = url,
        .headers = (const char *[]){ USER_AGENT, type, authorization, NULL },
        .body = body,
        .rates = { { .key = key }, call->interaction ? (Rate){ 0 } : global_rate },
        .creates = call->creates,
        .timeout_ms = call->timeout_ms,
    };
    return session_send(session, &request, response, error);
}

/* Errors */

static const char *advice_for(int code)
{
    switch (code) {
    case 50001:
    case 50013:
        return " Check the bot's permissions in that channel.";
    case 50007:
    case 50278:
        return " That person has blocked the bot, takes no DMs, or shares no server with it.";
    default:
        return "";
    }
}

static bool explain(const Session *session, const Call *call, int status, const json_t *answer,
                    GError **error)
{
    if (status == 401 && !call->interaction)
        return session_fail(session, error, PLATFORM_ERROR_UNAUTHORIZED,
                            "Discord does not accept the bot token. Reset it on the Bot page of "
                            "the application, and enter the new one.");

    /* An answer without a message is a proxy's, and says nothing about this request. */
    const char *message = json_get_text(answer, "message");
    if (!message)
        return session_fail(session, error,
                            status == 413 ? PLATFORM_ERROR_REFUSED : PLATFORM_ERROR_RETRY,
                            "Discord's address gave an unexpected answer, with status %d.", status);

    const json_t *faults = json_object_get(answer, "errors");
    g_autofree char *details = faults ? json_format(faults) : NULL;
    return session_fail(session, error, PLATFORM_ERROR_REFUSED, "Discord refused: %s (%d).%s %s",
                        message, call->code, advice_for(call->code), details ?: "");
}

json_t *discord_call(Session *session, Call *call, GError **error)
{
    call->code = 0;
    g_auto(PlatformResponse) response = { 0 };
    if (!send_call(session, call, &response, error))
        return NULL;

    json_auto_t *answer = platform_response_json(&response) ?: json_null();
    if (!heed_limits(session, call, &response, answer, error))
        return NULL;
    if (response.status / 100 == 2)
        return g_steal_pointer(&answer);

    call->code = (int)json_get_int(answer, "code");
    explain(session, call, response.status, answer, error);
    return NULL;
}

bool discord_do(Session *session, Call *call, GError **error)
{
    json_auto_t *answer = discord_call(session, call, error);
    return answer != NULL;
}

json_t *discord_application(Session *session, GError **error)
{
    return discord_call(session, &(Call){ .route = "GET /applications/@me" }, error);
}

bool discord_reads_content(const json_t *application)
{
    return json_get_int(application, "flags") & (FLAG_CONTENT_APPROVED | FLAG_CONTENT_SWITCHED_ON);
}
