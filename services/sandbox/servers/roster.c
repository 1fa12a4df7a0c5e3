#include "services/sandbox/servers/roster.h"

#include "common/settings.h"
#include "services/sandbox/jobs.h"

/* A server has at least one tick to exit by itself. */
enum { TICK_MS = 1000 };

typedef struct {
    Peer *peer;
    Folder folder;
    json_t *launch;
    int n_borrowers;
    int64_t idle_at;
    bool is_overdue;
} Entry;

static GMutex lock;
static GQueue entries; /* least recently used first */
static bool is_ticking;

static bool is_in(const Entry *entry, const Folder *folder)
{
    return g_str_equal(entry->folder.id.text, folder->id.text) &&
           g_str_equal(entry->folder.store.text, folder->store.text);
}

/* If the peers of the person and the folder (or everyone's) are more than fit, the one that has
 * idled longest gives way. */
static void make_room(const char *person, const Folder *folder, int room)
{
    const Entry *idlest = NULL;
    for (const GList *link = entries.head; link; link = link->next) {
        const Entry *entry = link->data;
        if (!peer_is_usable(entry->peer) ||
            (person && !json_has_text(entry->launch, "person", person) && !is_in(entry, folder)))
            continue;
        room--;
        if (!idlest && entry->n_borrowers == 0)
            idlest = entry;
    }
    if (room < 0 && idlest)
        peer_kill(idlest->peer);
}

static void make_room_for(const Entry *entry)
{
    make_room(json_get_text(entry->launch, "person"), &entry->folder,
              jobs_room_in_share(JOB_SERVER));
    make_room(NULL, NULL, settings.sandbox_servers);
}

static void tend(Entry *entry)
{
    if (peer_has_ended(entry->peer)) {
        g_queue_remove(&entries, entry);
        peer_unref(entry->peer);
        json_decref(entry->launch);
        g_free(entry);
        return;
    }
    /* All were at work when it came, but one may be idle by now. */
    if (entry->n_borrowers > 0 && peer_is_waiting(entry->peer))
        make_room_for(entry);
    if (entry->is_overdue)
        peer_kill(entry->peer);
    if (entry->n_borrowers == 0 && time_left_ms(entry->idle_at) <= 0)
        peer_retire(entry->peer);
    entry->is_overdue = !peer_is_usable(entry->peer);
}

static gboolean tick(void *data G_GNUC_UNUSED)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = entries.head; link;) {
        Entry *entry = link->data;
        link = link->next;
        tend(entry);
    }
    is_ticking = entries.length > 0;
    return is_ticking;
}

static Entry *find(const Folder *folder, const char *key)
{
    for (const GList *link = entries.head; link; link = link->next) {
        Entry *entry = link->data;
        if (is_in(entry, folder) && g_str_equal(entry->folder.tree.text, folder->tree.text) &&
            json_has_text(entry->launch, "key", key) && peer_is_usable(entry->peer))
            return entry;
    }
    return NULL;
}

static Entry *start(const Folder *folder, json_t *launch, GError **error)
{
    Peer *peer = peer_new(folder, launch, error);
    if (!peer)
        return NULL;

    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){ .peer = peer, .folder = *folder, .launch = json_incref(launch) };
    g_queue_push_tail(&entries, entry);
    if (!is_ticking)
        g_timeout_add(TICK_MS, tick, NULL);
    is_ticking = true;
    return entry;
}

Peer *roster_borrow(const Folder *folder, json_t *launch, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Entry *entry = find(folder, json_get_text(launch, "key"));
    if (entry && !json_equal(entry->launch, launch)) {
        peer_kill(entry->peer);
        entry = NULL;
    }
    const bool is_new = !entry;
    if (is_new && !(entry = start(folder, launch, error)))
        return NULL;
    entry->n_borrowers++;
    if (is_new)
        make_room_for(entry);
    return peer_ref(entry->peer);
}

void roster_give_back(Peer *peer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (GList *link = entries.head; link; link = link->next) {
        Entry *entry = link->data;
        if (entry->peer != peer)
            continue;
        entry->n_borrowers--;
        entry->idle_at = time_after_ms((int64_t)settings.sandbox_idle_seconds * 1000);
        g_queue_unlink(&entries, link);
        g_queue_push_tail_link(&entries, link);
        break;
    }
    peer_unref(peer);
}

void roster_stop(const char *server_id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = entries.head; link; link = link->next) {
        const Entry *entry = link->data;
        if (json_has_text(entry->launch, "server", server_id))
            peer_retire(entry->peer);
    }
}
