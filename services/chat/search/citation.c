#include "services/chat/search/citation.h"

#include "common/db/rows.h"
#include "common/settings.h"

static char *link_to(const SearchHit *hit)
{
    if (hit->kind == SEARCH_PAGE)
        return g_strdup_printf("%s/wiki/%s", settings_address(), hit->subject_id);
    return g_strdup_printf("%s/documents/%s?at=%" G_GINT64_FORMAT "&to=%" G_GINT64_FORMAT,
                           settings_address(), hit->subject_id, hit->position,
                           hit->position + g_utf8_strlen(hit->text, -1));
}

/* page is 0 if it has none. */
static void append_citation(GString *out, const SearchHit *hit, int page)
{
    g_string_append_c(out, '[');
    for (const char *c = hit->title; *c; c++) {
        if (strchr("\\[]<>*`", *c))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
    }
    if (page > 0)
        g_string_append_printf(out, ", page %d", page);
    g_autofree char *link = link_to(hit);
    g_string_append_printf(out, "](%s)", link);
}

static bool find_page(Db *db, const SearchHit *hit, int *page, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT width_bucket($2::integer, page_starts) AS page FROM documents WHERE id = $1",
        DB_ARGS(hit->subject_id, DB_INT(hit->position)), error);
    if (PQntuples(rows) > 0)
        *page = (int)row_int(rows, 0, "page");
    return rows != NULL;
}

json_t *citation_describe(Db *db, const SearchHit *hit, GError **error)
{
    int page = 0;
    if (hit->kind == SEARCH_DOCUMENT && !find_page(db, hit, &page, error))
        return NULL;

    json_t *record = json_pack("{s:s, s:s, s:I, s:s, s:s}", "kind", search_kind_name(hit->kind),
                               "subject_id", hit->subject_id, "position", (json_int_t)hit->position,
                               "title", hit->title, "text", hit->text);
    if (hit->kind != SEARCH_DOCUMENT && hit->kind != SEARCH_PAGE)
        return record;

    g_autofree char *link = link_to(hit);
    g_autoptr(GString) citation = g_string_new(NULL);
    append_citation(citation, hit, page);
    json_object_update_new(record,
                           json_pack("{s:s, s:s, s:o?}", "link", link, "citation", citation->str,
                                     "page", page ? json_integer(page) : NULL));
    return record;
}
