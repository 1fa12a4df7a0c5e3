/* pages.c - The operations on the wiki. */
#include "common/api/page.h"
#include "services/storage/operations.h"
#include "services/storage/wiki/links.h"
#include "services/storage/wiki/save.h"

enum { MAX_TEXT_CHARS = 200 * 1000 };

/* Of the graph. Each link costs a look-up, and a line for the browser to lay out. */
enum { MAX_DRAWN = 300, MAX_DRAWN_LINKS = 30 * 1000 };

#define EDIT_COLUMNS                                                                               \
    "v.version, v.title, v.by_agent, v.created_at AS updated_at,"                                  \
    " (SELECT name FROM users WHERE id = v.author_id) AS author"
#define ENTRY_COLUMNS "p.id, p.owner_id, p.scope, p.project_id, " EDIT_COLUMNS
#define FROM_LATEST                                                                                \
    " FROM wiki_pages p JOIN wiki_versions v ON (v.page_id, v.version) = (p.id, p.version)"

/* These take the person as $1. A page is many people's work, so few may delete it. */
#define IS_READABLE " may_read(p.scope, p.owner_id, p.project_id, $1)"
#define RIGHTS_COLUMNS                                                                             \
    " may_write_in(p.project_id, $1) AS may_edit, may_write_in(p.project_id, $1)"                  \
    " AND (p.owner_id = $1 OR p.scope = 'team' AND is_admin($1) OR EXISTS ("                       \
    "  SELECT FROM projects WHERE id = p.project_id AND owner_id = $1)) AS may_delete"

#define TITLE_FIELD "title", FIELD_LINE, .max = WIKI_MAX_NAME_CHARS, .about = "What links call it."
#define TEXT_FIELD                                                                                 \
    "text", FIELD_TEXT,                                                                            \
        .max = MAX_TEXT_CHARS,                                                                     \
        .about = "All of it, in Markdown. [[Title]] or [[Title|words]] links to a page."
#define ALIASES_FIELD                                                                              \
    "aliases", FIELD_LINE, .list = true, .max = WIKI_MAX_NAME_CHARS,                               \
                           .max_items = WIKI_MAX_ALIASES,                                          \
                           .about = "Other names that lead to it. An old title becomes one."
#define EDIT_FIELDS                                                                                \
    { "version", FIELD_INTEGER, .about = "Counts its edits, from 1." }, { TITLE_FIELD },           \
        { "author", FIELD_TEXT, .about = "Who saved this version." },                              \
        { "by_agent", FIELD_BOOLEAN, .about = "Whether an agent did that for them." },             \
    {                                                                                              \
        "updated_at", FIELD_TIME, .about = "When."                                                 \
    }
#define VERSION_FIELD "version", FIELD_INTEGER, .min = 1, .max = G_MAXINT

static const Shape link_shape = {
    .name = "WikiLink",
    .fields = FIELDS({ "title", FIELD_TEXT, .about = "The name that is linked." },
                     { "id", FIELD_ID, .nullable = true, .about = "Its page, if there is one." }),
};

#define LINKS_FIELD                                                                                \
    "links", FIELD_RECORD, .shape = &link_shape, .list = true, .about = "Where its links lead."

static const Shape entry_shape = {
    .name = "WikiEntry",
    .columns = "id title scope version author updated_at",
    .fields = FIELDS(ID_FIELD, OWNER_FIELD, PLACE_FIELDS, EDIT_FIELDS),
};

static const Shape page_shape = {
    .name = "WikiPage",
    .fields = FIELDS(ID_FIELD, OWNER_FIELD, PLACE_FIELDS, EDIT_FIELDS, { ALIASES_FIELD },
                     { "may_edit", FIELD_BOOLEAN, .about = "Whether you may edit it." },
                     { "may_delete", FIELD_BOOLEAN, .about = "Whether you may delete it." },
                     { LINKS_FIELD },
                     { "backlinks", FIELD_RECORD, .shape = &link_shape, .list = true,
                       .about = "The pages that link to it, of those that you can read." },
                     { TEXT_FIELD }),
};

static const Shape version_shape = {
    .name = "WikiVersion",
    .columns = "version title author by_agent updated_at",
    .fields = FIELDS(EDIT_FIELDS, { "restored_from", FIELD_INTEGER, .nullable = true,
                                    .about = "The version that it brought back." }),
};

static const Shape graph_shape = {
    .name = "WikiGraph",
    .fields = FIELDS({ "whole", FIELD_BOOLEAN, .about = "False if older pages are left out." },
                     { "pages", FIELD_RECORD, .list = true,
                       .about = "The last 300 that changed, or as many as have 30,000 links.",
                       .shape = SHAPE(ID_FIELD, { TITLE_FIELD }, PLACE_FIELDS, { LINKS_FIELD }) }),
};

