#include "common/hint.h"
#include "common/notification.h"
#include "common/redis/bus.h"
#include "common/settings.h"
#include "services/chat/live/audience.h"
#include "services/chat/live/background.h"
#include "services/chat/live/backlog.h"
#include "services/chat/live/draft.h"
#include "services/chat/live/watch_state.h"

enum { CATCH_UP_VERSIONS = 100 };

/* Only the main loop changes a watch, but request threads add them. */
static GMutex topics_lock;
static GHashTable *topics; /* topic -> GPtrArray of Watch */

static void watch_clear(void *watch)
{
    g_free(((Watch *)watch)->credential);
}

static void watch_unref(void *watch)
{
    g_atomic_rc_box_release_full(watch, watch_clear);
}

/* The table */

Watch *watch_open(const Request *request, const char *chat_id)
{
    Watch *watch = g_atomic_rc_box_new0(Watch);
    watch->owner = request->user;
    watch->credential = g_strdup(request->credential);
    watch->topic = id_from(chat_id ? chat_id : request->user.text);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&topics_lock);
    GPtrArray *watches = g_hash_table_lookup(topics, watch->topic.text);
    if (!watches) {
        watches = g_ptr_array_new_with_free_func(watch_unref);
        g_hash_table_insert(topics, g_strdup(watch->topic.text), watches);
    }
    g_ptr_array_add(watches, watch);
    return watch;
}

void watch_abandon(Watch *watch)
{
    const Id topic = watch->topic;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&topics_lock);
    GPtrArray *watches = g_hash_table_lookup(topics, topic.text);
    g_ptr_array_remove_fast(watches, watch);
    if (watches->len == 0)
        g_hash_table_remove(topics, topic.text);
}

static void collect(void *topic G_GNUC_UNUSED, void *from, void *into)
{
    const GPtrArray *watches = from;
    for (size_t i = 0; watches && i < watches->len; i++)
        g_ptr_array_add(into, g_atomic_rc_box_acquire(watches->pdata[i]));
}

GPtrArray *watch_find(const char *topic)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(watch_unref);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&topics_lock);
    if (topic)
        collect(NULL, g_hash_table_lookup(topics, topic), found);
    else
        g_hash_table_foreach(topics, collect, found);
    return found;
}

/* One watch */

void watch_close(Watch *watch)
{
    watch->state = WATCH_CLOSED;
    stream_end(watch->listener.stream);
    if (watch->listener.renderer->free)
        watch->listener.renderer->free(watch->listener.data);
    watch_abandon(watch);
}

void watch_cut_off(Watch *watch, AppError code, const char *message)
{
    const Listener *listener = &watch->listener;
    if (!watch_is_started(watch))
        return;
    g_autoptr(GError) reason = g_error_new_literal(APP_ERROR, (int)code, message);
    if (listener->renderer->cut_off)
        listener->renderer->cut_off(listener->stream, reason, listener->data);
    watch_close(watch);
}

static void emit(const char *name, const json_t *event, void *data)
{
    Watch *watch = data;
    const Listener *listener = &watch->listener;
    const Cursor *cursor = watch_is_of_chat(watch) ? &listener->cursor : NULL;
    if (watch_is_started(watch) &&
        (stream_is_lost(listener->stream) ||
         !listener->renderer->event(listener->stream, name, event, cursor, listener->data)))
        watch_close(watch);
}

static void ask_for_draft(Watch *watch)
{
    if (watch->state != WATCH_LIVE || watch->listener.cursor.draft == 0)
        return;
    watch->asked_again = true;
    draft_ask_again(watch->topic.text);
}

/* Catching up */

typedef struct {
    Watch *watch;
    int64_t after;
    int64_t until;
    json_t *changes;
} CatchUp;

static void resume(void *data);

static void read_changes(Db *db, void *data)
{
    CatchUp *step = data;
    step->changes = backlog_changes(db, step->watch->topic.text, step->after, &step->until, NULL);
}

static void send_changes(void *data)
{
    g_autofree CatchUp *step = data;
    json_auto_t *changes = step->changes;
    Watch *watch = step->watch;
    Cursor *cursor = &watch->listener.cursor;

    for (size_t i = 0; i < json_array_size(changes); i++)
        cursor_take_change(cursor, json_array_get(changes, i), &(Emitter){ emit, watch });

    if (watch_is_started(watch) && changes) {
        cursor->version = step->until;
        /* Read on only as fast as the listener does. */
        stream_when_sent(watch->listener.stream, resume, watch);
    } else if (watch_is_started(watch)) {
        watch->state = WATCH_LIVE; /* the database is down; the next recheck tries again */
    }
    watch_unref(watch);
}

void watch_reach(Watch *watch, int64_t version)
{
    watch->latest = MAX(watch->latest, version);
    if (watch->state != WATCH_LIVE || watch->latest <= watch->listener.cursor.version)
        return;

    CatchUp *step = g_new0(CatchUp, 1);
    step->watch = g_atomic_rc_box_acquire(watch);
    step->after = watch->listener.cursor.version;
    step->until = MIN(watch->latest, step->after + CATCH_UP_VERSIONS);
    watch->state = WATCH_CATCHING_UP;
    background_run(read_changes, send_changes, step);
}

