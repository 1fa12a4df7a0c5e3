/* Whatever a server writes, and however it is cut, its messages are the same and safe to read. */
#include "services/chat/mcp/mirror.h"
#include "services/chat/mcp/result.h"
#include "services/sandbox/servers/lines.h"

static void read_message(json_t *message, void *log)
{
    const json_t *result = json_object_get(message, "result");
    g_autoptr(GPtrArray) files = result_read(result, log);

    const json_t *schema = json_object_get(result, "inputSchema");
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_string_append_printf(log, "%u %d\n", files->len, mirror_is_valid(schema));
    mirror_add_headers(headers, schema, json_object_get(result, "arguments"));
    for (size_t i = 0; i < headers->len; i++)
        g_assert_null(strpbrk(headers->pdata[i], "\r\n"));
}

static GString *read_output(const char *bytes, size_t size, size_t step)
{
    GString *log = g_string_new(NULL);
    Lines *lines = lines_new(read_message, log);
    for (size_t at = 0; at < size; at += step)
        lines_feed(lines, bytes + at, MIN(step, size - at), NULL);
    g_autofree char *rest = lines_log(lines);
    lines_free(lines);
    return g_string_append(log, rest ? rest : "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) whole = read_output((const char *)data, size, size);
    g_autoptr(GString) cut = read_output((const char *)data, size, size % 5 + 1);
    g_assert_true(g_string_equal(whole, cut));
    g_assert_true(g_utf8_validate_len(whole->str, whole->len, NULL));
    return 0;
}