static json_t *get_page(Request *request, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT " ENTRY_COLUMNS ", v.aliases," RIGHTS_COLUMNS ", wiki_links(p) AS links,"
        " (SELECT coalesce(json_agg(json_build_object('title', w.title, 'id', q.id)"
        "  ORDER BY q.keys[1]), '[]')"
        "  FROM wiki_pages q JOIN wiki_versions w ON (w.page_id, w.version) = (q.id, q.version)"
        "  WHERE q.link_keys && p.keys AND q.id <> p.id"
        "  AND may_read(q.scope, q.owner_id, q.project_id, $1) AND EXISTS (SELECT FROM unnest(p.keys) key"
        "   WHERE key = ANY (q.link_keys) AND wiki_target(q, key) = p.id)) AS backlinks, v.text"
        " FROM wiki_pages p JOIN wiki_versions v ON v.page_id = p.id"
        " WHERE p.id = $2 AND v.version = coalesce(nullif($3::integer, 0), p.version) AND" IS_READABLE,
        DB_ARGS(request->user.text, request->id.text,
                DB_INT(json_get_int(request->input, "version"))),
        "page or version", error);
}

static json_t *list_pages(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " ENTRY_COLUMNS ", p.id AS _cursor" FROM_LATEST
                      " WHERE may_read(p.scope, p.owner_id, p.project_id, $3) AND ($1::uuid IS NULL"
                      "  OR p.id < $1) ORDER BY p.id DESC LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_entry(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " ENTRY_COLUMNS FROM_LATEST " WHERE p.id = $2 AND" IS_READABLE,
                           DB_ARGS(request->user.text, id), "page", error);
}

static json_t *list_versions(Request *request, GError **error)
{
    json_auto_t *page = get_entry(request, request->id.text, error);
    if (!page)
        return NULL;
    return page_fetch(request,
                      "SELECT " EDIT_COLUMNS ", restored_from, version AS _cursor"
                      " FROM wiki_versions v WHERE page_id = $3"
                      " AND ($1::integer IS NULL OR version < $1) ORDER BY version DESC LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->id.text), error);
}

static json_t *get_graph(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT id, title, scope, project_id, wiki_links(p) AS links, _found FROM ("
                 " SELECT id, title, count(*) OVER () AS _found, row_number() OVER newest AS place,"
                 "  sum(cardinality(link_keys)) OVER newest AS n_links FROM ("
                 "  SELECT p.id, v.title, v.created_at, p.link_keys" FROM_LATEST
                 " WHERE" IS_READABLE "  ORDER BY v.created_at DESC LIMIT $2 + 1) latest"
                 " WINDOW newest AS (ORDER BY created_at DESC, id)) counted"
                 " JOIN wiki_pages p USING (id) WHERE place <= $2 AND n_links <= $3 ORDER BY place",
                 DB_ARGS(request->user.text, DB_INT(MAX_DRAWN), DB_INT(MAX_DRAWN_LINKS)), error);
    if (!rows)
        return NULL;
    int n_pages = PQntuples(rows);
    return json_pack("{s:b, s:o}", "whole", n_pages == 0 || n_pages == row_int(rows, 0, "_found"),
                     "pages", rows_json(rows, n_pages));
}

/* Writes answer without the text, which an agent in a shared chat must not learn this way. */
static json_t *save(Request *request, const Revision *revision, GError **error)
{
    return wiki_save(request, revision, error) ? get_entry(request, revision->id, error) : NULL;
}

static json_t *create_page(Request *request, GError **error)
{
    Id id = id_new();
    Revision revision = {
        .id = id.text,
        .owner_id = request->user.text,
        .version = 1,
        .title = request_text(request, "title"),
        .aliases = json_object_get(request->input, "aliases"),
        .text = request_text(request, "text"),
    };
    return place_read(request, &revision.place, error) ? save(request, &revision, error) : NULL;
}

/* The text is read after the lock is had, so it is that of the latest version. */
static json_t *lock_to_edit(Request *request, GError **error)
{
    db_defer(request->db, "SELECT FROM wiki_pages p WHERE id = $2 AND" IS_READABLE " FOR UPDATE",
             DB_ARGS(request->user.text, request->id.text), NULL);
    json_auto_t *page =
        db_query_record(request->db,
                        "SELECT " ENTRY_COLUMNS ", v.aliases, v.text," RIGHTS_COLUMNS FROM_LATEST
                        " WHERE p.id = $2 AND" IS_READABLE,
                        DB_ARGS(request->user.text, request->id.text), "page", error);
    if (page && !json_get_bool(page, "may_edit"))
        return fail_null(error, APP_ERROR_FORBIDDEN, "You may only view this page's project.");
    return json_incref(page);
}

/* What changes lacks stays as it is. Borrows from both. */
static Revision revise(const json_t *page, const json_t *changes)
{
    return (Revision){
        .id = json_get_text(page, "id"),
        .owner_id = json_get_text(page, "owner_id"),
        .place = { json_get_text(page, "scope"), json_get_text(page, "project_id") },
        .version = json_get_int(page, "version") + 1,
        .title = json_get_text(changes, "title") ?: json_get_text(page, "title"),
        .aliases = json_object_get(changes, "aliases") ?: json_object_get(page, "aliases"),
        .text = json_get_text(changes, "text") ?: json_get_text(page, "text"),
        .former_title = json_get_text(page, "title"),
    };
}

static json_t *edit_page(Request *request, GError **error)
{
    json_auto_t *page = lock_to_edit(request, error);
    if (!page)
        return NULL;
    if (json_get_int(request->input, "version") != json_get_int(page, "version"))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Not saved: the page has changed, and is now at version %" G_GINT64_FORMAT
                         ". Read that version, and make your edit to it.",
                         json_get_int(page, "version"));
    const Revision revision = revise(page, request->input);
    return save(request, &revision, error);
}