static void resume(void *data)
{
    Watch *watch = data;
    watch->state = WATCH_LIVE;
    if (stream_is_lost(watch->listener.stream)) {
        watch_close(watch);
        return;
    }
    watch_reach(watch, watch->listener.latest);
    ask_for_draft(watch);
}

static void begin(void *data)
{
    Watch *watch = data;
    const Listener *listener = &watch->listener;
    if (listener->renderer->begin)
        listener->renderer->begin(listener->stream, &listener->cursor, listener->data);
    resume(watch);
}

void watch_start(Watch *watch, const Listener *listener)
{
    watch->listener = *listener;
    background_return(begin, watch);
}

/* News */

static void take_change(Watch *watch, const json_t *change)
{
    Cursor *cursor = &watch->listener.cursor;
    int64_t version = json_get_int(change, "version");
    if (watch->state == WATCH_LIVE && version == cursor->version + 1)
        cursor_take_change(cursor, change, &(Emitter){ emit, watch });
    watch_reach(watch, version);
}

static void take_piece(Watch *watch, const json_t *piece)
{
    watch_reach(watch, json_get_int(piece, "draft"));
    if (watch->state != WATCH_LIVE)
        return;
    if (cursor_take_piece(&watch->listener.cursor, piece, &(Emitter){ emit, watch }))
        watch->asked_again = false;
    else if (!watch->asked_again)
        ask_for_draft(watch);
}

static void on_change(const BusNews *news)
{
    audience_tell(news, take_change);
}

static void on_piece(const BusNews *news)
{
    audience_tell(news, take_piece);
}

static void emit_to_people(const GPtrArray *watches, const char *name, const json_t *event)
{
    for (size_t i = 0; i < watches->len; i++)
        if (!watch_is_of_chat(watches->pdata[i]))
            emit(name, event, watches->pdata[i]);
}

static void tell_person(const BusNews *news, const char *name)
{
    bool is_for_all = g_str_equal(news->owner_id, BUS_EVERYONE);
    g_autoptr(GPtrArray) watches = watch_find(is_for_all ? NULL : news->owner_id);
    json_auto_t *event = json_pack("{s:s*}", "id", *news->subject_id ? news->subject_id : NULL);
    emit_to_people(watches, name, event);
}

static void tell_of_end(const BusNews *news)
{
    g_autoptr(GPtrArray) watches = watch_find(news->owner_id);
    json_auto_t *change = watches->len > 0 ? json_loads(news->body, 0, NULL) : NULL;
    const json_t *run = json_object_get(change, "record");
    /* One that is retried is announced again, though it ended long ago. */
    if (!json_get_text(run, "finished_at") || json_get_bool(run, "retried"))
        return;
    json_auto_t *event = json_pack(
        "{s:s, s:s, s:s, s:s}", "id", json_get_text(run, "id"), "chat_id", news->subject_id,
        "status", json_get_text(run, "status"), "origin", json_get_text(run, "origin"));
    emit_to_people(watches, "ended", event);
}

static void tell_owner(const BusNews *news)
{
    tell_person(news, "chat");
}

static void on_notification(const BusNews *news)
{
    tell_person(news, "notification");
}

static void on_hint(const BusNews *news)
{
    json_auto_t *kind = json_loads(news->body, JSON_DECODE_ANY, NULL);
    if (json_is_string(kind))
        tell_person(news, json_string_value(kind));
}

static void on_deleted(const BusNews *news)
{
    g_autoptr(GPtrArray) watches = watch_find(news->subject_id);
    for (size_t i = 0; i < watches->len; i++)
        watch_cut_off(watches->pdata[i], APP_ERROR_NOT_FOUND, CHAT_DELETED);
}

static gboolean keep_alive(void *data G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) watches = watch_find(NULL);
    for (size_t i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        if (watch_is_started(watch))
            watch->listener.renderer->keep_alive(watch->listener.stream, watch->listener.data);
    }
    return G_SOURCE_CONTINUE;
}

void watch_init(void)
{
    topics =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    bus_listen(NEWS_PIECE, on_piece);
    bus_listen(NEWS_PIECE_OUT, on_piece);
    bus_listen(NEWS_MESSAGE, on_change);
    bus_listen(NEWS_RUN, on_change);
    bus_listen(NEWS_RUN, tell_owner);
    bus_listen(NEWS_RUN, tell_of_end);
    bus_listen(NEWS_CHAT, tell_owner);
    bus_listen(NEWS_CHAT_DELETED, tell_owner);
    bus_listen(NEWS_CHAT_DELETED, on_deleted);
    bus_listen(NEWS_NOTIFICATION, on_notification);
    bus_listen(NEWS_HINT, on_hint);
    g_timeout_add((guint)settings.keepalive_ms, keep_alive, NULL);
    recheck_init();
}

void watch_end_all(void)
{
    g_autoptr(GPtrArray) watches = watch_find(NULL);
    for (size_t i = 0; i < watches->len; i++)
        watch_cut_off(
            watches->pdata[i], APP_ERROR_UNAVAILABLE,
            "The server is restarting. The message is stored, and will be answered in its chat.");
}
