/* passages.c - Searches memories, documents and wiki pages together, as an agent's recall does. */
#include "common/api/page.h"
#include "common/search/scope.h"
#include "services/chat/operations.h"
#include "services/chat/search/ask.h"

#define KIND_FIELD "kind", FIELD_TEXT, .choices = "memory document page"

static const Shape passage_query = {
    .fields = FIELDS({ "q", FIELD_LINE, .max = 500, .about = "A question, or some words." },
                     { KIND_FIELD, .optional = true, .about = "Only those of this kind." },
                     { "scope", FIELD_TEXT, .choices = SCOPE_CHOICES, .optional = true,
                       .about = "Only those of this scope." },
                     { "limit", FIELD_INTEGER, .fallback = "10", .min = 1, .max = SEARCH_MAX_HITS,
                       .about = "The most passages to return." }),
};

static const Shape passage_shape = {
    .name = "PassageHit",
    .columns = "kind title text",
    .fields = FIELDS({ KIND_FIELD, .about = "What it is a part of." },
                     { "subject_id", FIELD_ID, .about = "That memory, document or wiki page." },
                     { "position", FIELD_INTEGER, .about = "How many characters come before it." },
                     { "title", FIELD_TEXT, .about = "The subject's; may be empty." },
                     { "text", FIELD_TEXT, .about = "The passage." },
                     { "score", FIELD_NUMBER, .about = "Compares it with the others here." }),
};

static json_t *search_passages(Request *request, GError **error)
{
    SearchQuery query = {
        .person = request->user.text,
        .every_project = true,
        .scope = request_text(request, "scope"),
        .words = request_text(request, "q"),
        .limit = (int)json_get_int(request->input, "limit"),
    };
    const char *wanted = request_text(request, "kind");
    for (SearchKind kind = SEARCH_MEMORY; kind <= SEARCH_PAGE; kind <<= 1)
        if (!wanted || g_str_equal(wanted, search_kind_name(kind)))
            query.kinds |= kind;

    g_autoptr(GPtrArray) hits = search_ask(request->db, &query, NULL, NULL, error);
    if (!hits)
        return NULL;
    json_t *items = json_array();
    for (guint i = 0; i < hits->len; i++) {
        const SearchHit *hit = hits->pdata[i];
        json_array_append_new(
            items, json_pack("{s:s, s:s, s:I, s:s, s:s, s:f}", "kind", search_kind_name(hit->kind),
                             "subject_id", hit->subject_id, "position", (json_int_t)hit->position,
                             "title", hit->title, "text", hit->text, "score", hit->score));
    }
    return page_whole(items);
}

const Operation passage_operations[] = {
    { "GET", "/api/passages", "passages search", ACCESS_VIEWER, search_passages,
      "Search your memories, documents and wiki pages, the best match first",
      .query = &passage_query, .output = &passage_shape, .list = true },
    { 0 },
};
