/* The loop uses epoll and curl's socket interface, because curl_multi_poll() visits every transfer
 * on every wake-up, and thousands may be streaming. */
#include "common/http_loop.h"

#include "common/cancel.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { MAX_EVENTS = 128, MAX_IDLE_CONNECTIONS = 256, NO_TIMER = -1 };

typedef struct {
    HttpLoopTask run;
    void *data;
} Posted;

static struct {
    CURLM *multi;
    int poller;
    int bell;
    GAsyncQueue *posted;
    int64_t timer; /* when curl wants to be called, or NO_TIMER */
} loop;

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t fd, int wanted,
                        void *data G_GNUC_UNUSED, void *socket_data G_GNUC_UNUSED)
{
    struct epoll_event event = {
        .events = (wanted & CURL_POLL_IN ? EPOLLIN : 0) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.fd = fd,
    };
    if (wanted == CURL_POLL_REMOVE)
        epoll_ctl(loop.poller, EPOLL_CTL_DEL, fd, NULL);
    else if (epoll_ctl(loop.poller, EPOLL_CTL_ADD, fd, &event) < 0 && errno == EEXIST)
        epoll_ctl(loop.poller, EPOLL_CTL_MOD, fd, &event);
    return 0;
}

static int set_timer(CURLM *multi G_GNUC_UNUSED, long milliseconds, void *data G_GNUC_UNUSED)
{
    loop.timer = milliseconds < 0 ? NO_TIMER : time_after_ms(milliseconds);
    return 0;
}

static int milliseconds_to_timer(void)
{
    if (loop.timer == NO_TIMER)
        return -1;
    int64_t left = loop.timer - g_get_monotonic_time();
    return left <= 0 ? 0 : (int)((left + G_TIME_SPAN_MILLISECOND - 1) / G_TIME_SPAN_MILLISECOND);
}

static void run_posted(void)
{
    eventfd_t rings = 0;
    eventfd_read(loop.bell, &rings);

    Posted *posted = NULL;
    while ((posted = g_async_queue_try_pop(loop.posted))) {
        posted->run(loop.multi, posted->data);
        g_free(posted);
    }
}

static void act(curl_socket_t fd, uint32_t events)
{
    int flags = (events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                (events & EPOLLERR ? CURL_CSELECT_ERR : 0);
    int running = 0;
    curl_multi_socket_action(loop.multi, fd, flags, &running);
}

static void report_finished(void)
{
    int left = 0;
    const CURLMsg *message = NULL;
    while ((message = curl_multi_info_read(loop.multi, &left))) {
        CURLcode result = message->data.result;
        char *private = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        curl_multi_remove_handle(loop.multi, message->easy_handle);

        const HttpLoopEntry *entry = (const HttpLoopEntry *)private;
        entry->done(entry->data, result);
    }
}

static void *run_loop(void *data G_GNUC_UNUSED)
{
    for (;;) {
        struct epoll_event events[MAX_EVENTS];
        int n_events = epoll_wait(loop.poller, events, MAX_EVENTS, milliseconds_to_timer());
        for (int i = 0; i < n_events; i++) {
            if (events[i].data.fd == loop.bell)
                run_posted();
            else
                act(events[i].data.fd, events[i].events);
        }
        if (milliseconds_to_timer() == 0) {
            loop.timer = NO_TIMER;
            act(CURL_SOCKET_TIMEOUT, 0);
        }
        report_finished();
    }
    return NULL;
}

static void *start_once(void *data G_GNUC_UNUSED)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    loop.multi = curl_multi_init();
    loop.poller = epoll_create1(EPOLL_CLOEXEC);
    loop.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    loop.posted = g_async_queue_new();
    loop.timer = NO_TIMER;

    struct epoll_event event = { .events = EPOLLIN, .data.fd = loop.bell };
    if (!loop.multi || epoll_ctl(loop.poller, EPOLL_CTL_ADD, loop.bell, &event) < 0)
        g_error("cannot start the HTTP client: %s", g_strerror(errno));

    curl_multi_setopt(loop.multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(loop.multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(loop.multi, CURLMOPT_MAXCONNECTS, (long)MAX_IDLE_CONNECTIONS);
    return g_thread_new("http", run_loop, NULL);
}

void http_loop_start(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_once, NULL);
}

void http_loop_post(HttpLoopTask task, void *data)
{
    g_async_queue_push(loop.posted, g_memdup2(&(Posted){ task, data }, sizeof(Posted)));
    eventfd_write(loop.bell, 1);
}
