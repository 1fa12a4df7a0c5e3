#include "services/chat/live/audience.h"

#include "services/chat/live/watch_state.h"

/* The pause also lets nginx pass each slice on, so that no queue builds up there either. */
enum { SLICE_WATCHES = 64, PAUSE_MS = 1 };

typedef struct {
    Take take;
    json_t *body;
} Item;

typedef struct {
    Id chat;
    GPtrArray *watches; /* of this round */
    guint n_told;
    GArray *telling; /* of Item: this round's, and the next one's */
    GArray *gathered;
} Audience;

static GHashTable *behind; /* chat id -> Audience, while a round lasts */

static void item_clear(void *item)
{
    json_decref(((Item *)item)->body);
}

static GArray *items_new(void)
{
    GArray *items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    return items;
}

static void audience_free(void *data)
{
    g_autofree Audience *audience = data;
    g_ptr_array_unref(audience->watches);
    g_array_unref(audience->telling);
    g_array_unref(audience->gathered);
}

/* Takes the body. */
static void gather(GArray *items, Take take, json_t *body)
{
    const Item *last = items->len > 0 ? &g_array_index(items, Item, items->len - 1) : NULL;
    if (last && cursor_join_pieces(last->body, body))
        json_decref(body);
    else if (body)
        g_array_append_val(items, ((Item){ take, body }));
}

static void begin_round(Audience *audience)
{
    g_ptr_array_unref(audience->watches);
    audience->watches = watch_find(audience->chat.text);
    audience->n_told = 0;
    g_array_unref(audience->telling);
    audience->telling = audience->gathered;
    audience->gathered = items_new();
}

static gboolean tell_slice(void *data)
{
    Audience *audience = data;
    if (audience->n_told == audience->watches->len)
        begin_round(audience);

    guint end = MIN(audience->n_told + SLICE_WATCHES, audience->watches->len);
    for (; audience->n_told < end; audience->n_told++)
        for (guint i = 0; i < audience->telling->len; i++) {
            const Item *item = &g_array_index(audience->telling, Item, i);
            item->take(audience->watches->pdata[audience->n_told], item->body);
        }

    if (end < audience->watches->len || audience->gathered->len > 0)
        g_timeout_add(PAUSE_MS, tell_slice, audience);
    else
        g_hash_table_remove(behind, audience->chat.text);
    return G_SOURCE_REMOVE;
}

static Audience *audience_new(const char *chat_id, GPtrArray *watches)
{
    if (!behind)
        behind = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, audience_free);
    Audience *audience = g_new(Audience, 1);
    *audience = (Audience){ id_from(chat_id), watches, 0, items_new(), items_new() };
    g_hash_table_insert(behind, audience->chat.text, audience);
    return audience;
}

void audience_tell(const BusNews *news, Take take)
{
    Audience *audience = behind ? g_hash_table_lookup(behind, news->subject_id) : NULL;
    if (audience) {
        gather(audience->gathered, take, json_loads(news->body, 0, NULL));
        return;
    }
    g_autoptr(GPtrArray) watches = watch_find(news->subject_id);
    if (watches->len == 0)
        return;
    audience = audience_new(news->subject_id, g_steal_pointer(&watches));
    gather(audience->telling, take, json_loads(news->body, 0, NULL));
    tell_slice(audience);
}

bool audience_is_behind(const char *chat_id)
{
    return behind && g_hash_table_contains(behind, chat_id);
}
