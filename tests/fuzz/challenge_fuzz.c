/* Any WWW-Authenticate header gives text or nothing, and adding its scopes twice adds nothing. */
#include "services/chat/mcp/oauth_challenge.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *header = g_strndup((const char *)bytes, length);
    g_autofree char *scope = challenge_parameter(header, "scope");
    g_assert_true(!scope || g_utf8_validate(scope, -1, NULL));

    g_autoptr(GString) list = g_string_new(NULL);
    scopes_add(list, scope);
    g_autoptr(GString) again = g_string_new(NULL);
    scopes_add(again, list->str);
    scopes_add(again, list->str);
    g_assert_cmpstr(again->str, ==, list->str);
    return 0;
}
