#include "services/sandbox/coding/errands.h"

#include "common/cancel.h"
#include "common/error.h"
#include "services/sandbox/coding/homes.h"
#include "services/sandbox/servers/roster.h"

enum {
    TICK_MS = 500,
    GRACE_MS = 2000, /* for an agent that is cancelled to save its session */
    KILL_PATIENCE_MS = 15 * 1000,
};

typedef struct {
    Errand *errand;
    Folder folder;
    Id run;
    Id chat;
    int64_t given_up_at;
    bool is_cancelled;
} Entry;

static GMutex lock;
static GQueue entries;
static bool is_ticking;

static void forget(Entry *entry)
{
    g_queue_remove(&entries, entry);
    errand_unref(entry->errand);
    g_free(entry);
}

static gboolean tick(void *data G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = entries.head; link;) {
        Entry *entry = link->data;
        link = link->next;
        if (time_left_ms(entry->given_up_at) > 0)
            continue;
        errand_kill(entry->errand);
        if (errand_await(entry->errand, 0))
            forget(entry);
    }
    is_ticking = entries.length > 0;
    return is_ticking;
}

/* A chat has one at most. */
static Entry *find(const Folder *folder, const char *run_or_chat)
{
    for (const GList *link = entries.head; link; link = link->next) {
        Entry *entry = link->data;
        if (g_str_equal(entry->folder.id.text, folder->id.text) &&
            g_str_equal(entry->folder.store.text, folder->store.text) &&
            (g_str_equal(entry->run.text, run_or_chat) ||
             g_str_equal(entry->chat.text, run_or_chat)))
            return entry;
    }
    return NULL;
}

/* Returns a new reference, or NULL if there is none. */
static Errand *cancel(const Folder *folder, const char *run_or_chat)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Entry *entry = find(folder, run_or_chat);
    if (entry && !entry->is_cancelled) {
        entry->is_cancelled = true;
        entry->given_up_at = time_after_ms(GRACE_MS);
        errand_cancel(entry->errand);
    }
    return entry ? errand_ref(entry->errand) : NULL;
}

void errands_end(const Folder *folder, const char *run_id)
{
    g_autoptr(Errand) errand = cancel(folder, run_id);
    if (!errand)
        return;
    errand_await(errand, GRACE_MS + KILL_PATIENCE_MS);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Entry *entry = find(folder, run_id);
    if (entry && entry->errand == errand)
        forget(entry);
}

void errands_abandon(const Folder *folder, const char *origin_id)
{
    g_autoptr(Errand) errand = cancel(folder, origin_id);
    roster_stop(origin_id);
    homes_remove(folder, origin_id);
}

Errand *errands_find(const Folder *folder, const char *run_id, int64_t keep_ms, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Entry *entry = find(folder, run_id);
    if (!entry)
        return fail_null(
            error, APP_ERROR_NOT_FOUND,
            "The coding agent was cut off, as it is when the sandbox restarts. Nothing "
            "has been done again. Check what it had done, and tell it how to go on.");
    if (!entry->is_cancelled)
        entry->given_up_at = time_after_ms(keep_ms);
    return errand_ref(entry->errand);
}

bool errands_begin(const Folder *folder, json_t *order, GError **error)
{
    const char *run = json_get_text(order, "run");
    const char *chat = json_get_text(json_object_get(order, "launch"), "server");
    int64_t keep_ms = json_get_int(order, "keep_ms");
    g_autoptr(Errand) begun = errands_find(folder, run, keep_ms, NULL);
    if (begun)
        return true;
    errands_end(folder, chat);
    Errand *errand = errand_start(folder, order, error);
    if (!errand)
        return false;

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){ errand, *folder, id_from(run), id_from(chat), time_after_ms(keep_ms), false };
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_push_tail(&entries, entry);
    if (!is_ticking)
        g_timeout_add(TICK_MS, tick, NULL);
    is_ticking = true;
    return true;
}
