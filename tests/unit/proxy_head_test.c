#include "services/sandbox/proxy/head.h"

static void check(const char *text, const char *host, int port, const char *forward)
{
    g_auto(Head) head = { 0 };
    g_assert_true(head_parse(text, strlen(text), &head, NULL));
    g_assert_cmpstr(head.host, ==, host);
    g_assert_cmpint(head.port, ==, port);
    g_assert_cmpstr(head.forward ? head.forward->str : NULL, ==, forward);
}

static void test_a_tunnel_names_its_host_and_port(void)
{
    check("CONNECT example.com:443 HTTP/1.1\r\nHost: other", "example.com", 443, NULL);
    check("CONNECT [2001:db8::1]:22 HTTP/1.0", "2001:db8::1", 22, NULL);
}

static void test_a_plain_request_loses_what_was_meant_for_the_proxy(void)
{
    check("POST http://example.com:81/a?b=%20 HTTP/1.1\r\nproxy-authorization: x\r\n"
          "Connection: keep-alive\r\nAccept: */*",
          "example.com", 81, "POST /a?b=%20 HTTP/1.1\r\nAccept: */*\r\nConnection: close\r\n\r\n");
    check("GET HTTP://example.com?a HTTP/1.1", "example.com", 80,
          "GET /?a HTTP/1.1\r\nConnection: close\r\n\r\n");
}

static void test_the_rest_is_refused(void)
{
    const char *const texts[] = {
        "",
        "GET / HTTP/1.1",
        "GET ftp://example.com/ HTTP/1.1",
        "GET http:/// HTTP/1.1",
        "GET http://a@example.com/ HTTP/1.1",
        "GET http://a%0d%0ab/ HTTP/1.1",
        "CONNECT example.com HTTP/1.1",
        "CONNECT example.com:0 HTTP/1.1",
        "CONNECT example.com:65536 HTTP/1.1",
        "CONNECT example.com:443",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(Head) head = { 0 };
        if (head_parse(texts[i], strlen(texts[i]), &head, NULL))
            g_test_fail_printf("%s was accepted", texts[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/proxy/a-tunnel-names-its-host-and-port",
                    test_a_tunnel_names_its_host_and_port);
    g_test_add_func("/proxy/a-plain-request-loses-what-was-meant-for-the-proxy",
                    test_a_plain_request_loses_what_was_meant_for_the_proxy);
    g_test_add_func("/proxy/the-rest-is-refused", test_the_rest_is_refused);
    return g_test_run();
}
