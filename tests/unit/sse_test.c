#include "common/sse.h"

typedef struct {
    const char *name;
    const char *stream;
    const char *events; /* each as <name|id|data> */
} Case;

static const Case cases[] = {
    { "/sse/reads-fields", "event: a\nid: 1\ndata: x\n\ndata:y\n\n", "<a|1|x><|1|y>" },
    { "/sse/joins-data-lines", "data: a\ndata\ndata:  b\n\n", "<||a\n\n b>" },
    { "/sse/takes-any-line-end", "data: a\r\ndata: b\r\n\r\ndata: c\r\rdata: d\n\r",
      "<||a\nb><||c><||d>" },
    { "/sse/skips-comments-and-unknown-fields", ": hi\n\nretry: 5\ndatum: 1\ndata: a:b\n\n",
      "<||a:b>" },
    { "/sse/forgets-a-name-without-data", "event: a\n\ndata: b\n\n", "<||b>" },
    { "/sse/delivers-empty-data", "data:\n\n", "<||>" },
    { "/sse/skips-a-byte-order-mark", "\uFEFFdata: a\n\n\uFEFFdata: b\n\n", "<||a>" },
    { "/sse/delivers-an-unended-event", "data: a\n\ndata: b", "<||a><||b>" },
    { "/sse/delivers-an-event-without-its-blank-line", "data: a\r", "<||a>" },
};

static bool record(const SseEvent *event, void *log)
{
    g_assert_cmpuint(strlen(event->data), ==, event->length);
    g_string_append_printf(log, "<%s|%s|%s>", event->name, event->id, event->data);
    return !g_str_equal(event->data, "stop");
}

static void test_case(const void *data)
{
    const Case *test = data;
    const size_t length = strlen(test->stream);
    for (size_t first = 0; first <= length; first++) {
        for (size_t second = first; second <= length; second++) {
            g_autoptr(GString) log = g_string_new(NULL);
            g_autoptr(SseParser) parser = sse_new(record, log);
            g_assert_true(sse_feed(parser, test->stream, first));
            g_assert_true(sse_feed(parser, test->stream + first, second - first));
            g_assert_true(sse_feed(parser, test->stream + second, length - second));
            g_assert_true(sse_finish(parser));
            g_assert_cmpstr(log->str, ==, test->events);
        }
    }
}

static void test_handler_stops_reading(void)
{
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(SseParser) parser = sse_new(record, log);
    const char *stream = "data: stop\n\ndata: more\n\n";
    g_assert_false(sse_feed(parser, stream, strlen(stream)));
    g_assert_cmpstr(log->str, ==, "<||stop>");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    g_test_add_func("/sse/handler-stops-reading", test_handler_stops_reading);
    return g_test_run();
}
