#include "services/sandbox/servers/peer.h"

#include "common/descriptor.h"
#include "common/text.h"
#include "services/sandbox/jobs.h"
#include "services/sandbox/questions.h"
#include "services/sandbox/servers/lines.h"
#include "services/sandbox/thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#define BUNDLE_FOLDER "/bundle"

enum { NEAR, FAR };
enum { LIFETIME_MS = 7 * 24 * 60 * 60 * 1000, GREETING_CHECK_MS = 2 };

struct Peer {
    Folder folder;
    json_t *launch;
    json_t *notes;
    Descriptor input[2];
    Descriptor leash[2]; /* shutting the near end stops the process, or its wait for room */

    GMutex greeting; /* for the next two */
    bool is_greeted;
    const char *version;

    GMutex lock; /* for the rest */
    GString *unsent;
    Lines *lines;
    PeerListener listener;
    void *listener_data;
    GQueue waiters;
    int64_t last_id;
    bool is_retired;
    bool is_admitted;
    bool has_ended;
    GError *end; /* why no more answers will come */
};

typedef struct {
    int64_t id;
    Descriptor wake;
    json_t *response;
} Waiter;

static void clear(void *data)
{
    Peer *peer = data;
    json_decref(peer->launch);
    json_decref(peer->notes);
    for (int end = NEAR; end <= FAR; end++) {
        descriptor_clear(&peer->input[end]);
        descriptor_clear(&peer->leash[end]);
    }
    g_mutex_clear(&peer->greeting);
    g_mutex_clear(&peer->lock);
    g_string_free(peer->unsent, true);
    lines_free(peer->lines);
    g_clear_error(&peer->end);
}

Peer *peer_ref(Peer *peer)
{
    return g_atomic_rc_box_acquire(peer);
}

void peer_unref(Peer *peer)
{
    g_atomic_rc_box_release_full(peer, clear);
}

void peer_retire(Peer *peer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    peer->is_retired = true;
    shutdown(peer->input[NEAR], SHUT_WR);
}

void peer_kill(Peer *peer)
{
    peer_retire(peer);
    shutdown(peer->leash[NEAR], SHUT_WR);
}

bool peer_is_waiting(Peer *peer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    return !peer->is_admitted && !peer->end;
}

bool peer_is_usable(Peer *peer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    return !peer->is_retired && !peer->end;
}

bool peer_has_ended(Peer *peer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    return peer->has_ended;
}

void peer_listen(Peer *peer, PeerListener listener, void *data)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    peer->listener = listener;
    peer->listener_data = data;
}

json_t *peer_notes(Peer *peer)
{
    return peer->notes;
}

static const char *title_of(const Peer *peer)
{
    return json_get_text(peer->launch, "title") ?: "The server";
}

/* These need the lock */

/* Never blocks. What does not fit is sent by whoever waits for an answer. */
static void flush(Peer *peer)
{
    ssize_t n_sent =
        send(peer->input[NEAR], peer->unsent->str, peer->unsent->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (n_sent >= 0 || errno != EAGAIN)
        g_string_erase(peer->unsent, 0, n_sent); /* all, if nobody reads any longer */
}

static void post(Peer *peer, const json_t *message)
{
    if (peer->unsent->len > MCP_MAX_MESSAGE_BYTES)
        return; /* it has stopped reading, and the asker's time will run out */
    json_append(peer->unsent, message);
    g_string_append_c(peer->unsent, '\n');
    flush(peer);
}

static void take_message(json_t *message, void *data)
{
    Peer *peer = data;
    if (mcp_kind(message) != MCP_RESPONSE && peer->listener &&
        peer->listener(message, peer->listener_data))
        return;
    if (mcp_kind(message) == MCP_REQUEST) {
        json_auto_t *answer = mcp_answer_server(message);
        post(peer, answer);
    }
    for (const GList *link = peer->waiters.head; link; link = link->next) {
        Waiter *waiter = link->data;
        if (mcp_kind(message) == MCP_RESPONSE && waiter->id == json_get_int(message, "id") &&
            !waiter->response) {
            waiter->response = json_incref(message);
            eventfd_write(waiter->wake, 1);
        }
    }
}

/* Takes the error. Only the first cause counts. */
static void give_up(Peer *peer, GError *cause)
{
    if (peer->end)
        g_error_free(cause);
    else
        peer->end = cause;
    shutdown(peer->leash[NEAR], SHUT_WR);
    for (const GList *link = peer->waiters.head; link; link = link->next)
        eventfd_write(((Waiter *)link->data)->wake, 1);
}

static void explain(const Peer *peer, const GError *cause, GError **error)
{
    g_autofree char *log = error_is(cause, APP_ERROR_UPSTREAM) ? lines_log(peer->lines) : NULL;
    g_set_error(error, cause->domain, cause->code, "%s%s%s", cause->message,
                log ? " It last wrote:\n" : "", log ?: "");
}

/* The process's thread */

static void take_output(void *data, bool is_errors, const char *bytes, size_t length)
{
    Peer *peer = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    GError *cause = NULL;
    if (is_errors)
        lines_add_log(peer->lines, bytes, length);
    else if (!peer->end && !lines_feed(peer->lines, bytes, length, &cause))
        give_up(peer, cause);
}

static bool carry_question(json_t *line, void *data)
{
    Peer *peer = data;
    json_auto_t *message = mcp_notification(PEER_QUESTION, json_incref(line));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    return peer->listener && peer->listener(message, peer->listener_data);
}

static GStrv list_arguments(const json_t *launch)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, SANDBOX_INSIDE, "launch",
                            json_get_text(launch, "bundle") ? BUNDLE_FOLDER : SANDBOX_FOLDER, NULL);
    const json_t *argv = json_object_get(launch, "argv");
    for (size_t i = 0; i < json_array_size(argv); i++)
        g_strv_builder_add(arguments, json_string_value(json_array_get(argv, i)));
    return g_strv_builder_end(arguments);
}

