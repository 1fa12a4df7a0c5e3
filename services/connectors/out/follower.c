#include "services/connectors/out/follower.h"

#include "common/chat/chat.h"
#include "common/redis/bus.h"

enum { ENOUGH_BYTES = 32 * 1024 };

struct Follower {
    Id chat;
    int64_t draft;
    GString *text;
    bool has_gap; /* it needs the text from the start */
};

static GMutex lock;
static GHashTable *followers; /* chat id -> its latest Follower */

static void on_piece(const BusNews *news)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Follower *follower = g_hash_table_lookup(followers, news->subject_id);
    json_auto_t *piece =
        follower && follower->text->len < ENOUGH_BYTES ? json_loads(news->body, 0, NULL) : NULL;
    if (!piece || json_get_int(piece, "draft") != follower->draft)
        return;

    const char *text = json_get_text(piece, "text");
    size_t at = (size_t)json_get_int(piece, "text_at");
    follower->has_gap = at > follower->text->len;
    if (!follower->has_gap && at + strlen(text) > follower->text->len)
        g_string_append(g_string_truncate(follower->text, at), text);
}

void follower_init(void)
{
    followers = g_hash_table_new(g_str_hash, g_str_equal);
    bus_listen(NEWS_PIECE_OUT, on_piece);
}

Follower *follower_new(const Id *chat, int64_t draft)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){ *chat, draft, g_string_new(NULL), false };

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_hash_table_replace(followers, follower->chat.text, follower);
    bus_publish(NEWS_AGAIN, "", chat->text, NULL);
    return follower;
}

char *follower_text(Follower *follower)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (follower->has_gap)
        bus_publish(NEWS_AGAIN, "", follower->chat.text, NULL);
    return g_strdup(follower->text->str);
}

void follower_free(Follower *follower)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (g_hash_table_lookup(followers, follower->chat.text) == follower)
        g_hash_table_remove(followers, follower->chat.text);
    g_string_free(follower->text, true);
    g_free(follower);
}
