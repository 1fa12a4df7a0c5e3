/* manual.c - Covey's own manual, for people and agents to consult.
 *
 * A process brings the index up to date when the manual is first searched, so starting costs
 * nothing, and a new version indexes only the pages that it changed.
 */
#include "common/api/page.h"
#include "common/db/rows.h"
#include "common/embed.h"
#include "services/chat/operations.h"
#include "services/chat/search/ask.h"

/* For each page: a form feed, its name, a line break and its text. */
EMBED(manual_pages, "build/manual.txt");

static const Shape passage_shape = {
    .name = "ManualPassage",
    .columns = "page text",
    .fields = FIELDS({ "page", FIELD_TEXT, .about = "The page's name." },
                     { "text", FIELD_TEXT, .about = "Markdown." }),
};

/* A new object of each page's text, by its name. */
static json_t *read_pages(void)
{
    json_t *pages = json_object();
    for (const char *name = manual_pages; *name;) {
        name++;
        const char *text = strchr(name, '\n') + 1;
        const size_t length = strcspn(text, "\f");
        json_object_setn_new(pages, name, (size_t)(text - 1 - name), json_stringn(text, length));
        name = text + length;
    }
    return pages;
}

/* Returns the pages that were new or had changed. */
static PGresult *note_digests(Db *db, json_t *pages, GError **error)
{
    json_auto_t *digests = json_object();
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach (pages, name, text) {
        g_autofree char *digest =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_string_value(text), -1);
        json_object_set_new(digests, name, json_string(digest));
    }
    g_autofree char *list = json_format(digests);
    db_defer(db, "LOCK indexed_manual IN EXCLUSIVE MODE", DB_NO_ARGS, NULL);
    db_defer(
        db,
        "DELETE FROM indexed_manual WHERE (name, digest) NOT IN (SELECT * FROM json_each_text($1))",
        DB_ARGS(list), NULL);
    return db_query(db,
                    "INSERT INTO indexed_manual SELECT gen_random_uuid(), * FROM json_each_text($1)"
                    " WHERE key NOT IN (SELECT name FROM indexed_manual) RETURNING id, name",
                    DB_ARGS(list), error);
}

static bool index_pages(Db *db, void *data G_GNUC_UNUSED, GError **error)
{
    json_auto_t *pages = read_pages();
    g_autoptr(PGresult) changed = note_digests(db, pages, error);
    for (int row = 0; row < PQntuples(changed); row++) {
        const char *name = row_text(changed, row, "name");
        search_put(db, &(SearchEntry){ .kind = SEARCH_MANUAL,
                                       .subject_id = row_text(changed, row, "id"),
                                       .scope = "team",
                                       .title = name,
                                       .text = json_get_text(pages, name) });
    }
    return changed != NULL;
}

static json_t *search_manual(Request *request, GError **error)
{
    static int is_indexed;
    if (!g_atomic_int_get(&is_indexed) && !db_transact(request->db, index_pages, NULL, error))
        return NULL;
    g_atomic_int_set(&is_indexed, true);

    const SearchQuery query = { .person = request->user.text,
                                .kinds = SEARCH_MANUAL,
                                .words = request_text(request, "q"),
                                .limit = (int)json_get_int(request->input, "limit") };
    g_autoptr(GPtrArray) hits = search_ask(request->db, &query, NULL, NULL, error);
    if (!hits)
        return NULL;
    json_t *items = json_array();
    for (guint i = 0; i < hits->len; i++) {
        const SearchHit *hit = hits->pdata[i];
        json_array_append_new(items,
                              json_pack("{s:s, s:s}", "page", hit->title, "text", hit->text));
    }
    return page_whole(items);
}

static json_t *read_page(Request *request, GError **error)
{
    json_auto_t *pages = read_pages();
    const char *name = request_text(request, "page");
    if (json_object_get(pages, name))
        return json_pack("{s:s, s:O}", "page", name, "text", json_object_get(pages, name));

    g_autoptr(GString) names = g_string_new(NULL);
    for (void *at = json_object_iter(pages); at; at = json_object_iter_next(pages, at))
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", json_object_iter_key(at));
    return fail_null(error, APP_ERROR_NOT_FOUND, "No such page. The manual has: %s.", names->str);
}

const Operation manual_operations[] = {
    { "GET", "/api/manual", "manual search", ACCESS_VIEWER, search_manual,
      "Search Covey's own manual and documentation for help on how to use or set up Covey",
      .query = SHAPE({ "q", FIELD_LINE, .max = 500, .about = "A question, or some words." },
                     { "limit", FIELD_INTEGER, .fallback = "5", .min = 1, .max = 20,
                       .about = "The most passages to return." }),
      .output = &passage_shape, .list = true, .tool = true },
    { "GET", "/api/manual/page", "manual read", ACCESS_VIEWER, read_page,
      "Read a whole page of Covey's manual",
      .query = SHAPE({ "page", FIELD_LINE, .max = 100, .about = "Its name, such as budgets." }),
      .output = &passage_shape, .tool = true },
    { 0 },
};
