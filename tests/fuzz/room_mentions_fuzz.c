/* The first two lines are names. Namesakes are mentioned together, and a quotation mentions nobody.
 */
#include "common/room/mentions.h"
#include "common/text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = text_from_bytes((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(input, "\n", 3);
    if (g_strv_length(parts) < 3)
        return 0;
    const char *names[] = { parts[0], parts[1], parts[0] };
    bool found[3];
    mentions_find(parts[2], names, 3, found);
    g_assert_true(found[0] == found[2]);

    g_autoptr(GString) quoted = g_string_new(parts[2]);
    g_string_replace(g_string_prepend_c(quoted, '\n'), "\n", "\n> ", 0);
    mentions_find(quoted->str, names, 3, found);
    g_assert_false(found[0] || found[1]);
    return 0;
}
