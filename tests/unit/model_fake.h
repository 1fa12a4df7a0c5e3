/* model_fake.h - A provider on loopback that gives set responses, one to a connection. */
#pragma once

#include "tests/unit/model_support.h"

#include <netinet/in.h>
#include <unistd.h>

#define FAKE_KEY "sk-fake-0123456789"
#define FAKE_OK "200 OK\r\n\r\n"
#define FAKE_HOLD "<hold>" /* ends a response whose connection is to stay open */

typedef struct {
    Endpoint endpoint;
    const char *const *responses; /* each from its status code on, up to a NULL */
    GAsyncQueue *requests;
    int listener;
    GThread *thread;
} Fake;

static inline bool fake_has_request(const GString *request)
{
    const char *body = strstr(request->str, "\r\n\r\n");
    const char *length = strstr(request->str, "Content-Length:");
    return body && (!length || strlen(body + 4) >= strtoul(strchr(length, ' '), NULL, 10));
}

static inline void fake_answer(Fake *fake, int connection, const char *fixture)
{
    char bytes[4096];
    GString *request = g_string_new(NULL);
    for (ssize_t n = 0;
         !fake_has_request(request) && (n = read(connection, bytes, sizeof bytes)) > 0;)
        g_string_append_len(request, bytes, n);
    g_async_queue_push(fake->requests, g_string_free(request, false));

    g_autofree char *response = g_strdelimit(g_strconcat("HTTP/1.0 ", fixture, NULL), "'", '"');
    size_t held = g_str_has_suffix(response, FAKE_HOLD) ? strlen(FAKE_HOLD) : 0;
    send(connection, response, strlen(response) - held, MSG_NOSIGNAL);
    while (held && read(connection, bytes, sizeof bytes) > 0)
        continue;
}

static inline void *fake_serve(void *data)
{
    Fake *fake = data;
    for (const char *const *response = fake->responses; *response; response++) {
        int connection = accept4(fake->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            break;
        fake_answer(fake, connection, *response);
        close(connection);
    }
    return NULL;
}

static inline Fake *fake_new(const char *kind, const char *const *responses)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(bind(listener, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(listener, (struct sockaddr *)&address, &size));
    g_assert_no_errno(listen(listener, 1));

    Fake *fake = g_new0(Fake, 1);
    fake->endpoint.preset = preset_find(kind);
    fake->endpoint.base_url = g_strdup_printf("http://127.0.0.1:%d/base", ntohs(address.sin_port));
    fake->endpoint.api_key = FAKE_KEY;
    fake->responses = responses;
    fake->requests = g_async_queue_new_full(g_free);
    fake->listener = listener;
    fake->thread = g_thread_new("fake", fake_serve, fake);
    return fake;
}

#define FAKE(kind, ...) fake_new(kind, (const char *[]){ __VA_ARGS__, NULL })

/* Takes the oldest request, and checks that it has one text and lacks another (or NULL). */
static inline void fake_expect(Fake *fake, const char *present, const char *absent)
{
    g_autofree char *request = g_async_queue_try_pop(fake->requests);
    g_assert_nonnull(request);
    assert_mentions(request, present);
    g_assert_true(!absent || !strstr(request, absent));
}

static inline void fake_free(Fake *fake)
{
    shutdown(fake->listener, SHUT_RDWR);
    g_thread_join(fake->thread);
    close(fake->listener);
    g_async_queue_unref(fake->requests);
    g_free(fake->endpoint.base_url);
    g_free(fake);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fake, fake_free)
