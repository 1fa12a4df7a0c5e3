/* Whatever JSON a server sends, what is laid out for the terminal holds no control sequence. */
#include "cli/render.h"

static void check(char *owned)
{
    g_assert(g_utf8_validate(owned, -1, NULL));
    for (const char *at = owned; *at; at = g_utf8_next_char(at))
        g_assert(*at == '\n' || *at == '\t' || !g_unichar_iscntrl(g_utf8_get_char(at)));
    g_free(owned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *value = json_parse((const char *)data, size, NULL);
    if (value) {
        check(render_table(value, NULL, size % 100));
        check(render_record(value, size % 100));
        check(render_json(value, true));
    }
    return 0;
}
