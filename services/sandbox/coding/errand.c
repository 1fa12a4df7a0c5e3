#include "services/sandbox/coding/errand.h"

#include "common/cancel.h"
#include "services/sandbox/coding/homes.h"
#include "services/sandbox/coding/session.h"
#include "services/sandbox/questions.h"
#include "services/sandbox/servers/roster.h"
#include "services/sandbox/thread.h"

#define STOPPED "The coding agent was stopped."
#define OVERFLOWED "The coding agent was stopped, because it wrote faster than can be stored."

enum { BATCH_MS = 25, EXIT_CHECK_MS = 2, EXIT_PATIENCE_MS = 10 * 1000 };

struct Errand {
    Peer *peer;

    GMutex lock; /* for the rest. The peer calls us with its own lock held, so never call it with
                    this. */
    GCond changed;
    Minutes *minutes;
    char *session;  /* set once, just before the prompt */
    json_t *unread; /* a command's question */
    Id answer_to;   /* names that, until it is answered */
    int64_t read_at;
    bool is_halted;
    bool is_prompting;
    bool has_overflowed;
    json_t *end;
};

typedef struct {
    Errand *errand;
    json_t *order;
} Start;

static void clear(void *data)
{
    Errand *errand = data;
    peer_unref(errand->peer);
    g_mutex_clear(&errand->lock);
    g_cond_clear(&errand->changed);
    minutes_free(errand->minutes);
    g_free(errand->session);
    json_decref(errand->unread);
    json_decref(errand->end);
}

Errand *errand_ref(Errand *errand)
{
    return g_atomic_rc_box_acquire(errand);
}

void errand_unref(Errand *errand)
{
    g_atomic_rc_box_release_full(errand, clear);
}

/* Stopping */

/* Returns false if the turn has ended. */
static bool halt(Errand *errand)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    errand->is_halted = true;
    return !errand->end;
}

void errand_kill(Errand *errand)
{
    if (halt(errand))
        peer_kill(errand->peer);
}

static void close_minutes(Errand *errand)
{
    g_mutex_lock(&errand->lock);
    errand->is_prompting = false;
    json_auto_t *responses = minutes_close(errand->minutes);
    g_clear_pointer(&errand->unread, json_release);
    g_mutex_unlock(&errand->lock);
    errand_answer(errand, NULL);
    for (size_t i = 0; i < json_array_size(responses); i++)
        peer_tell(errand->peer, json_array_get(responses, i));
}

void errand_cancel(Errand *errand)
{
    if (!halt(errand))
        return;
    if (!errand->session) { /* which can no longer be set */
        peer_kill(errand->peer);
        return;
    }
    session_cancel(errand->peer, errand->session);
    close_minutes(errand);
}

/* Its thread */

static bool hear_command(Errand *errand, const json_t *line)
{
    const char *answer_to = json_get_text(line, "answer_to");
    if (*errand->answer_to.text || !answer_to || !g_uuid_string_is_valid(answer_to))
        return false;
    errand->answer_to = id_from(answer_to);
    errand->unread = json_deep_copy(json_object_get(line, "question"));
    return true;
}

static bool hear(json_t *message, void *data)
{
    Errand *errand = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    if (!errand->is_prompting || errand->has_overflowed)
        return false;
    bool is_taken = json_has_text(message, "method", PEER_QUESTION)
                        ? hear_command(errand, json_object_get(message, "params"))
                        : minutes_hear(errand->minutes, message);
    errand->has_overflowed = minutes_overflow(errand->minutes);
    g_cond_broadcast(&errand->changed);
    return is_taken;
}

/* What came before, such as the replay of a session that was loaded, is not part of the turn. */
static bool open_minutes(Errand *errand, const char *session)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    errand->is_prompting = !errand->is_halted;
    errand->session = errand->is_prompting ? g_strdup(session) : NULL;
    return errand->is_prompting;
}

static json_t *converse(Errand *errand, const json_t *order)
{
    Peer *peer = errand->peer;
    g_autoptr(GError) cause = NULL;
    bool has_started = session_greet(peer, order, &cause);
    g_autofree char *session = has_started ? session_open(peer, order, &cause) : NULL;
    g_autofree char *reason = session && open_minutes(errand, session)
                                  ? session_prompt(peer, session, order, &cause)
                                  : NULL;
    close_minutes(errand);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    if (errand->has_overflowed || errand->is_halted)
        return json_pack("{s:s, s:b}", "error", errand->has_overflowed ? OVERFLOWED : STOPPED,
                         "has_started", true);
    if (reason)
        return json_pack("{s:s}", "reason", reason);
    return json_pack("{s:s, s:b}", "error", cause->message, "has_started",
                     has_started || !error_is(cause, APP_ERROR_UPSTREAM));
}

