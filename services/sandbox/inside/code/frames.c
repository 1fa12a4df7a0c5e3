#include "services/sandbox/inside/code/frames.h"

#define LENGTH_HEADER "Content-Length:"
#define HEAD_END "\r\n\r\n"

enum { MAX_DEPTH = 500 }; /* symbols nest as deeply as the code does */

void frame_append(GString *out, const json_t *message)
{
    g_autofree char *body = json_format(message);
    g_string_append_printf(out, LENGTH_HEADER " %zu" HEAD_END "%s", strlen(body), body);
}

static bool read_length(const char *bytes, size_t length, guint64 *body_length)
{
    g_autofree char *head = g_strndup(bytes, length);
    g_auto(GStrv) lines = g_strsplit(head, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (g_ascii_strncasecmp(*line, LENGTH_HEADER, strlen(LENGTH_HEADER)) == 0)
            return g_ascii_string_to_unsigned(g_strstrip(*line + strlen(LENGTH_HEADER)), 10, 0,
                                              FRAME_MAX_BYTES, body_length, NULL);
    return false;
}

static gssize refuse(GError **error, const char *what)
{
    fail(error, APP_ERROR_UPSTREAM, "The language server sent %s.", what);
    return -1;
}

gssize frame_read(const char *bytes, size_t length, json_t **message, GError **error)
{
    const char *end = memmem(bytes, MIN(length, FRAME_MAX_HEAD_BYTES), HEAD_END, strlen(HEAD_END));
    if (!end)
        return length < FRAME_MAX_HEAD_BYTES ? 0 : refuse(error, "text that is not a message");

    size_t head_length = (size_t)(end - bytes) + strlen(HEAD_END);
    guint64 body_length = 0;
    if (!read_length(bytes, head_length, &body_length))
        return refuse(error, "a message of no stated length, or of over 64 MiB");
    if (length - head_length < body_length)
        return 0;

    json_auto_t *body = json_parse_within(bytes + head_length, body_length, MAX_DEPTH, NULL);
    if (!json_is_object(body))
        return refuse(error, "a message that is not a JSON object");
    *message = g_steal_pointer(&body);
    return (gssize)(head_length + body_length);
}