/* Today's aliases stay, since other pages may have come to link to them. */
static json_t *restore_page(Request *request, GError **error)
{
    int64_t version = json_get_int(request->input, "version");
    json_auto_t *page = lock_to_edit(request, error);
    json_auto_t *old =
        page ? db_query_record(
                   request->db,
                   "SELECT title, text FROM wiki_versions WHERE page_id = $1 AND version = $2",
                   DB_ARGS(request->id.text, DB_INT(version)), "version", error)
             : NULL;
    if (!old)
        return NULL;
    Revision revision = revise(page, old);
    revision.restored_from = version;
    return save(request, &revision, error);
}

static json_t *delete_page(Request *request, GError **error)
{
    json_auto_t *page = lock_to_edit(request, error);
    if (!page)
        return NULL;
    if (!json_get_bool(page, "may_delete"))
        return fail_null(error, APP_ERROR_FORBIDDEN,
                         "Only whoever began a page, or %s, may delete it.",
                         json_has_text(page, "scope", "team") ? "an admin" : "its project's owner");
    db_defer(request->db, "DELETE FROM wiki_pages WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return json_null();
}

const Operation wiki_operations[] = {
    { "POST", "/api/wiki", "wiki create", ACCESS_MEMBER, create_page,
      "Write a new wiki page, for yourself, a project or the team",
      .body = SHAPE({ TITLE_FIELD }, { TEXT_FIELD }, { ALIASES_FIELD, .optional = true },
                    PLACE_INPUT_FIELDS),
      .output = &entry_shape, .status = 201, .transaction = true, .tool = true },
    { "GET", "/api/wiki", "wiki list", ACCESS_VIEWER, list_pages,
      "List your wiki pages, your projects' and the team's, newest first", .query = &page_query,
      .output = &entry_shape, .list = true, .tool = true },
    { "GET", "/api/wiki/graph", "wiki graph", ACCESS_VIEWER, get_graph,
      "Show how the pages link to each other", .output = &graph_shape },
    { "GET", "/api/wiki/{id}", "wiki get", ACCESS_VIEWER, get_page,
      "Show a wiki page, with its links and backlinks",
      .query = SHAPE({ VERSION_FIELD, .optional = true,
                       .about = "Show this version's text. The links are the latest one's." }),
      .output = &page_shape, .tool = true },
    { "POST", "/api/wiki/{id}/edit", "wiki edit", ACCESS_MEMBER, edit_page,
      "Change or rename a wiki page, unless someone else has meanwhile",
      .body = SHAPE({ VERSION_FIELD, .about = "The version that you read." },
                    { TITLE_FIELD, .optional = true }, { TEXT_FIELD, .optional = true },
                    { ALIASES_FIELD, .optional = true }),
      .output = &entry_shape, .transaction = true, .tool = true },
    { "GET", "/api/wiki/{id}/versions", "wiki versions", ACCESS_VIEWER, list_versions,
      "List a page's versions, newest first", .query = &page_query, .output = &version_shape,
      .list = true },
    { "POST", "/api/wiki/{id}/restore", "wiki restore", ACCESS_MEMBER, restore_page,
      "Save an earlier version's title and text as a new version",
      .body = SHAPE({ VERSION_FIELD, .about = "The version to bring back." }),
      .output = &entry_shape, .transaction = true },
    { "DELETE", "/api/wiki/{id}", "wiki delete", ACCESS_MEMBER, delete_page,
      "Delete a page and its history", .transaction = true },
    { 0 },
};
