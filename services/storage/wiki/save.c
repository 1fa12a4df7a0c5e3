#include "services/storage/wiki/save.h"

#include "common/search/index.h"
#include "common/text.h"
#include "services/storage/wiki/links.h"

enum { MAX_LINKS = 1000 };

/* Adds the name and its key, unless the page has that name already. */
static bool add_name(json_t *names, json_t *keys, const char *written, GError **error)
{
    g_autofree char *name = text_summary(written, WIKI_MAX_NAME_CHARS);
    if (text_is_blank(name) || strpbrk(name, WIKI_RESERVED))
        return fail(error, APP_ERROR_INVALID,
                    "A page's title or alias may not be blank or hold [, ], | or #, or no link "
                    "could name it.");

    g_autofree char *key = wiki_key(name);
    if (!json_list_has(keys, key)) {
        json_array_append_new(names, json_string(name));
        json_array_append_new(keys, json_string(key));
    }
    return true;
}

/* The title comes first. */
static bool list_names(const Revision *revision, json_t *names, json_t *keys, GError **error)
{
    if (!add_name(names, keys, revision->title, error))
        return false;
    for (size_t i = 0; i < json_array_size(revision->aliases); i++)
        if (!add_name(names, keys, json_string_value(json_array_get(revision->aliases, i)), error))
            return false;
    if (revision->former_title && !add_name(names, keys, revision->former_title, error))
        return false;
    return json_array_size(names) <= 1 + WIKI_MAX_ALIASES ||
           fail(error, APP_ERROR_INVALID,
                "A page may have %d aliases, and its old title becomes one. Remove some.",
                WIKI_MAX_ALIASES);
}

static json_t *list_links(const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = wiki_find_links(text);
    if (names->len > MAX_LINKS)
        return fail_null(error, APP_ERROR_INVALID, "A page may link to %d others.", MAX_LINKS);

    json_t *titles = json_array();
    json_t *keys = json_array();
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *key = wiki_key(names->pdata[i]);
        json_array_append_new(titles, json_string(names->pdata[i]));
        json_array_append_new(keys, json_string(key));
    }
    return json_pack("{s:o, s:o}", "link_titles", titles, "link_keys", keys);
}

/* Writers of one title take turns, so that the second hears which page has it. */
static bool check_title_is_free(Db *db, const Revision *revision, const char *key, GError **error)
{
    db_defer(db, "SELECT pg_advisory_xact_lock(hashtext('wiki'), hashtext($1))", DB_ARGS(key),
             NULL);
    g_autoptr(PGresult) other =
        db_query(db,
                 "SELECT id FROM wiki_pages WHERE wiki_space(scope, owner_id, project_id)"
                 " = wiki_space($1, $2, $3) AND keys[1] = $4 AND id <> $5",
                 DB_ARGS(revision->place.scope, revision->owner_id, revision->place.project_id, key,
                         revision->id),
                 error);
    if (PQntuples(other) > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "A page here has that title already (%s). Edit it, or choose another title.",
                    row_text(other, 0, "id"));
    return other != NULL;
}

static void write_page(Db *db, const Revision *revision, const json_t *columns)
{
    g_autofree char *record = json_format(columns);
    db_defer(db,
             "INSERT INTO wiki_pages SELECT $1, $2, $3, $4, $5, keys, link_keys, link_titles"
             " FROM json_populate_record(NULL::wiki_pages, $6) ON CONFLICT (id) DO UPDATE SET"
             " version = excluded.version, keys = excluded.keys, link_keys = excluded.link_keys,"
             " link_titles = excluded.link_titles",
             DB_ARGS(revision->id, revision->owner_id, revision->place.scope,
                     revision->place.project_id, DB_INT(revision->version), record),
             NULL);
}

static void write_version(Request *request, const Revision *revision, const json_t *names,
                          const char *text)
{
    g_autofree char *list = json_format(names);
    db_defer(request->db,
             "INSERT INTO wiki_versions VALUES ($1, $2, $3::jsonb->>0, ($3::jsonb - 0)::json, $4,"
             " $5, $6, nullif($7::integer, 0))",
             DB_ARGS(revision->id, DB_INT(revision->version), list, text, request->user.text,
                     DB_BOOL(request->by_agent), DB_INT(revision->restored_from)),
             NULL);
    const SearchEntry entry = {
        .kind = SEARCH_PAGE,
        .subject_id = revision->id,
        .scope = revision->place.scope,
        .owner_id = request->user.text, /* whose words these are, and who pays to embed them */
        .project_id = revision->place.project_id,
        .title = json_string_value(json_array_get(names, 0)),
        .text = text,
    };
    search_put(request->db, &entry);
}

bool wiki_save(Request *request, const Revision *revision, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_file(text, revision->text);
    g_strdelimit(text->str, "\f", '\n'); /* each would end a passage */
    json_auto_t *names = json_array();
    json_auto_t *keys = json_array();
    json_auto_t *columns = list_links(text->str, error);
    if (!columns || !list_names(revision, names, keys, error) ||
        !check_title_is_free(request->db, revision, json_string_value(json_array_get(keys, 0)),
                             error))
        return false;

    json_object_set(columns, "keys", keys);
    write_page(request->db, revision, columns);
    write_version(request, revision, names, text->str);
    return true;
}