/* Always sets error, since no end of a server is good news for those who wait. */
static void run(Peer *peer, GError **error)
{
    g_auto(GStrv) argv = list_arguments(peer->launch);
    const SandboxMount mount = { json_get_text(peer->launch, "bundle"), BUNDLE_FOLDER };
    const SandboxCommand command = {
        .folder = peer->folder,
        .person = id_from(json_get_text(peer->launch, "person")),
        .argv = (const char *const *)argv,
        .timeout_ms = LIFETIME_MS,
        .network = json_get_bool(peer->launch, "network"),
        .read_only = json_get_bool(peer->launch, "read_only"),
        .may_ask = json_get_bool(peer->launch, "may_ask"),
        .own_home = json_get_text(peer->launch, "home"),
        .model_relay = id_from(json_get_text(peer->launch, "relay") ?: ""),
        .mounts = &mount,
        .n_mounts = mount.digest != NULL,
    };
    g_autoptr(Job) job =
        job_admit(&command.folder, &command.person, JOB_SERVER, peer->leash[FAR], error);
    g_mutex_lock(&peer->lock);
    peer->is_admitted = job != NULL;
    g_mutex_unlock(&peer->lock);
    g_autoptr(Process) process = job ? process_start_fed(&command, peer->input[FAR], error) : NULL;
    Questions *questions = NULL;
    if (!process ||
        (command.may_ask && !(questions = questions_open(process_listener(process), false,
                                                         carry_question, peer, error))))
        return;

    job->outcome.take = take_output;
    job->outcome.taker = peer;
    process_follow(process, &job->outcome, job->stop_fd, peer->leash[FAR]);
    g_clear_pointer(&questions, questions_close);
    const SandboxResult *result = &job->outcome.result;
    if (job->stopped || !peer_is_usable(peer))
        fail(error, APP_ERROR_UNAVAILABLE,
             "%s was stopped: it was changed, or the sandbox is shutting down.", title_of(peer));
    else if (result->limit_hit)
        fail(error, APP_ERROR_UPSTREAM, "%s has ended. %s", title_of(peer), result->limit_hit);
    else
        fail(error, APP_ERROR_UPSTREAM, "%s exited with code %d.", title_of(peer),
             result->exit_code);
}

static void *follow(void *data)
{
    g_autoptr(Peer) peer = data;
    GError *cause = NULL;
    run(peer, &cause);
    g_mutex_lock(&peer->lock);
    peer->has_ended = true;
    give_up(peer, cause);
    g_mutex_unlock(&peer->lock);
    return NULL;
}

