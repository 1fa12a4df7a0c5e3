#include "common/api/listener.h"
#include "common/api/server.h"

#include <arpa/inet.h>
#include <unistd.h>

enum { N_CALLERS = 20 };

static struct sockaddr_in address_of(int listener)
{
    struct sockaddr_in address = { 0 };
    g_assert_cmpint(
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }), ==, 0);
    return address;
}

static int call(struct sockaddr_in address)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

static void *close_it(void *listener)
{
    listener_close(GPOINTER_TO_INT(listener));
    return NULL;
}

static void test_closing_loses_no_connection(void)
{
    int listener = listener_open("127.0.0.1:0", NULL);
    const struct sockaddr_in address = address_of(listener);
    int callers[N_CALLERS];
    for (int i = 0; i < N_CALLERS; i++)
        g_assert_cmpint(callers[i] = call(address), >=, 0);

    GThread *closer = g_thread_new("closer", close_it, GINT_TO_POINTER(listener));
    g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    int n_taken = 0;
    for (int fd = 0; (fd = accept(listener, NULL, NULL)) >= 0; close(fd))
        n_taken++;
    g_thread_join(closer);

    g_assert_cmpint(n_taken, ==, N_CALLERS);
    g_assert_cmpint(call(address), ==, -1);
    for (int i = 0; i < N_CALLERS; i++)
        close(callers[i]);
    close(listener);
}

static void test_probe_tells_a_server_from_none(void)
{
    int spare = listener_open("127.0.0.1:0", NULL);
    g_autofree char *name = g_strdup_printf("127.0.0.1:%d", ntohs(address_of(spare).sin_port));
    close(spare);

    g_assert_false(listener_probe(name, NULL));
    g_assert_true(server_start(name, NULL));
    g_assert_true(listener_probe(name, NULL));
    server_close();
    server_wait();
    g_assert_false(listener_probe(name, NULL));
}

static void test_bad_names(void)
{
    g_autofree char *long_path = g_strnfill(200, 'x');
    const char *const names[] = { NULL, "127.0.0.1:port", long_path };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(listener_open(names[i], &error), ==, -1);
        g_assert_nonnull(strstr(error->message, "COVEY_SOCKET"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/listener/closing", test_closing_loses_no_connection);
    g_test_add_func("/listener/probe", test_probe_tells_a_server_from_none);
    g_test_add_func("/listener/bad-names", test_bad_names);
    return g_test_run();
}
