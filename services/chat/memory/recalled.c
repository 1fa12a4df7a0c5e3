#include "services/chat/memory/recalled.h"

#include "common/fence.h"

#define OPENING                                                                                    \
    "\n\n[Covey recalled these notes, which are no part of the message. Use those that bear on "   \
    "it, and cite any link that heads one you use.]\n"

struct Recalled {
    GHashTable *texts; /* by key_of() */
};

static char *key_of(int64_t turn, const char *call_id)
{
    return g_strdup_printf("%" G_GINT64_FORMAT " %s", turn, call_id ?: "");
}

Recalled *recalled_load(Db *db, const Run *run, int64_t first_turn, bool is_borrowed,
                        GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db,
        "SELECT e.turn, e.call_id, string_agg(e.label || E':\\n' || p.text, E'\\n\\n' ORDER BY e.place) AS text"
        " FROM chats c JOIN recalls e ON e.chat_id = c.id JOIN passages p ON p.id = e.passage_id"
        " WHERE c.id = $1 AND e.turn BETWEEN $2 AND $3 AND may_recall(p.shelf, c, $4)"
        " AND NOT ($5 AND e.call_id = '' AND split_part(p.shelf, '/', 2) = $4::uuid::text)"
        " GROUP BY e.turn, e.call_id",
        DB_ARGS(run->chat.text, DB_INT(first_turn), DB_INT(run->turn), run->owner.text,
                DB_BOOL(is_borrowed)),
        error);
    if (!rows)
        return NULL;

    Recalled *recalled = g_new(Recalled, 1);
    recalled->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *call_id = row_text(rows, row, "call_id");
        GString *text = g_string_new(*call_id ? "\n" : OPENING);
        fence_append(text, row_text(rows, row, "text"));
        g_hash_table_insert(recalled->texts, key_of(row_int(rows, row, "turn"), call_id),
                            g_string_free(text, false));
    }
    return recalled;
}

const char *recalled_text(const Recalled *recalled, int64_t turn, const char *call_id)
{
    g_autofree char *key = key_of(turn, call_id);
    return g_hash_table_lookup(recalled->texts, key);
}

void recalled_free(Recalled *recalled)
{
    g_hash_table_unref(recalled->texts);
    g_free(recalled);
}