/* As inside/launch.h has them. */
static GString *pack_variables(json_t *variables)
{
    GString *packed = g_string_new(NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (variables, name, value) {
        g_string_append_printf(packed, "%s=%s", name, json_string_value(value));
        g_string_append_c(packed, '\0');
    }
    return g_string_append_c(packed, '\0');
}

Peer *peer_new(const Folder *folder, json_t *launch, GError **error)
{
    g_autoptr(Peer) peer = g_atomic_rc_box_new(Peer);
    *peer = (Peer){
        .folder = *folder,
        .launch = json_incref(launch),
        .notes = json_object(),
        .input = { -1, -1 },
        .leash = { -1, -1 },
        .unsent = pack_variables(json_object_get(launch, "variables")),
        .lines = lines_new(take_message, peer),
    };
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, peer->input) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, peer->leash) < 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "The server cannot start: %s.",
                         g_strerror(errno));
    if (thread_start("server", follow, peer_ref(peer)))
        return g_steal_pointer(&peer);
    peer_unref(peer);
    return fail_null(error, APP_ERROR_TOO_MANY, "The sandbox has no thread to spare.");
}

/* Asking */

void peer_tell(Peer *peer, const json_t *message)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    post(peer, message);
}

/* Holds the lock except while it sleeps. False if the caller has gone. */
static bool await(const Asker *asker, const Waiter *waiter, int64_t deadline)
{
    Peer *peer = asker->peer;
    while (!waiter->response && !peer->end && time_left_ms(deadline) > 0) {
        enum { WAKE, INPUT, CALLER };
        struct pollfd fds[] = {
            [WAKE] = { waiter->wake, .events = POLLIN },
            [INPUT] = { peer->unsent->len > 0 ? peer->input[NEAR] : -1, .events = POLLOUT },
            [CALLER] = { asker->caller_fd, .events = POLLRDHUP },
        };
        g_mutex_unlock(&peer->lock);
        poll(fds, G_N_ELEMENTS(fds), (int)MAX(time_left_ms(deadline), 0) + 1);
        g_mutex_lock(&peer->lock);
        if (fds[CALLER].revents)
            return false;
        if (fds[INPUT].revents)
            flush(peer);
    }
    return true;
}

static void explain_silence(const Peer *peer, bool is_wanted, GError **error)
{
    g_autoptr(GError) cause = NULL;
    fail(&cause, is_wanted ? APP_ERROR_UPSTREAM : APP_ERROR_CANCELLED, "%s did not answer in time.",
         title_of(peer));
    explain(peer, peer->end ?: cause, error);
}

static json_t *send_message(void *data, json_t *message, int64_t probe_ms, GError **error)
{
    const Asker *asker = data;
    Peer *peer = asker->peer;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peer->lock);
    if (mcp_kind(message) == MCP_NOTIFICATION) {
        post(peer, message);
        return json_null();
    }
    g_auto(Descriptor) wake = eventfd(0, EFD_CLOEXEC);
    if (wake < 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "The server cannot be asked: %s.",
                         g_strerror(errno));

    Waiter waiter = { ++peer->last_id, wake, NULL };
    json_object_set_new(message, "id", json_integer(waiter.id));
    post(peer, message);
    g_queue_push_tail(&peer->waiters, &waiter);
    bool is_wanted = await(
        asker, &waiter, probe_ms ? MIN(asker->deadline, time_after_ms(probe_ms)) : asker->deadline);
    g_queue_remove(&peer->waiters, &waiter);

    if (waiter.response)
        return waiter.response;
    if (is_wanted && probe_ms && !peer->end)
        return json_null();
    explain_silence(peer, is_wanted, error);
    return NULL;
}

/* Another asker's greeting may last longer than this one will wait. */
static bool take_greeting(const Asker *asker, GError **error)
{
    while (!g_mutex_trylock(&asker->peer->greeting)) {
        struct pollfd caller = { asker->caller_fd, .events = POLLRDHUP };
        if (poll(&caller, 1, GREETING_CHECK_MS) > 0 || time_left_ms(asker->deadline) <= 0)
            return fail(error, caller.revents ? APP_ERROR_CANCELLED : APP_ERROR_UPSTREAM,
                        "The server did not start in time.");
    }
    return true;
}

const char *peer_greet(Asker *asker, const char *remembered, GError **error)
{
    Peer *peer = asker->peer;
    if (!take_greeting(asker, error))
        return NULL;
    if (!peer->is_greeted)
        peer->version = mcp_handshake(send_message, asker, remembered, error);
    else if (!peer->version)
        fail(error, APP_ERROR_CONFLICT, "The server did not start. Try again.");
    peer->is_greeted = true;

    const char *version = peer->version;
    if (!version)
        peer_kill(peer);
    g_mutex_unlock(&peer->greeting);
    return version;
}

json_t *peer_ask(Asker *asker, json_t *request, GError **error)
{
    json_t *response = send_message(asker, request, 0, error);
    if (!response) {
        json_auto_t *cancellation = mcp_cancellation(request);
        send_message(asker, cancellation, 0, NULL);
    }
    return response;
}
