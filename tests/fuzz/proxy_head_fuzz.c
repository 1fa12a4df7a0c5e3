/* Whatever is accepted names a host that is safe to quote, and a port. */
#include "services/sandbox/proxy/head.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Head) head = { 0 };
    g_autoptr(GError) error = NULL;
    if (!head_parse((const char *)data, size, &head, &error)) {
        g_assert_nonnull(error);
        return 0;
    }
    g_assert_true(*head.host && head.port > 0 && head.port <= UINT16_MAX);
    for (const char *at = head.host; *at; at++)
        g_assert_true(g_ascii_isgraph(*at));
    g_assert_true(!head.forward ||
                  g_str_has_suffix(head.forward->str, "\r\nConnection: close" HEAD_END));
    return 0;
}
