#include "services/chat/mcp/oauth_challenge.h"
#include "services/chat/mcp/oauth_discovery.h"

static void test_parameters(void)
{
    static const char *const cases[][2] = {
        { "Bearer scope=\"a b\"", "a b" },
        { "bearer realm=x,SCOPE = a, error=y", "a" },
        { "Bearer error_description=\"no scope=\\\"x\\\", sorry\", scope=\"a\"", "a" },
        { "Basic scope=\"x\", Bearer scope=\"a\"", "a" },
        { "Negotiate abc==, Bearer scope=\"a", "a" },
        { "Bearer realm=\"x\", DPoP scope=\"x\"", NULL },
        { "Bearer other_scope=\"x\"", NULL },
        { "", NULL },
        { NULL, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *scope = challenge_parameter(cases[i][0], "scope");
        g_assert_cmpstr(scope, ==, cases[i][1]);
    }
}

static void test_scopes(void)
{
    g_autoptr(GString) list = g_string_new("files:read");
    scopes_add(list, " read  files:read read files ");
    g_assert_cmpstr(list->str, ==, "files:read read files");
}

static void test_filter(void)
{
    OAuthParty party = { .url = "https://tools.example/mcp" };
    g_assert_false(authority_is_filtered(&party, "https://TOOLS.example:8443/token"));
    g_assert_true(authority_is_filtered(&party, "https://login.example/token"));
    g_assert_true(authority_is_filtered(&party, "https://tools.example@login.example/"));
    party.public_only = true;
    g_assert_true(authority_is_filtered(&party, "https://tools.example/token"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mcp-oauth/reads-only-the-bearer-challenge", test_parameters);
    g_test_add_func("/mcp-oauth/keeps-each-scope-once", test_scopes);
    g_test_add_func("/mcp-oauth/filters-all-but-an-admins-own-host", test_filter);
    return g_test_run();
}
