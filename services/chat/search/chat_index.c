#include "services/chat/search/chat_index.h"

#include "common/db/rows.h"
#include "common/search/words.h"

/* A longer message is marked like one with a cut word, so that every search reads it. */
enum { MESSAGES_PER_BATCH = 100, MAX_MESSAGE_BYTES = 64 << 10, CHATS_PER_TURN = 50 };

static struct {
    GThreadPool *thread;
    GMutex lock;
    GHashTable *waiting; /* people's ids; NULL once stopped */
} indexer;

static const char stale_sql[] =
    "SELECT id FROM chats c WHERE owner_id = $1 AND NOT one_off"
    " AND version > coalesce((SELECT version FROM indexed_chats WHERE chat_id = c.id), 0) LIMIT $2";

static const char unread_sql[] =
    "SELECT c.version AS chat_version, m.* FROM chats c LEFT JOIN LATERAL ("
    " SELECT id, version, CASE WHEN octet_length(text) <= $3 THEN text ||"
    "  CASE WHEN has_attachments THEN file_names_of(id) ELSE '' END END AS text"
    " FROM messages m WHERE chat_id = c.id"
    " AND version > coalesce((SELECT version FROM indexed_chats WHERE chat_id = c.id), 0)"
    " ORDER BY version LIMIT $2) m ON true WHERE c.id = $1 ORDER BY m.version";

/* A crash may lose this, since the next search does it again. */
static const char store_sql[] =
    "WITH chat AS (SELECT id, shelf_of('chat', owner_id) AS shelf FROM chats WHERE id = $1"
    "  FOR KEY SHARE),"
    " added AS (INSERT INTO passages (subject_id, position, shelf, message_id, weight, words, title, text)"
    "  SELECT m.id, 0, shelf, m.id, 1, strip(words) || array_to_tsvector(ARRAY[shelf]), '', ''"
    "  FROM chat, json_to_recordset($3) AS m (id uuid, words tsvector),"
    "  LATERAL (SELECT FROM messages WHERE id = m.id FOR KEY SHARE) kept ON CONFLICT DO NOTHING)"
    " INSERT INTO indexed_chats AS i SELECT id, $2 FROM chat"
    " ON CONFLICT (chat_id) DO UPDATE SET version = greatest(i.version, excluded.version)"
    " RETURNING set_config('synchronous_commit', 'off', true)";

static char *list_words(const PGresult *messages)
{
    json_auto_t *list = json_array();
    for (int row = 0; row < PQntuples(messages) && row_text(messages, row, "id"); row++) {
        const char *text = row_text(messages, row, "text");
        g_autoptr(GString) words = g_string_new(text ? "" : WORD_CUT);
        words_append(words, text ?: "", "");
        json_array_append_new(list, json_pack("{s:s, s:s}", "id", row_text(messages, row, "id"),
                                              "words", words->str));
    }
    return json_format(list);
}

/* Indexes a batch of the chat's messages, and says whether it may have more. */
static bool index_batch(Db *db, const char *chat_id, bool *has_more, GError **error)
{
    g_autoptr(PGresult) messages =
        db_query(db, unread_sql,
                 DB_ARGS(chat_id, DB_INT(MESSAGES_PER_BATCH), DB_INT(MAX_MESSAGE_BYTES)), error);
    const int n_messages = PQntuples(messages);
    if (n_messages == 0)
        return messages != NULL;

    const bool is_full = n_messages == MESSAGES_PER_BATCH;
    *has_more |= is_full;
    g_autofree char *list = list_words(messages);
    const char *version = row_text(messages, n_messages - 1, is_full ? "version" : "chat_version");
    return db_exec(db, store_sql, DB_ARGS(chat_id, version, list), error);
}

/* True if the person is to be dealt with now. */
static bool take_turn(const char *person_id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&indexer.lock);
    return indexer.waiting && g_hash_table_remove(indexer.waiting, person_id);
}

static bool is_stopped(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&indexer.lock);
    return !indexer.waiting;
}

/* Someone with many chats goes to the back of the line after some of them. */
static void index_person(void *person, void *data G_GNUC_UNUSED)
{
    g_autofree char *person_id = person;
    if (!take_turn(person_id))
        return;

    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    db_set_lane(db, "chat index");
    g_autoptr(PGresult) chats =
        db_query(db, stale_sql, DB_ARGS(person_id, DB_INT(CHATS_PER_TURN)), &error);
    bool has_more = PQntuples(chats) == CHATS_PER_TURN;
    for (int row = 0; row < PQntuples(chats) && !error && !is_stopped(); row++)
        index_batch(db, row_text(chats, row, "id"), &has_more, &error);

    if (error)
        g_message("cannot index chats: %s", error->message);
    else if (has_more)
        chat_index_refresh(person_id);
}

void chat_index_refresh(const char *person_id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&indexer.lock);
    if (indexer.waiting && g_hash_table_add(indexer.waiting, g_strdup(person_id)))
        g_thread_pool_push(indexer.thread, g_strdup(person_id), NULL);
}

void chat_index_start(void)
{
    indexer.waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    indexer.thread = g_thread_pool_new(index_person, NULL, 1, false, NULL);
}

void chat_index_stop(void)
{
    g_mutex_lock(&indexer.lock);
    g_clear_pointer(&indexer.waiting, g_hash_table_unref);
    g_mutex_unlock(&indexer.lock);
    g_thread_pool_free(indexer.thread, false, true);
}
