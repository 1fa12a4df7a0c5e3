#include "services/sandbox/servers/lines.h"

#include "common/mcp/handshake.h"
#include "common/text.h"

enum { LOG_BYTES = 2000 };

struct Lines {
    LineHandler handle;
    void *data;
    GString *line; /* whose end has not arrived */
    GString *log;
    bool starts_midway; /* the log does, in a line */
};

Lines *lines_new(LineHandler handle, void *data)
{
    Lines *lines = g_new(Lines, 1);
    *lines = (Lines){ handle, data, g_string_new(NULL), g_string_new(NULL), false };
    return lines;
}

void lines_free(Lines *lines)
{
    g_string_free(lines->line, true);
    g_string_free(lines->log, true);
    g_free(lines);
}

void lines_add_log(Lines *lines, const char *bytes, size_t length)
{
    size_t n_kept = MIN(length, LOG_BYTES + 1);
    GString *log = g_string_append_len(lines->log, bytes + length - n_kept, (gssize)n_kept);
    if (log->len <= LOG_BYTES)
        return;
    size_t excess = log->len - LOG_BYTES;
    lines->starts_midway = log->str[excess - 1] != '\n';
    g_string_erase(log, 0, (gssize)excess);
}

/* A cut line is left out: it might start within a secret, which could then not be scrubbed. */
char *lines_log(const Lines *lines)
{
    g_autofree char *text = text_from_bytes(lines->log->str, lines->log->len);
    const char *start = lines->starts_midway ? strchr(text, '\n') : text;
    return text_is_blank(start) ? NULL : g_strstrip(g_strdup(start));
}

/* A message that is past the limits on JSON cannot be passed over: someone may be waiting for it.
 */
static bool end_line(Lines *lines, GError **error)
{
    g_autoptr(GString) line = lines->line;
    lines->line = g_string_new(NULL); /* so that a large one's room is given back */
    g_autoptr(GError) cause = NULL;
    json_auto_t *message = json_parse(line->str, line->len, &cause);
    if (error_is(cause, APP_ERROR_INVALID) && *line->str == '{')
        return fail(error, APP_ERROR_UPSTREAM,
                    "The server was stopped, because of a message that it sent. %s",
                    cause->message);
    if (mcp_kind(message) == MCP_INVALID)
        lines_add_log(lines, line->str, line->len);
    else
        lines->handle(message, lines->data);
    return true;
}

bool lines_feed(Lines *lines, const char *bytes, size_t length, GError **error)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;
        g_string_append_len(lines->line, bytes, next - bytes);
        if (lines->line->len > MCP_MAX_MESSAGE_BYTES)
            return fail(error, APP_ERROR_UPSTREAM,
                        "The server was stopped, because it sent a message of over %d MiB.",
                        MCP_MAX_MESSAGE_BYTES >> 20);
        if (newline && !end_line(lines, error))
            return false;
        bytes = next;
    }
    return true;
}
