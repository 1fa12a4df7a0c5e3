#include "services/chat/model/rejections.h"

#include "common/secret.h"

enum { MAX_NOTES = 10000, KEPT_MINUTES = 30 };

/* The fault may lie with one block of reasoning or one image, which says nothing of other chats. */
enum { EXTRAS_OF_A_CHAT = EXTRA_REPLAY | EXTRA_TOOL_FILES | EXTRA_EARLIER_FILES };

typedef struct {
    unsigned extras;
    int64_t until;
} Note;

static GMutex lock;
static GHashTable *notes;

/* The key is part of it, since what is allowed may depend on the account. */
static char *subject(const Endpoint *endpoint, const Prompt *prompt, const char *chat)
{
    g_autofree char *identity = g_strjoin("\n", endpoint->preset->kind, endpoint->base_url,
                                          endpoint->api_key ?: "", prompt->model, chat, NULL);
    return secret_hash(identity);
}

static unsigned recall(const Endpoint *endpoint, const Prompt *prompt, const char *chat)
{
    g_autofree char *key = subject(endpoint, prompt, chat);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    const Note *note = g_hash_table_lookup(notes, key);
    return note && note->until > g_get_monotonic_time() ? note->extras : 0;
}

unsigned rejections_recall(const Endpoint *endpoint, const Prompt *prompt)
{
    if (!g_atomic_pointer_get(&notes))
        return 0;
    return recall(endpoint, prompt, NULL) |
           (prompt->cache_key ? recall(endpoint, prompt, prompt->cache_key) : 0);
}

static void remember(const Endpoint *endpoint, const Prompt *prompt, const char *chat,
                     unsigned extras)
{
    if (!extras)
        return;
    const Note note = { extras, g_get_monotonic_time() + KEPT_MINUTES * G_TIME_SPAN_MINUTE };
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!notes)
        g_atomic_pointer_set(&notes,
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
    if (g_hash_table_size(notes) == MAX_NOTES)
        g_hash_table_remove_all(notes);
    g_hash_table_insert(notes, subject(endpoint, prompt, chat), g_memdup2(&note, sizeof note));
}

void rejections_note(const Endpoint *endpoint, const Prompt *prompt, unsigned extras)
{
    remember(endpoint, prompt, NULL, extras & ~(unsigned)EXTRAS_OF_A_CHAT);
    if (prompt->cache_key)
        remember(endpoint, prompt, prompt->cache_key, extras & EXTRAS_OF_A_CHAT);
}
