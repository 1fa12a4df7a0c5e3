#include "services/chat/live/draft.h"

#include "common/redis/bus.h"

struct Draft {
    Run run;
    GMutex lock; /* keeps its pieces in order when the main loop publishes one too */
    GString *text;
    GString *reasoning;
};

static GMutex drafts_lock;
static GHashTable *drafts; /* chat id -> its latest Draft in this process */

/* Call with the draft's lock held. */
static void publish_from(const Draft *draft, size_t text_at, size_t reasoning_at)
{
    if (text_at == draft->text->len && reasoning_at == draft->reasoning->len)
        return;
    json_auto_t *piece =
        json_pack("{s:I, s:s, s:s, s:I, s:s, s:I}", "draft", (json_int_t)draft->run.draft, "run_id",
                  draft->run.id.text, "text", draft->text->str + text_at, "text_at",
                  (json_int_t)text_at, "reasoning", draft->reasoning->str + reasoning_at,
                  "reasoning_at", (json_int_t)reasoning_at);
    bus_publish(draft->run.has_conversation ? NEWS_PIECE_OUT : NEWS_PIECE, draft->run.owner.text,
                draft->run.chat.text, piece);
}

static void on_again(const BusNews *news)
{
    g_autoptr(GMutexLocker) listed = g_mutex_locker_new(&drafts_lock);
    Draft *draft = g_hash_table_lookup(drafts, news->subject_id);
    if (!draft)
        return;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&draft->lock);
    publish_from(draft, 0, 0);
}

void draft_init(void)
{
    drafts = g_hash_table_new(g_str_hash, g_str_equal);
    bus_listen(NEWS_AGAIN, on_again);
}

void draft_ask_again(const char *chat_id)
{
    bus_publish(NEWS_AGAIN, "", chat_id, NULL);
}

Draft *draft_new(const Run *run)
{
    Draft *draft = g_new0(Draft, 1);
    draft->run = *run;
    draft->text = g_string_new(NULL);
    draft->reasoning = g_string_new(NULL);

    /* A cancelled run's worker may not have noticed yet, so a chat can briefly have two. */
    g_autoptr(GMutexLocker) listed = g_mutex_locker_new(&drafts_lock);
    const Draft *other = g_hash_table_lookup(drafts, run->chat.text);
    if (!other || other->run.draft < run->draft)
        g_hash_table_replace(drafts, draft->run.chat.text, draft);
    return draft;
}

void draft_extend(Draft *draft, const GString *text, const GString *reasoning)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&draft->lock);
    size_t text_at = draft->text->len;
    size_t reasoning_at = draft->reasoning->len;
    g_string_append(draft->text, text->str + text_at);
    g_string_append(draft->reasoning, reasoning->str + reasoning_at);
    publish_from(draft, text_at, reasoning_at);
}

void draft_free(Draft *draft)
{
    g_mutex_lock(&drafts_lock);
    if (g_hash_table_lookup(drafts, draft->run.chat.text) == draft)
        g_hash_table_remove(drafts, draft->run.chat.text);
    g_mutex_unlock(&drafts_lock);

    g_mutex_clear(&draft->lock);
    g_string_free(draft->text, true);
    g_string_free(draft->reasoning, true);
    g_free(draft);
}
