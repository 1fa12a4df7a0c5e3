#include "services/connectors/platforms/telegram/api.h"

#include "common/settings.h"
#include "services/connectors/multipart.h"

/* A file may move as slowly as this. */
enum { BYTES_PER_MS = 100 };

enum { MAX_DOWNLOAD_MIB = 20, MAX_DOWNLOAD_BYTES = MAX_DOWNLOAD_MIB * MIB };

/* Telegram ends a poll's list of updates at 4 MiB. */
enum { MAX_ANSWER_BYTES = 5 * MIB };

/* Telegram tells these apart by their words alone. */
static const struct {
    const char *words;
    PlatformError code;
} bad_requests[] = {
    { "can't parse entities", PLATFORM_ERROR_MARKUP },
    { "ENTITIES_TOO_LONG", PLATFORM_ERROR_MARKUP },
    { "message to edit not found", PLATFORM_ERROR_GONE },
    { "message can't be edited", PLATFORM_ERROR_GONE },
};

static const char *description_of(const json_t *answer)
{
    return json_get_text(answer, "description") ?: "no reason given";
}

static PlatformError classify(const json_t *answer)
{
    for (size_t i = 0; i < G_N_ELEMENTS(bad_requests); i++)
        if (strstr(description_of(answer), bad_requests[i].words))
            return bad_requests[i].code;
    return PLATFORM_ERROR_REFUSED;
}

static bool explain(Session *session, const TelegramCall *call, int status, const json_t *answer,
                    GError **error)
{
    const json_t *hints = json_object_get(answer, "parameters");
    if (call->new_chat_id)
        *call->new_chat_id = json_get_int(hints, "migrate_to_chat_id");

    if (status == 429)
        return session_throttled(session, call->rates[0].key ?: call->method,
                                 CLAMP(json_get_int(hints, "retry_after"), 1, G_MAXINT) * 1000,
                                 error);
    if (!json_is_false(json_object_get(answer, "ok")))
        return session_fail(
            session, error,
            call->creates && status == 200 ? PLATFORM_ERROR_DOUBTFUL : PLATFORM_ERROR_RETRY,
            "The answer to %s was not Telegram's. (HTTP status %d)", call->method, status);
    /* A token of the wrong form makes an address that is not found. */
    if (status == 401 || status == 404)
        return session_fail(session, error, PLATFORM_ERROR_UNAUTHORIZED,
                            "Telegram does not accept the bot token. Send /token to BotFather, and "
                            "copy all of it, which looks like 123456:ABC-def.");
    if (status == 409)
        return session_fail(
            session, error, PLATFORM_ERROR_RETRY,
            "Another program or connector is taking this bot's messages. Stop it, or "
            "make a second bot. (%s)",
            description_of(answer));
    return session_fail(session, error, classify(answer), "Telegram refused %s. (%s)", call->method,
                        description_of(answer));
}

/* Sets header to the Content-Type line. */
static GBytes *encode(const TelegramCall *call, char **header)
{
    if (!call->document) {
        *header = g_strdup("Content-Type: application/json");
        return json_format_bytes(call->params) ?: g_bytes_new_static("{}", 2);
    }
    json_auto_t *fields = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (call->params, name, value) {
        g_autofree char *text = json_format(value);
        json_object_set_new(fields, name, json_string(json_string_value(value) ?: text));
    }
    return multipart_new(fields, "document", call->document, header);
}

json_t *telegram_call(Session *session, const TelegramCall *call, GError **error)
{
    const Bot *bot = session->bot;
    g_autofree char *url = g_strdup_printf("%s/bot%s/%s", bot->api_base,
                                           bot_credential(bot, "bot_token"), call->method);
    g_autofree char *header = NULL;
    g_autoptr(GBytes) body = encode(call, &header);
    PlatformRequest request = {
        .method = "POST",
        .url = url,
        .headers = (const char *const[]){ header, NULL },
        .body = body,
        .creates = call->creates,
        .max_bytes = MAX_ANSWER_BYTES,
        .timeout_ms =
            settings.platform_ms + call->extra_ms + (int64_t)g_bytes_get_size(body) / BYTES_PER_MS,
    };
    memcpy(request.rates, call->rates, sizeof request.rates);

    g_auto(PlatformResponse) response = { 0 };
    if (!session_send(session, &request, &response, error))
        return NULL;

    g_autoptr(GError) cause = NULL;
    json_auto_t *answer =
        json_parse_within(response.body->str, response.body->len, TELEGRAM_MAX_DEPTH, &cause);
    if (error_is(cause, APP_ERROR_INVALID)) {
        session_fail(session, error, call->creates ? PLATFORM_ERROR_DOUBTFUL : PLATFORM_ERROR_RETRY,
                     "The answer to %s cannot be read. (%s)", call->method, cause->message);
        return NULL;
    }
    if (json_get_bool(answer, "ok"))
        return json_incref(json_object_get(answer, "result")) ?: json_null();
    /* The message already is what the edit would make it. */
    if (strstr(description_of(answer), "message is not modified"))
        return json_true();
    explain(session, call, response.status, answer, error);
    return NULL;
}

bool telegram_do(Session *session, const TelegramCall *call, GError **error)
{
    json_auto_t *result = telegram_call(session, call, error);
    return result != NULL;
}

static GBytes *fetch(Session *session, const json_t *located, int64_t extra_ms, GError **error)
{
    const Bot *bot = session->bot;
    g_autofree char *path =
        g_uri_escape_string(json_get_text(located, "file_path") ?: "", "/", false);
    g_autofree char *url =
        g_strdup_printf("%s/file/bot%s/%s", bot->api_base, bot_credential(bot, "bot_token"), path);
    const PlatformRequest request = {
        .method = "GET",
        .url = url,
        .max_bytes = MAX_DOWNLOAD_BYTES,
        .timeout_ms = settings.platform_ms + extra_ms,
    };
    g_auto(PlatformResponse) response = { 0 };
    if (!session_send(session, &request, &response, error))
        return NULL;
    if (response.status == 200)
        return g_string_free_to_bytes(g_steal_pointer(&response.body));

    /* The next try asks for a new address. */
    session_fail(session, error, PLATFORM_ERROR_RETRY,
                 "Telegram did not hand it over. (HTTP status %d)", response.status);
    return NULL;
}

GBytes *telegram_download(Session *session, const json_t *file, GError **error)
{
    const char *id = json_get_text(file, "id");
    const int64_t size = json_get_int(file, "size") ?: MAX_DOWNLOAD_BYTES;
    if (!id)
        return fail_null(error, APP_ERROR_INVALID,
                         "I can read only text, images, PDFs and text files.");
    if (size > MAX_DOWNLOAD_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "Telegram gives bots no file over %d MB.",
                         MAX_DOWNLOAD_MIB);

    /* Telegram's API server fetches the file for itself before it answers getFile. */
    json_auto_t *params = json_pack("{s:s}", "file_id", id);
    const TelegramCall locate = { "getFile", params, .extra_ms = MAX(size, 0) / BYTES_PER_MS };
    json_auto_t *located = telegram_call(session, &locate, error);
    return located ? fetch(session, located, locate.extra_ms, error) : NULL;
}
