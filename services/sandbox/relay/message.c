#include "services/sandbox/relay/message.h"

#include "common/error.h"
#include "common/sandbox/relay.h"
#include "services/sandbox/proxy/head.h"

#define LINE_END "\r\n"

enum { MAX_HEAD_BYTES = 32 * 1024, MAX_CHUNK_HEAD_BYTES = 256 };

void message_clear(Message *message)
{
    json_decref(message->head);
    if (message->body)
        g_string_free(message->body, true);
}

const char *message_header(const Message *message, const char *name)
{
    return json_get_text(json_object_get(message->head, "headers"), name);
}

static bool is_printable(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

/* Only plain ones are kept, so any of them is safe to send on. */
static json_t *parse_headers(char **lines)
{
    json_t *headers = json_object();
    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon || !is_printable(*line))
            continue;
        g_autofree char *name = g_ascii_strdown(*line, colon - *line);
        json_object_set_new(headers, name, json_string(g_strstrip(colon + 1)));
    }
    return headers;
}

static json_t *parse_head(const char *bytes, size_t length, GError **error)
{
    g_autofree char *text = g_strndup(bytes, length);
    g_auto(GStrv) lines = g_strsplit(text, LINE_END, -1);
    const char *first = lines[0] ?: "";
    g_auto(GStrv) words = g_strsplit(first, " ", 4);
    if (strlen(text) != length || g_strv_length(words) != 3 || !is_printable(first) ||
        !g_str_equal(words[2], "HTTP/1.1"))
        return fail_null(error, APP_ERROR_MALFORMED, "The request is not HTTP/1.1.");
    return json_pack("{s:s, s:s, s:o}", "method", words[0], "target", words[1], "headers",
                     parse_headers(lines + 1));
}

static bool expect_bytes(Message *message, const char *digits, unsigned base, GError **error)
{
    guint64 length = 0;
    if (!g_ascii_string_to_unsigned(digits, base, 0, G_MAXINT64, &length, NULL))
        return fail(error, APP_ERROR_MALFORMED, "The body's length is not a number.");
    if (message->body->len + length > RELAY_MAX_BODY_BYTES)
        return fail(error, APP_ERROR_TOO_LARGE, "A request to a model may be at most %d MiB.",
                    RELAY_MAX_BODY_MIB);
    message->left = length;
    return true;
}

static bool take_head(Message *message, GString *unread, GError **error)
{
    const char *end =
        memmem(unread->str, MIN(unread->len, MAX_HEAD_BYTES), HEAD_END, strlen(HEAD_END));
    if (!end)
        return unread->len < MAX_HEAD_BYTES ||
               fail(error, APP_ERROR_TOO_LARGE, "A request's head may be at most 32 KiB.");
    message->head = parse_head(unread->str, (size_t)(end - unread->str), error);
    if (!message->head)
        return false;
    g_string_erase(unread, 0, end + strlen(HEAD_END) - unread->str);

    message->body = g_string_new(NULL);
    message->in_chunks = message_header(message, "transfer-encoding") != NULL;
    return message->in_chunks ||
           expect_bytes(message, message_header(message, "content-length") ?: "0", 10, error);
}

/* The line gives the next chunk's size, or is the empty one that ends the last. */
static bool read_chunk_line(Message *message, const char *line, size_t length, GError **error)
{
    if (length == 0)
        return true;
    g_autofree char *digits = g_strndup(line, length);
    if (!expect_bytes(message, g_strdelimit(digits, ";", '\0'), 16, error))
        return false;
    message->in_chunks = message->left > 0;
    return true;
}

static bool take_body(Message *message, GString *unread, GError **error)
{
    size_t at = 0;
    for (;;) {
        size_t length = MIN(message->left, unread->len - at);
        g_string_append_len(message->body, unread->str + at, (gssize)length);
        message->left -= length;
        at += length;
        if (message->left > 0 || !message->in_chunks)
            break;

        const char *line = unread->str + at;
        size_t room = MIN(unread->len - at, MAX_CHUNK_HEAD_BYTES);
        const char *end = memmem(line, room, LINE_END, strlen(LINE_END));
        if (!end && room == MAX_CHUNK_HEAD_BYTES)
            return fail(error, APP_ERROR_MALFORMED, "A chunk of the body has no size.");
        if (!end)
            break;
        if (!read_chunk_line(message, line, (size_t)(end - line), error))
            return false;
        at += (size_t)(end - line) + strlen(LINE_END);
    }
    g_string_erase(unread, 0, (gssize)at);
    message->is_whole = message->left == 0 && !message->in_chunks;
    return true;
}

bool message_feed(Message *message, GString *unread, GError **error)
{
    if (!message->head && !take_head(message, unread, error))
        return false;
    return !message->head || take_body(message, unread, error);
}
