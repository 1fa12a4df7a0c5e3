/* Addresses, files and names, as people really give them. */
#include "cli/credentials.h"
#include "cli/input.h"
#include "cli/lookup.h"
#include "cli/status.h"

static void test_addresses(void)
{
    static const char *const cases[][2] = {
        { " HTTPS://Covey.Example.com:443/chats/1?x#y\r\n", "https://covey.example.com" },
        { "covey.example.com", "https://covey.example.com" },
        { "localhost:8470", "http://localhost:8470" },
        { "127.0.0.1:9/", "http://127.0.0.1:9" },
        { "127.example.com", "https://127.example.com" },
        { "[::1]:9", "http://[::1]:9" },
        { "http://example.com:443", "http://example.com:443" },
        { "ftp://example.com", NULL },
        { "http://", NULL },
        { "two words", NULL },
        { "", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *origin = credentials_origin(cases[i][0], NULL);
        g_assert_cmpstr(origin, ==, cases[i][1]);
    }
}

static void test_text(void)
{
    static const char *const cases[][2] = {
        { "\uFEFFa\r\n\r\n b \r\n\r\n", "a\n\n b " },
        { "a\rb\r", "a\nb" },
        { "\uFEFF", "" },
        { "", "" },
        { "caf\xE9", NULL },
        { "\xFF\xFEx", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = input_decode(cases[i][0], strlen(cases[i][0]), "file", NULL);
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

static void assert_picks(const json_t *agents, const char *name, const char *id, Status status)
{
    g_autoptr(GError) error = NULL;
    g_assert_cmpstr(json_get_text(lookup_pick(agents, "agents", name, &error), "id"), ==, id);
    g_assert_cmpint(status_of(error), ==, status);
}

static void test_agents(void)
{
    json_auto_t *agents = json_pack("[{ss ss}, {ss ss}, {ss ss}]", "id", "1", "name", "Émile", "id",
                                    "2", "name", "Wren", "id", "3", "name", "WREN");
    assert_picks(agents, "3", "3", STATUS_OK);
    assert_picks(agents, "Wren", NULL, STATUS_USAGE);
    assert_picks(agents, "éMILE ", "1", STATUS_OK);
    assert_picks(agents, "wren", NULL, STATUS_USAGE);
    assert_picks(agents, NULL, NULL, STATUS_USAGE);
    assert_picks(agents, "Robin", NULL, STATUS_NO_WORKSPACE);

    json_auto_t *only = json_pack("[O]", json_array_get(agents, 0));
    assert_picks(only, NULL, "1", STATUS_OK);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cli/input/an-address-becomes-its-origin", test_addresses);
    g_test_add_func("/cli/input/text-is-the-same-however-saved", test_text);
    g_test_add_func("/cli/input/an-agent-is-never-guessed", test_agents);
    return g_test_run();
}
