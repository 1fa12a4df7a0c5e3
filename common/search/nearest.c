#include "common/search/nearest.h"

#include "common/db/rows.h"

enum { MAX_CACHE_BYTES = 128 << 20, ROWS_PER_READ = 20000, LEAST_STALE = 20 };

/* Counted, since it may leave the cache while it is being searched. */
typedef struct {
    char *key;
    GList link;   /* in cache.by_use */
    size_t bytes; /* as the cache has counted them; both are under its lock */
    GRWLock lock; /* for the rest */
    int64_t last_number;
    GArray *entries; /* of 64-bit words: a passage's id, then its signature */
} Shelf;

static struct {
    GMutex lock;
    GHashTable *by_key;
    GQueue by_use; /* the latest first */
    size_t bytes;
} cache;

static void shelf_clear(void *data)
{
    Shelf *shelf = data;
    g_free(shelf->key);
    g_rw_lock_clear(&shelf->lock);
    g_array_unref(shelf->entries);
}

static void shelf_release(Shelf *shelf)
{
    g_atomic_rc_box_release_full(shelf, shelf_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_release)

/* Call with the cache's lock held. */
static void evict_past_limit(void)
{
    while (cache.bytes > MAX_CACHE_BYTES && cache.by_use.length > 1) {
        Shelf *oldest = g_queue_pop_tail_link(&cache.by_use)->data;
        cache.bytes -= oldest->bytes;
        g_hash_table_remove(cache.by_key, oldest->key);
        shelf_release(oldest);
    }
}

static Shelf *shelf_get(const char *model_id, const char *name, size_t entry_size, size_t n_entries)
{
    g_autofree char *key = g_strconcat(model_id, name, NULL);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&cache.lock);
    cache.by_key = cache.by_key ?: g_hash_table_new(g_str_hash, g_str_equal);

    Shelf *shelf = g_hash_table_lookup(cache.by_key, key);
    if (shelf) {
        g_queue_unlink(&cache.by_use, &shelf->link);
    } else {
        shelf = g_atomic_rc_box_new0(Shelf);
        shelf->key = g_steal_pointer(&key);
        shelf->link.data = shelf;
        shelf->entries = g_array_new(false, false, (guint)entry_size);
        g_rw_lock_init(&shelf->lock);
        g_hash_table_insert(cache.by_key, shelf->key, shelf);
    }
    g_queue_push_head_link(&cache.by_use, &shelf->link);
    cache.bytes -= shelf->bytes;
    shelf->bytes = sizeof *shelf + entry_size * n_entries;
    cache.bytes += shelf->bytes;
    evict_past_limit();
    return g_atomic_rc_box_acquire(shelf);
}

/* Deleted passages stay until they are a fifth of the shelf. */
static bool is_stale(const Shelf *shelf, int64_t n_passages)
{
    return shelf->entries->len > n_passages + n_passages / 4 + LEAST_STALE;
}

static bool needs_reading(Shelf *shelf, const PGresult *shelves, int row)
{
    g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&shelf->lock);
    return shelf->last_number < row_int(shelves, row, "last_embedded") ||
           is_stale(shelf, row_int(shelves, row, "n_passages"));
}

typedef struct {
    Db *db;
    const PGresult *shelves;
    const char *model_id;
    GBytes *signature;
    guint limit;
} Search;

static bool catch_up(const Search *search, Shelf *shelf, int row, bool afresh, GError **error)
{
    const PGresult *shelves = search->shelves;
    g_autoptr(GRWLockWriterLocker) locked = g_rw_lock_writer_locker_new(&shelf->lock);
    if (afresh || is_stale(shelf, row_int(shelves, row, "n_passages"))) {
        g_array_set_size(shelf->entries, 0);
        shelf->last_number = 0;
    }
    while (shelf->last_number < row_int(shelves, row, "last_embedded")) {
        g_autoptr(PGresult) rows = db_query(
            search->db,
            "SELECT max(number)::text AS last, string_agg(int8send(passage_id) || signature, '') AS entries"
            " FROM (SELECT * FROM embeddings WHERE shelf = $1 AND number > $2"
            "  AND model_id = $3 ORDER BY number LIMIT $4) e HAVING count(*) > 0",
            (DbArgs){ DB_VALUES(row_text(shelves, row, "shelf"), DB_INT(shelf->last_number),
                                search->model_id, DB_INT(ROWS_PER_READ)),
                      .raw_results = true },
            error);
        if (PQntuples(rows) == 0)
            return rows != NULL;
        g_autoptr(GBytes) entries = row_bytes(rows, 0, "entries");
        g_array_append_vals(
            shelf->entries, g_bytes_get_data(entries, NULL),
            (guint)(g_bytes_get_size(entries) / g_array_get_element_size(shelf->entries)));
        shelf->last_number = row_int(rows, 0, "last");
    }
    return true;
}

