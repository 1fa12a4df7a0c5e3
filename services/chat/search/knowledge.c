/* knowledge.c - People's search of documents and the wiki. */
#include "common/api/page.h"
#include "services/chat/operations.h"
#include "services/chat/search/ask.h"
#include "services/chat/search/citation.h"

static const Shape passage_shape = {
    .name = "Passage",
    .columns = "title page link text",
    .fields = FIELDS(
        { "kind", FIELD_TEXT, .choices = "document page", .about = "A document or a wiki page." },
        { "subject_id", FIELD_ID, .about = "Its id." },
        { "title", FIELD_TEXT, .about = "Its title." },
        { "position", FIELD_INTEGER, .about = "How many of its characters come before the text." },
        { "page", FIELD_INTEGER, .nullable = true, .about = "Of a PDF." },
        { "link", FIELD_TEXT, .about = "Opens it at this passage." },
        { "citation", FIELD_TEXT, .about = "That link in Markdown, as agents give it." },
        { "text", FIELD_TEXT, .about = "The passage." }),
};

static unsigned kinds_named(const char *name)
{
    if (!name)
        return SEARCH_DOCUMENT | SEARCH_PAGE;
    return g_str_equal(name, search_kind_name(SEARCH_PAGE)) ? SEARCH_PAGE : SEARCH_DOCUMENT;
}

static json_t *search_knowledge(Request *request, GError **error)
{
    const SearchQuery query = {
        .person = request->user.text,
        .every_project = true,
        .kinds = kinds_named(request_text(request, "only")),
        .words = request_text(request, "q"),
        .limit = (int)json_get_int(request->input, "limit"),
    };
    g_autoptr(GPtrArray) hits = search_ask(request->db, &query, NULL, NULL, error);
    if (!hits)
        return NULL;

    json_auto_t *items = json_array();
    for (unsigned i = 0; i < hits->len; i++)
        if (json_array_append_new(items, citation_describe(request->db, hits->pdata[i], error)) < 0)
            return NULL;
    return page_whole(json_incref(items));
}

const Operation knowledge_operations[] = {
    { "GET", "/api/knowledge", "knowledge search", ACCESS_VIEWER, search_knowledge,
      "Find passages in documents and wiki pages, the best first",
      .query = SHAPE({ "q", FIELD_LINE, .max = 1000, .about = "A question, or some words." },
                     { "only", FIELD_TEXT, .choices = "document page", .optional = true,
                       .about = "Search only documents, or only the wiki." },
                     { "limit", FIELD_INTEGER, .fallback = "10", .min = 1, .max = SEARCH_MAX_HITS,
                       .about = "The most passages to return." }),
      .output = &passage_shape, .list = true },
    { 0 },
};