static void end_process(Peer *peer)
{
    peer_kill(peer);
    int64_t deadline = time_after_ms(EXIT_PATIENCE_MS);
    while (!peer_has_ended(peer) && time_left_ms(deadline) > 0)
        g_usleep(EXIT_CHECK_MS * G_TIME_SPAN_MILLISECOND);
}

/* A turn that was stopped takes all that it started with it, as a command does. */
static void *run(void *data)
{
    g_autofree Start *start = data;
    g_autoptr(Errand) errand = start->errand;
    json_auto_t *order = start->order;
    peer_listen(errand->peer, hear, errand);
    json_t *end = converse(errand, order);
    peer_listen(errand->peer, NULL, NULL);
    if (json_get_text(end, "error") || json_get_bool(order, "is_last"))
        end_process(errand->peer);
    roster_give_back(errand->peer);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    errand->end = end;
    g_cond_broadcast(&errand->changed);
    return NULL;
}

Errand *errand_start(const Folder *folder, json_t *order, GError **error)
{
    json_auto_t *launch = json_deep_copy(json_object_get(order, "launch"));
    g_autofree char *home =
        homes_choose(folder, json_get_text(launch, "server"), json_get_text(launch, "key"));
    json_object_set_new(launch, "home", json_string(home));
    Peer *peer = roster_borrow(folder, launch, error);
    if (!peer)
        return NULL;

    g_autoptr(Errand) errand = g_atomic_rc_box_new(Errand);
    *errand =
        (Errand){ .peer = peer_ref(peer), .minutes = minutes_new(json_get_int(order, "first")) };
    Start *start = g_new(Start, 1);
    *start = (Start){ errand_ref(errand), json_incref(order) };
    if (thread_start("errand", run, start))
        return g_steal_pointer(&errand);

    json_decref(order);
    errand_unref(errand);
    g_free(start);
    roster_give_back(peer);
    return fail_null(error, APP_ERROR_TOO_MANY, "The sandbox has no thread to spare.");
}

/* Following */

void errand_decide(Errand *errand, const char *call_id, const char *refusal)
{
    g_mutex_lock(&errand->lock);
    json_auto_t *response = minutes_decide(errand->minutes, call_id, refusal);
    g_mutex_unlock(&errand->lock);
    if (response)
        peer_tell(errand->peer, response);
}

void errand_answer(Errand *errand, const char *answer)
{
    g_mutex_lock(&errand->lock);
    const Id answer_to = errand->unread ? (Id){ 0 } : errand->answer_to;
    if (!errand->unread)
        errand->answer_to = (Id){ 0 };
    g_mutex_unlock(&errand->lock);
    if (!*answer_to.text)
        return;
    g_autoptr(GBytes) bytes = answer ? g_bytes_new(answer, strlen(answer))
                                     : questions_refusal("It was interrupted, outcome unknown.");
    questions_answer(answer_to.text, bytes);
}

/* An agent that has overflowed is no longer heard, so it must not go on. */
static void stop_if_overflowed(Errand *errand)
{
    g_mutex_lock(&errand->lock);
    bool has_overflowed = errand->has_overflowed;
    g_mutex_unlock(&errand->lock);
    if (has_overflowed)
        errand_kill(errand);
}

json_t *errand_read(Errand *errand, const Bookmark *bookmark, int64_t wait_ms, GError **error)
{
    stop_if_overflowed(errand);
    int64_t deadline = time_after_ms(wait_ms);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    while (!errand->end && !errand->unread && !minutes_have_news(errand->minutes, bookmark) &&
           g_cond_wait_until(&errand->changed, &errand->lock, deadline))
        continue;

    /* Words come a few at a time, and are passed on in batches. */
    int64_t gathered_at = MIN(deadline, errand->read_at + BATCH_MS * G_TIME_SPAN_MILLISECOND);
    while (!errand->end && !errand->unread && !minutes_are_urgent(errand->minutes, bookmark) &&
           g_cond_wait_until(&errand->changed, &errand->lock, gathered_at))
        continue;
    errand->read_at = g_get_monotonic_time();

    json_t *news = minutes_read(errand->minutes, bookmark);
    if (!news)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The chat and its coding agent have got out of step.");
    if (errand->unread)
        json_object_set_new(news, "command_question", g_steal_pointer(&errand->unread));
    if (errand->session)
        json_object_set_new(news, "session", json_string(errand->session));
    if (errand->end && !json_object_get(news, "records"))
        json_object_set_new(news, "end", json_deep_copy(errand->end));
    return news;
}

bool errand_await(Errand *errand, int64_t wait_ms)
{
    int64_t deadline = time_after_ms(wait_ms);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&errand->lock);
    while (!errand->end && g_cond_wait_until(&errand->changed, &errand->lock, deadline))
        continue;
    return errand->end != NULL;
}
