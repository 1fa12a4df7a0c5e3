#include "services/chat/live/frames.h"

#include "common/api/request.h"

void frames_begin(Stream *stream)
{
    g_autoptr(GString) head = g_string_new(NULL);
    response_begin(head, 200, MEDIA_EVENTS);
    g_string_append(head, "X-Accel-Buffering: no\r\n\r\n");
    stream_write(stream, head);
}

void frames_event(Stream *stream, const char *id, const char *name, const json_t *data)
{
    g_autoptr(GString) frame = g_string_sized_new(512);
    if (id)
        g_string_append_printf(frame, "id: %s\n", id);
    if (name)
        g_string_append_printf(frame, "event: %s\n", name);
    g_string_append(frame, "data: ");
    json_append(frame, data);
    g_string_append(frame, "\n\n");
    stream_write(stream, frame);
}

void frames_line(Stream *stream, const char *line)
{
    g_autoptr(GString) frame = g_string_new(line);
    stream_write(stream, g_string_append(frame, "\n\n"));
}

void frames_keep_alive(Stream *stream)
{
    frames_line(stream, ": keep-alive");
}
