/* files.c - Files, in and out. */
#include "common/settings.h"
#include "services/connectors/platforms/slack/api.h"
#include "services/connectors/platforms/slack/slack.h"

#define FILES_RATE_KEY "files"

/* A file gets the usual time, and more for its size, as on a line of 1 Mbit/s. */
enum { BYTES_PER_MS = 125 };

static int64_t time_for(int64_t n_bytes)
{
    return settings.platform_ms + n_bytes / BYTES_PER_MS;
}

/* Slack answers a token that may not read the file with its sign-in page, or a redirect to it. */
static bool is_sign_in(const PlatformResponse *response, int64_t size)
{
    if (response->status != 200)
        return response->status == 302;
    const char *type = http_header(response->transfer, "content-type") ?: "";
    return g_str_has_prefix(type, "text/html") && (int64_t)response->body->len != size;
}

static GBytes *fetch(Session *session, const json_t *file, GError **error)
{
    const int64_t size = MAX(json_get_int(file, "size"), 0);
    if (size > MAX_UPLOAD_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "A file may hold at most %d MiB.",
                         MAX_UPLOAD_BYTES / MIB);
    if (json_get_bool(file, "is_external") || !json_get_text(file, "url_private_download"))
        return fail_null(error, APP_ERROR_INVALID,
                         "Slack holds only a link to it. Upload the file itself.");

    g_autofree char *authorization = slack_authorization(session->bot, "bot_token");
    const PlatformRequest request = {
        .method = "GET",
        .url = json_get_text(file, "url_private_download"),
        .headers = (const char *const[]){ authorization, NULL },
        .rates = { { .key = FILES_RATE_KEY } },
        .max_bytes = MAX_UPLOAD_BYTES,
        .timeout_ms = time_for(size),
    };
    g_auto(PlatformResponse) response = { 0 };
    bool was_sent = slack_send(session, &request, &response, error);
    if (is_sign_in(&response, size)) {
        g_clear_error(error);
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Slack would not hand it over. The Slack app needs the scope files:read.");
    }
    return was_sent ? g_string_free_to_bytes(g_steal_pointer(&response.body)) : NULL;
}

/* In a channel that is shared with another organisation, an event gives only the file's id. */
GBytes *slack_download(Session *session, const json_t *file, GError **error)
{
    if (json_object_get(file, "size") || json_object_get(file, "url_private_download"))
        return fetch(session, file, error);
    json_auto_t *answer = slack_call(session, SLACK_FILE_INFO,
                                     json_pack("{s:s*}", "file", json_get_text(file, "id")), error);
    return answer ? fetch(session, json_object_get(answer, "file"), error) : NULL;
}

static bool send_content(Session *session, const char *url, GBytes *content, GError **error)
{
    const PlatformRequest request = {
        .method = "POST",
        .url = url,
        .headers = (const char *const[]){ "Content-Type: application/octet-stream", NULL },
        .body = content,
        .rates = { { .key = FILES_RATE_KEY } },
        .timeout_ms = time_for((int64_t)g_bytes_get_size(content)),
    };
    g_auto(PlatformResponse) response = { 0 };
    return slack_send(session, &request, &response, error);
}

/* Nobody sees the file until the last step, and Slack discards one that is left without it. */
bool slack_upload(Session *session, json_t *address, const Upload *upload, GError **error)
{
    if (!slack_settle_address(session, address, error))
        return false;
    json_auto_t *slot = slack_call(session, SLACK_BEGIN_UPLOAD,
                                   json_pack("{s:s, s:I}", "filename", upload->name, "length",
                                             (json_int_t)g_bytes_get_size(upload->bytes)),
                                   error);
    if (!slot || !send_content(session, json_get_text(slot, "upload_url"), upload->bytes, error))
        return false;

    json_t *share =
        json_pack("{s:[{s:s?, s:s}], s:s, s:s*}", "files", "id", json_get_text(slot, "file_id"),
                  "title", upload->name, "channel_id", json_get_text(address, "channel"),
                  "thread_ts", json_get_text(address, "thread_ts"));
    return slack_do(session, SLACK_COMPLETE_UPLOAD, share, error);
}
