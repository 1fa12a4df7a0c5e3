#include "services/chat/live/ticket.h"

/* One nginx holds about 12,000. */
enum { MAX_STREAMS_EACH = 2000 };

static GMutex lock;
static GHashTable *counts; /* person's id -> int, above zero */

/* Gives the new count. */
static int add(const Id *person, int change)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    counts = counts ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int *count = g_hash_table_lookup(counts, person->text);
    if (!count)
        g_hash_table_insert(counts, g_strdup(person->text), count = g_new0(int, 1));
    const int sum = *count += change;
    if (sum == 0)
        g_hash_table_remove(counts, person->text);
    return sum;
}

Ticket *ticket_new(const Request *request, GError **error)
{
    g_autoptr(Ticket) ticket = g_new0(Ticket, 1);
    ticket->person = request->user;
    if (add(&ticket->person, 1) > MAX_STREAMS_EACH && request->access != ACCESS_ADMIN)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "You may have at most %d event streams open. Close some first.",
                         MAX_STREAMS_EACH);
    return g_steal_pointer(&ticket);
}

void ticket_free(void *data)
{
    g_autofree Ticket *ticket = data;
    add(&ticket->person, -1);
    json_decref(ticket->open_runs);
}
