/* Any bytes, served as a page, become valid text. */
#include "common/web/content.h"
#include "common/web/html.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autoptr(GString) body = g_string_new_len((const char *)bytes, (gssize)length);
    g_autoptr(GUri) base = g_uri_parse("https://example.com/a/b", G_URI_FLAGS_ENCODED, NULL);
    g_autofree char *html = content_decode(body, "text/html");
    g_autofree char *text = html_to_text(html, base);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    return 0;
}
