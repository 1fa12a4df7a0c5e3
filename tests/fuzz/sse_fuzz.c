/* However a stream is cut, it gives the same events. */
#include "common/sse.h"

#include <stdint.h>

static bool record(const SseEvent *event, void *log)
{
    g_assert_cmpint(event->data[event->length], ==, '\0');
    g_string_append_printf(log, "%s\n%s\n%zu\n", event->name, event->id, event->length);
    g_string_append_len(log, event->data, (gssize)event->length);
    return true;
}

static GString *parse(const char *bytes, size_t size, size_t step)
{
    GString *log = g_string_new(NULL);
    g_autoptr(SseParser) parser = sse_new(record, log);
    for (size_t at = 0; at < size; at += step)
        sse_feed(parser, bytes + at, MIN(step, size - at));
    sse_finish(parser);
    return log;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) whole = parse((const char *)data, size, size);
    g_autoptr(GString) cut = parse((const char *)data, size, size % 5 + 1);
    g_assert_true(g_string_equal(whole, cut));
    return 0;
}
