#include "common/address.h"
#include "services/chat/git/address.h"
#include "services/sandbox/proxy/remote.h"

#include <arpa/inet.h>

static void test_cleans_addresses(void)
{
    static const char *const cases[][2] = {
        { " GitHub.com/Acme/shop.git/\n", "https://github.com/Acme/shop.git" },
        { "https://example.com:443", "https://example.com" },
        { "http://example.com:8080/a/_git/My%20App#readme",
          "http://example.com:8080/a/_git/My%20App" },
        { "https://example.com/a/../b", "https://example.com/b" },
        { "https://example.com/a/..%2fb", NULL },
        { "https://example.com/a/..;/b", NULL },
        { "https://example.com/a\\b", NULL },
        { "https://example.com/a?b", NULL },
        { "https://me:secret@example.com/a", NULL },
        { "git@example.com:a/b.git", NULL },
        { "ext::sh -c true", NULL },
        { "--upload-pack=true", NULL },
        { "/tmp/repository", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *clean = git_address_clean(cases[i][0], NULL);
        g_assert_cmpstr(clean, ==, cases[i][1]);
    }
}

static void test_covers_only_what_lies_within(void)
{
    g_assert_true(git_address_covers("https://h", "https://h/a/b.git"));
    g_assert_true(git_address_covers("https://h/a", "https://h/a/b"));
    g_assert_true(git_address_covers("https://h/a/b.git", "https://h/a/b"));
    g_assert_true(git_address_covers("https://h/a/b", "https://h/a/b.git"));
    g_assert_false(git_address_covers("https://h/a/b", "https://h/a/bc"));
    g_assert_false(git_address_covers("https://h/a/b", "https://h/a"));
    g_assert_false(git_address_covers("https://h", "http://h/a"));
    g_assert_false(git_address_covers("https://h", "https://h:8443/a"));
    g_assert_false(git_address_covers("https://h", "https://h.example/a"));
    g_assert_false(git_address_covers("https://h", "https://h.git"));
}

/* Nothing is connected to. */
static bool may_connect(const char *url, const char *authorization, const char *host, int port)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    inet_pton(AF_INET, host, &address.sin_addr);
    const SandboxRemote remote = { .url = url, .authorization = authorization };
    return !remote_refusal(&remote, (struct sockaddr *)&address);
}

static void test_sends_a_credential_only_over_tls(void)
{
    g_assert_true(address_permit("10.0.0.5:80", NULL));
    g_assert_true(may_connect("https://h/a", "Basic x", "93.184.216.34", 443));
    g_assert_true(may_connect("http://h/a", NULL, "93.184.216.34", 80));
    g_assert_false(may_connect("http://h/a", "Basic x", "93.184.216.34", 80));
    g_assert_true(may_connect("http://h/a", "Basic x", "10.0.0.5", 80));
    g_assert_false(may_connect("https://h/a", NULL, "10.0.0.5", 443));
}

static bool is_passed(const char *text, bool pushes)
{
    g_auto(Head) head = { 0 };
    g_auto(RemoteRequest) request = { 0 };
    g_assert_true(head_parse(text, strlen(text), &head, NULL));
    return remote_request_parse(&head, pushes, &request, NULL);
}

static void test_passes_one_service(void)
{
    static const char fetch[] =
        "GET http://remote.invalid/info/refs?service=git-upload-pack HTTP/1.1";
    static const char push[] = "POST http://remote.invalid/git-receive-pack HTTP/1.1";
    g_assert_true(is_passed(fetch, false) && is_passed(push, true));
    g_assert_false(is_passed(fetch, true) || is_passed(push, false));
    g_assert_false(is_passed("POST http://other.invalid/git-receive-pack HTTP/1.1", true));
    g_assert_false(is_passed("POST http://remote.invalid/git-receive-pack/../x HTTP/1.1", true));
    g_assert_false(is_passed("CONNECT remote.invalid:443 HTTP/1.1", true));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/git/cleans-addresses", test_cleans_addresses);
    g_test_add_func("/git/covers-only-what-lies-within", test_covers_only_what_lies_within);
    g_test_add_func("/git/sends-a-credential-only-over-tls", test_sends_a_credential_only_over_tls);
    g_test_add_func("/git/passes-one-service", test_passes_one_service);
    return g_test_run();
}
