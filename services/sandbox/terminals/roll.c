#include "services/sandbox/terminals/roll.h"

#include "common/error.h"

enum { MAX_ENDED = 1000, MAX_ENDED_BYTES = 64 * 1024 * 1024, UNRECORDED_MS = 60 * 1000 };

static GMutex lock;
static GCond changed;
static GHashTable *terminals; /* id -> Terminal */
static GQueue ended;          /* of Terminal, oldest first; the table has the references */
static int64_t ended_bytes;
static int64_t last_change; /* by the clock, so that none from before a restart comes again */

static GHashTable *table(void)
{
    if (!terminals)
        terminals =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)terminal_unref);
    return terminals;
}

static Terminal *look_up(const Id *store, const char *id)
{
    Terminal *terminal = g_hash_table_lookup(table(), id);
    return terminal && g_str_equal(terminal->folder.store.text, store->text) ? terminal : NULL;
}

void roll_add(Terminal *terminal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_hash_table_insert(table(), terminal->id.text, terminal_ref(terminal));
}

Terminal *roll_find(const Folder *folder, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Terminal *terminal = look_up(&folder->store, id);
    if (terminal && g_str_equal(terminal->folder.id.text, folder->id.text))
        return terminal_ref(terminal);
    return fail_null(error, APP_ERROR_NOT_FOUND, "That terminal has ended, and its log is gone.");
}

void roll_note_change(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    last_change = MAX(last_change + 1, g_get_real_time());
    g_cond_broadcast(&changed);
}

/* Its log no longer changes, so this needs no lock of its own. */
static int64_t bytes_kept(const Terminal *terminal)
{
    return terminal->log.end - scrollback_start(&terminal->log);
}

void roll_note_end(Terminal *terminal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_queue_push_tail(&ended, terminal);
    ended_bytes += bytes_kept(terminal);
    while (ended.length > MAX_ENDED || ended_bytes > MAX_ENDED_BYTES) {
        const Terminal *oldest = g_queue_pop_head(&ended);
        ended_bytes -= bytes_kept(oldest);
        g_hash_table_remove(table(), oldest->id.text);
    }
}

int64_t roll_await_change(int64_t seen, int64_t deadline)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    while (last_change == seen && g_cond_wait_until(&changed, &lock, deadline))
        continue;
    return last_change;
}

static size_t count_finished(const Id *store, const json_t *ids)
{
    size_t n = 0;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        Terminal *terminal = look_up(store, json_string_value(json_array_get(ids, i)));
        g_autoptr(GMutexLocker) locked = terminal ? g_mutex_locker_new(&terminal->lock) : NULL;
        if (terminal)
            terminal->used_at = g_get_monotonic_time();
        n += !terminal || terminal->result;
    }
    return n;
}

json_t *roll_call(const Id *store, const json_t *ids, size_t wanted, int64_t deadline)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    while (wanted > 0 && count_finished(store, ids) < wanted &&
           g_cond_wait_until(&changed, &lock, deadline))
        continue;

    json_t *states = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        Terminal *terminal = look_up(store, json_string_value(json_array_get(ids, i)));
        if (!terminal)
            continue;
        g_autoptr(GMutexLocker) own = g_mutex_locker_new(&terminal->lock);
        json_array_append_new(states, terminal_state(terminal));
    }
    return states;
}

int roll_keep_only(const Id *store, const json_t *ids)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(ids); i++)
        g_hash_table_add(named, (void *)json_string_value(json_array_get(ids, i)));

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    GHashTableIter all;
    g_hash_table_iter_init(&all, table());
    for (void *value = NULL; g_hash_table_iter_next(&all, NULL, &value);) {
        Terminal *terminal = value;
        bool is_kept =
            g_hash_table_contains(named, terminal->id.text) && look_up(store, terminal->id.text);
        if (!is_kept && terminal->opened_at < time_after_ms(-UNRECORDED_MS))
            terminal_stop(terminal, "Closed because nothing was left that it belonged to.");
    }
    return (int)(g_hash_table_size(table()) - ended.length);
}
