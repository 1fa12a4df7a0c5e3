/* engines.c - The search_engines table. */
#include "common/api/page.h"
#include "common/endpoint.h"
#include "common/secret.h"
#include "common/text.h"
#include "common/web/engine.h"
#include "services/storage/operations.h"

#define ENGINE_COLUMNS "id, kind, base_url, sealed_key IS NOT NULL AS has_key, created_at"

#define KIND_FIELD "kind", FIELD_TEXT, .choices = ENGINE_KINDS, .about = "Which service it is."
#define URL_FIELD                                                                                  \
    "base_url", FIELD_TEXT, .max = 2000, .about = "Its address. Only SearXNG has no default."
#define KEY_FIELD                                                                                  \
    "api_key", FIELD_SECRET,                                                                       \
        .optional = true, .max = 4000,                                                             \
        .about = "For Brave and Tavily. Stored encrypted, and never shown again."

static const Shape engine_shape = {
    .name = "SearchEngine",
    .columns = "id kind base_url has_key",
    .fields =
        FIELDS(ID_FIELD, { KIND_FIELD }, { URL_FIELD },
               { "has_key", FIELD_BOOLEAN, .about = "Whether a key is stored." }, CREATED_FIELD),
};

static char *read_base_url(const Engine *engine, const char *given, GError **error)
{
    const char *url = text_is_blank(given) ? engine->base_url : given;
    if (!url)
        return fail_null(error, APP_ERROR_INVALID, "base_url is required for %s.", engine->label);
    return endpoint_clean_url(url, error);
}

/* Leaves *sealed NULL for an engine that takes no key. */
static bool seal_key(const Engine *engine, const char *given, const char *id, char **sealed,
                     GError **error)
{
    if (!engine->key_header)
        return text_is_blank(given) ||
               fail(error, APP_ERROR_INVALID, "%s takes no api_key.", engine->label);
    if (text_is_blank(given))
        return fail(error, APP_ERROR_INVALID,
                    "api_key is required for %s, and again whenever base_url changes.",
                    engine->label);

    g_autofree char *key = endpoint_clean_key(given, error);
    if (key)
        *sealed = secret_seal(key, id);
    return key != NULL;
}

static json_t *create_engine(Request *request, GError **error)
{
    const Engine *engine = engine_find(request_text(request, "kind"));
    Id id = id_new();
    g_autofree char *sealed_key = NULL;
    g_autofree char *base_url = read_base_url(engine, request_text(request, "base_url"), error);
    if (!base_url ||
        !seal_key(engine, request_text(request, "api_key"), id.text, &sealed_key, error))
        return NULL;

    return db_query_record(request->db,
                           "INSERT INTO search_engines (id, kind, base_url, sealed_key)"
                           " VALUES ($1, $2, $3, $4) RETURNING " ENGINE_COLUMNS,
                           DB_ARGS(id.text, engine->kind, base_url, sealed_key), "search engine",
                           error);
}

static json_t *list_engines(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " ENGINE_COLUMNS ", id AS _cursor FROM search_engines"
                      " WHERE id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request)), error);
}

static json_t *get_engine(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " ENGINE_COLUMNS " FROM search_engines WHERE id = $1",
                           DB_ARGS(request->id.text), "search engine", error);
}

static json_t *update_engine(Request *request, GError **error)
{
    json_auto_t *old = get_engine(request, error);
    if (!old)
        return NULL;

    const Engine *engine = engine_find(json_get_text(old, "kind"));
    const char *given_url = request_text(request, "base_url");
    const char *given_key = request_text(request, "api_key");
    g_autofree char *base_url =
        read_base_url(engine, given_url ? given_url : json_get_text(old, "base_url"), error);
    if (!base_url)
        return NULL;
    if (text_is_blank(given_key) && json_has_text(old, "base_url", base_url))
        return g_steal_pointer(&old);

    /* Address and key are written together, so that nobody can have a stored key sent to them. */
    g_autofree char *sealed_key = NULL;
    if (!seal_key(engine, given_key, request->id.text, &sealed_key, error))
        return NULL;
    return db_query_record(request->db,
                           "UPDATE search_engines SET base_url = $2, sealed_key = $3"
                           " WHERE id = $1 RETURNING " ENGINE_COLUMNS,
                           DB_ARGS(request->id.text, base_url, sealed_key), "search engine", error);
}

static json_t *delete_engine(Request *request, GError **error)
{
    return db_query_record(request->db, "DELETE FROM search_engines WHERE id = $1 RETURNING id",
                           DB_ARGS(request->id.text), "search engine", error);
}

const Operation engine_operations[] = {
    { "POST", "/api/search-engines", "search-engines create", ACCESS_ADMIN, create_engine,
      "Connect a search engine for the team's agents",
      .body = SHAPE({ KIND_FIELD }, { URL_FIELD, .optional = true }, { KEY_FIELD }),
      .output = &engine_shape, .status = 201 },
    { "GET", "/api/search-engines", "search-engines list", ACCESS_ADMIN, list_engines,
      "List the search engines, in the order in which they are tried", .query = &page_query,
      .output = &engine_shape, .list = true },
    { "GET", "/api/search-engines/{id}", "search-engines get", ACCESS_ADMIN, get_engine,
      "Show a search engine", .output = &engine_shape },
    { "PATCH", "/api/search-engines/{id}", "search-engines update", ACCESS_ADMIN, update_engine,
      "Change a search engine", .body = SHAPE({ URL_FIELD }, { KEY_FIELD }),
      .output = &engine_shape },
    { "DELETE", "/api/search-engines/{id}", "search-engines delete", ACCESS_ADMIN, delete_engine,
      .summary = "Remove a search engine" },
    { 0 },
};
