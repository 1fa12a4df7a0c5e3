/* planted.c - Faults for planted.test.ts to see reported, and sound code that must not be.
 *
 * With PLANTED=NAME, a program first does that deed on two threads, and then goes on as usual.
 */
#include "tests/threads/containers.h"
#include "tests/threads/wrap.h"

#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*act)(bool is_first);
} Deed;

static struct {
    GMutex locks[2];
    int number;
    GHashTable *table;
    json_t *object;
    json_t *holders[2]; /* of one member */
    int *box;
    GAsyncQueue *queue;
    int sockets[2];
} shared;

/* Faults */

static void count(bool is_first G_GNUC_UNUSED)
{
    shared.number++;
}

static void count_under_own_lock(bool is_first)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&shared.locks[is_first]);
    count(is_first);
}

static void count_around_socket(bool is_first)
{
    char byte = 0;
    if (!is_first)
        recv(shared.sockets[0], &byte, 1, 0);
    count(is_first);
    if (is_first)
        send(shared.sockets[1], &byte, 1, 0);
}

static void use_table(bool is_first)
{
    if (is_first)
        g_hash_table_add(shared.table, &shared);
    else
        g_hash_table_contains(shared.table, &shared);
}

static void use_object(bool is_first)
{
    if (is_first)
        json_object_del(shared.object, "key");
    else
        shared.number = (int)json_object_size(shared.object);
}

static void lock_both(bool is_first)
{
    g_autoptr(GMutexLocker) outer = g_mutex_locker_new(&shared.locks[is_first]);
    g_autoptr(GMutexLocker) inner = g_mutex_locker_new(&shared.locks[!is_first]);
}

/* Sound code */

static void count_under_lock(bool is_first)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&shared.locks[0]);
    count(is_first);
}

static void count_around_queue(bool is_first)
{
    if (!is_first)
        g_async_queue_pop(shared.queue);
    count(is_first);
    if (is_first)
        g_async_queue_push(shared.queue, &shared);
}

static void read_after_once(bool is_first G_GNUC_UNUSED)
{
    static char *text;
    if (g_once_init_enter(&text))
        g_once_init_leave(&text, g_strdup("text"));
    g_free(g_strdup(text));
}

static void drop_references(bool is_first)
{
    g_assert(*shared.box == 0);
    g_atomic_rc_box_release(shared.box);
    g_free(g_strdup(json_string_value(json_array_get(shared.holders[is_first], 0))));
    json_decref(shared.holders[is_first]);
}

static const Deed deeds[] = {
    { "no-lock", count },
    { "two-locks", count_under_own_lock },
    { "socket", count_around_socket },
    { "table", use_table },
    { "json", use_object },
    { "lock-order", lock_both },
    { "one-lock", count_under_lock },
    { "queue", count_around_queue },
    { "once", read_after_once },
    { "references", drop_references },
};

/* Relaxed, so the threads take turns in a way that gives ThreadSanitizer no order. */
static int n_done;

static void *act_first(void *deed)
{
    ((const Deed *)deed)->act(true);
    __atomic_store_n(&n_done, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void perform(const Deed *deed)
{
    json_auto_t *member = json_string("member");
    shared.table = g_hash_table_new(NULL, NULL);
    shared.object = json_object();
    shared.holders[0] = json_pack("[O]", member);
    shared.holders[1] = json_pack("[o]", g_steal_pointer(&member));
    shared.box = g_atomic_rc_box_acquire(g_atomic_rc_box_new0(int));
    shared.queue = g_async_queue_new();
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, shared.sockets);

    GThread *first = g_thread_new("planted", act_first, (void *)deed);
    while (__atomic_load_n(&n_done, __ATOMIC_RELAXED) == 0)
        g_thread_yield();
    deed->act(false);
    g_thread_join(first);
    g_printerr("Did %s.\n", deed->name);
}

int main(int argc, char **argv);

WRAP(main);
int WRAPPER(main)(int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(deeds); i++)
        if (g_strcmp0(g_getenv("PLANTED"), deeds[i].name) == 0)
            perform(&deeds[i]);
    return REAL(main)(argc, argv);
}
