#include "common/error.h"
#include "common/http.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

static GAsyncQueue *lookup_may_end;

/* Stands in for the C library's, so no name is really looked up. */
int getaddrinfo(const char *name G_GNUC_UNUSED, const char *service G_GNUC_UNUSED,
                const struct addrinfo *req G_GNUC_UNUSED, struct addrinfo **pai G_GNUC_UNUSED)
{
    g_async_queue_pop(lookup_may_end);
    return EAI_NONAME;
}

static void test_timeout_during_lookup(void)
{
    lookup_may_end = g_async_queue_new();
    const HttpRequest request = { "GET", "http://slow.invalid/", .direct = true, .total_ms = 20 };
    g_autoptr(HttpTransfer) transfer = http_start(&request, NULL);
    g_assert_true(http_await(transfer, 20000));
    g_async_queue_push(lookup_may_end, "now");
}

static bool fetch_with_headers(int n_headers, GError **error)
{
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_cmpint(bind(listener, (struct sockaddr *)&address, size), ==, 0);
    g_assert_cmpint(listen(listener, 1), ==, 0);
    g_assert_cmpint(getsockname(listener, (struct sockaddr *)&address, &size), ==, 0);

    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/", ntohs(address.sin_port));
    g_autoptr(HttpTransfer) transfer =
        http_start(&(HttpRequest){ "GET", url, .direct = true }, NULL);
    g_autoptr(GString) answer = g_string_new("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n");
    for (int i = 0; i < n_headers; i++)
        g_string_append(answer, "a: b\r\n");
    g_string_append(answer, "\r\nok");

    const int client = accept(listener, NULL, NULL);
    g_assert_cmpint(write(client, answer->str, answer->len), ==, (gssize)answer->len);
    const bool was_read = http_read_all(transfer, answer, error);
    close(client);
    close(listener);
    return was_read;
}

static void test_many_headers(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_true(fetch_with_headers(490, NULL));
    g_assert_false(fetch_with_headers(2000, &error));
    g_assert_nonnull(strstr(error->message, "more than 500 lines of headers"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/http/timeout-during-lookup", test_timeout_during_lookup);
    g_test_add_func("/http/many-headers", test_many_headers);
    return g_test_run();
}