typedef struct {
    uint64_t id;
    int distance;
} Neighbour;

/* The nearest so far, in order. */
typedef struct {
    Neighbour *all;
    guint length;
    guint limit;
} Neighbours;

static void admit(Neighbours *nearest, Neighbour newcomer)
{
    guint place = nearest->length < nearest->limit ? nearest->length++ : nearest->length - 1;
    for (; place > 0 && nearest->all[place - 1].distance > newcomer.distance; place--)
        nearest->all[place] = nearest->all[place - 1];
    nearest->all[place] = newcomer;
}

#ifdef __x86_64__
__attribute__((target("popcnt")))
#endif
static void
scan(Shelf *shelf, const uint64_t *signature, size_t n_words, Neighbours *nearest)
{
    g_autoptr(GRWLockReaderLocker) locked = g_rw_lock_reader_locker_new(&shelf->lock);
    const uint64_t *entry = (const uint64_t *)shelf->entries->data;
    for (guint i = 0; i < shelf->entries->len; i++, entry += n_words + 1) {
        int distance = 0;
        for (size_t word = 0; word < n_words; word++)
            distance += __builtin_popcountll(entry[word + 1] ^ signature[word]);
        if (nearest->length < nearest->limit ||
            distance < nearest->all[nearest->limit - 1].distance)
            admit(nearest, (Neighbour){ GUINT64_FROM_BE(entry[0]), distance });
    }
}

static char *find_ids(const Search *search, bool afresh, GError **error)
{
    const PGresult *shelves = search->shelves;
    const size_t size = g_bytes_get_size(search->signature);
    g_autofree Neighbour *all = g_new0(Neighbour, search->limit);
    Neighbours nearest = { all, 0, search->limit };

    for (int row = 0; row < PQntuples(shelves); row++) {
        g_autoptr(Shelf) shelf =
            shelf_get(search->model_id, row_text(shelves, row, "shelf"), sizeof(uint64_t) + size,
                      (size_t)row_int(shelves, row, "n_passages"));
        if ((afresh || needs_reading(shelf, shelves, row)) &&
            !catch_up(search, shelf, row, afresh, error))
            return NULL;
        scan(shelf, g_bytes_get_data(search->signature, NULL), size / sizeof(uint64_t), &nearest);
    }

    GString *ids = g_string_new("{");
    for (guint i = 0; i < nearest.length; i++)
        g_string_append_printf(ids, "%s%" G_GUINT64_FORMAT, i ? "," : "", all[i].id);
    return g_string_free(g_string_append_c(ids, '}'), false);
}

/* A deleted document's passages are near each other, so they could crowd out all the rest. */
char *nearest_find(Db *db, const PGresult *shelves, const char *model_id, const Vector *question,
                   guint limit, GError **error)
{
    g_autoptr(GBytes) signature = vector_signature(question);
    const Search search = { db, shelves, model_id, signature, limit };
    g_autofree char *ids = find_ids(&search, false, error);
    g_autoptr(PGresult) rows =
        ids ? db_query(
                  db,
                  "SELECT count(*) * 2 < cardinality($1::bigint[]) AS are_gone FROM embeddings WHERE passage_id = ANY ($1)",
                  DB_ARGS(ids), error)
            : NULL;
    if (!rows)
        return NULL;
    return row_bool(rows, 0, "are_gone") ? find_ids(&search, true, error) : g_steal_pointer(&ids);
}
