/* providers.c - The providers and provider_models tables. */
#include "services/storage/agents/providers.h"

#include "common/api/page.h"
#include "common/coding_agent.h"
#include "common/endpoint.h"
#include "common/secret.h"
#include "services/storage/agents/presets.h"
#include "services/storage/operations.h"

#define PROVIDER_COLUMNS                                                                           \
    "p.id, p.owner_id, p.name, p.kind, p.base_url, p.sealed_key IS NOT NULL AS has_key,"           \
    " p.coding_agent, to_json(p.command) AS command,"                                              \
    " p.visibility, (SELECT coalesce(json_agg(m), '[]') FROM (SELECT id, context_tokens,"          \
    "  max_output_tokens, input_usd_per_mtok, output_usd_per_mtok, cached_usd_per_mtok"            \
    "  FROM provider_models WHERE provider_id = p.id ORDER BY position) m) AS models, p.created_at"

#define KIND_FIELD                                                                                 \
    {                                                                                              \
        "kind", FIELD_TEXT, .about = "A preset's name, or openai-compatible."                      \
    }
#define NAME_FIELD "name", FIELD_LINE, .max = 100, .about = "What to call it."
#define MODELS_FIELD                                                                               \
    "models", FIELD_RECORD, .shape = &model_shape, .list = true, .max_items = 2000,                \
                            .about = "Its models, with their sizes and prices."
#define VISIBILITY_FIELD                                                                           \
    "visibility", FIELD_TEXT, .choices = "private team",                                           \
                              .about = "Who may use it. An admin's is the team's by default."
#define CODING_AGENT_FIELD                                                                         \
    "coding_agent", FIELD_TEXT,                                                                    \
        .nullable = true, .choices = CODING_AGENT_NAMES,                                           \
        .about = "A program that takes the turns of this provider's agents, in the sandbox."
#define COMMAND_FIELD                                                                              \
    "command", FIELD_TEXT,                                                                         \
        .nullable = true, .list = true, .max = 4000, .max_items = 50,                              \
        .about = "That program and its arguments, if they are not the usual ones."
#define CHANGEABLE_FIELDS                                                                          \
    { NAME_FIELD, .optional = true }, ENDPOINT_FIELDS, { MODELS_FIELD, .optional = true },         \
        { CODING_AGENT_FIELD, .optional = true }, { COMMAND_FIELD, .optional = true },             \
    {                                                                                              \
        VISIBILITY_FIELD, .optional = true                                                         \
    }

static const Shape provider_shape = {
    .name = "Provider",
    .columns = "id name kind coding_agent base_url has_key visibility",
    .fields = FIELDS(ID_FIELD, OWNER_FIELD, { NAME_FIELD }, KIND_FIELD,
                     { "base_url", FIELD_TEXT, .nullable = true, .about = "Its address." },
                     { "has_key", FIELD_BOOLEAN, .about = "Whether a key is stored." },
                     { CODING_AGENT_FIELD }, { COMMAND_FIELD }, { VISIBILITY_FIELD },
                     { MODELS_FIELD }, CREATED_FIELD),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " PROVIDER_COLUMNS " FROM providers p"
                           " WHERE p.id = $2 AND may_use(p, $1)",
                           DB_ARGS(request->user.text, id), "provider", error);
}

static void store_models(Db *db, const char *id, const Preset *preset, json_t *models)
{
    for (size_t i = 0; i < json_array_size(models); i++)
        presets_complete_model(preset, json_array_get(models, i));

    g_autofree char *list = json_format(models);
    db_defer(db, "DELETE FROM provider_models WHERE provider_id = $1", DB_ARGS(id), NULL);
    db_defer(db,
             "INSERT INTO provider_models SELECT $1, id, ordinality, context_tokens,"
             " max_output_tokens, input_usd_per_mtok, output_usd_per_mtok, cached_usd_per_mtok"
             " FROM json_populate_recordset(NULL::provider_models, $2) WITH ORDINALITY",
             DB_ARGS(id, list), NULL);
}

void provider_lock(Db *db, const char *id)
{
    db_defer(db, "SELECT FROM providers WHERE id = $1 FOR NO KEY UPDATE", DB_ARGS(id), NULL);
}

void provider_add_model(Db *db, const char *id, const char *model)
{
    db_defer(db,
             "INSERT INTO provider_models (provider_id, id, position)"
             " SELECT $1, $2, coalesce(max(position), 0) + 1 FROM provider_models"
             " WHERE provider_id = $1 HAVING bool_or(is_same_model(id, $2)) IS NOT TRUE",
             DB_ARGS(id, model), NULL);
}

void provider_drop_model(Db *db, const char *id, const char *model)
{
    db_defer(db, "DELETE FROM provider_models WHERE provider_id = $1 AND is_same_model(id, $2)",
             DB_ARGS(id, model), NULL);
}

static bool check_sharing(const Request *request, GError **error)
{
    if (request->access < ACCESS_ADMIN && json_has_text(request->input, "visibility", "team"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Only an admin may share a provider with the team.");
    return true;
}

/* provider is the record as it is to be stored. */
static bool check_coding_agent(const json_t *provider, const Endpoint *endpoint, GError **error)
{
    const CodingAgent *agent = coding_agent_find(json_get_text(provider, "coding_agent"));
    const json_t *command = json_object_get(provider, "command");
    bool is_login = endpoint->preset->format == FORMAT_LOGIN;
    if (is_login && json_has_text(provider, "visibility", "team"))
        return fail(error, APP_ERROR_INVALID,
                    "A subscription is one person's, so its visibility must be private.");
    if (!agent)
        return (!is_login && json_array_size(command) == 0) ||
               fail(error, APP_ERROR_INVALID, "coding_agent is required with %s.",
                    is_login ? "a subscription" : "a command");

    const char *model = json_get_text(json_array_get(json_object_get(provider, "models"), 0), "id");
    json_auto_t *launch = coding_agent_launch(agent, command, endpoint, model ?: "", error);
    return launch != NULL;
}

static void store_coding_agent(Db *db, const char *id, const json_t *provider)
{
    const json_t *words = json_object_get(provider, "command");
    g_autofree char *command = json_array_size(words) > 0 ? json_format(words) : NULL;
    db_defer(db,
             "UPDATE providers SET coding_agent = $2,"
             " command = nullif(ARRAY(SELECT json_array_elements_text($3)), '{}') WHERE id = $1",
             DB_ARGS(id, json_get_text(provider, "coding_agent"), command), NULL);
}

static json_t *list_defaults(const Request *request, const Preset *preset)
{
    const CodingAgent *agent = coding_agent_find(request_text(request, "coding_agent"));
    bool is_for_team = request->access == ACCESS_ADMIN && preset->format != FORMAT_LOGIN;
    return json_pack("{s:s, s:s, s:o}", "name", agent ? agent->label : preset->label, "visibility",
                     is_for_team ? "team" : "private", "models", presets_models(preset));
}

static json_t *create_provider(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    if (!check_sharing(request, error) ||
        !endpoint_from_input(&endpoint, request->input, request->access, error))
        return NULL;

    const Preset *preset = endpoint.preset;
    json_object_update_missing_new(request->input, list_defaults(request, preset));
    if (!check_coding_agent(request->input, &endpoint, error))
        return NULL;

    Id id = id_new();
    g_autofree char *sealed_key = endpoint.api_key ? secret_seal(endpoint.api_key, id.text) : NULL;
    db_defer(request->db,
             "INSERT INTO providers (id, owner_id, name, kind, base_url, sealed_key, public_only,"
             " visibility) VALUES ($1, $2, btrim($3), $4, $5, $6, $7, $8)",
             DB_ARGS(id.text, request->user.text, request_text(request, "name"), preset->kind,
                     endpoint.base_url, sealed_key, DB_BOOL(endpoint.public_only),
                     request_text(request, "visibility")),
             NULL);
    store_coding_agent(request->db, id.text, request->input);
    store_models(request->db, id.text, preset, json_object_get(request->input, "models"));
    return fetch(request, id.text, error);
}

static json_t *list_providers(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " PROVIDER_COLUMNS ", p.id AS _cursor FROM providers p"
                      " WHERE may_use(p, $3) AND p.id > " SQL_AFTER_CURSOR
                      " ORDER BY p.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_provider(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

/* Whoever added the team's may since have lost the admin's role, so owning that one is not enough.
 */
bool provider_check_change(const Request *request, const char *visibility, GError **error)
{
    return request->access == ACCESS_ADMIN || g_strcmp0(visibility, "team") != 0 ||
           fail(error, APP_ERROR_FORBIDDEN, "Only an admin may change the team's provider.");
}

/* Locks the provider and returns its record, if the caller may change it. */
static json_t *fetch_to_change(Request *request, GError **error)
{
    db_defer(request->db,
             "SELECT FROM providers p WHERE p.id = $2 AND may_use(p, $1) FOR NO KEY UPDATE",
             DB_ARGS(request->user.text, request->id.text), NULL);
    json_auto_t *provider = get_provider(request, error);
    if (!provider_check_change(request, json_get_text(provider, "visibility"), error))
        return NULL;
    return g_steal_pointer(&provider);
}

static json_t *update_provider(Request *request, GError **error)
{
    json_auto_t *old = fetch_to_change(request, error);
    if (!old || !check_sharing(request, error))
        return NULL;

    g_auto(Endpoint) endpoint = { 0 };
    json_auto_t *merged = json_copy(old);
    json_object_update(merged, request->input);
    if (!endpoint_from_input(&endpoint, merged, request->access, error) ||
        !check_coding_agent(merged, &endpoint, error))
        return NULL;

    /* Otherwise anyone who may edit a provider could have its key sent to them. */
    const json_t *given_key = json_object_get(request->input, "api_key");
    bool keeps_key = !endpoint.api_key && !json_is_null(given_key);
    bool moves = !json_has_text(old, "base_url", endpoint.base_url);
    if (moves && keeps_key && json_get_bool(old, "has_key"))
        return fail_null(error, APP_ERROR_INVALID,
                         "To change base_url, give api_key again, or null to remove it.");

    const char *id = request->id.text;
    g_autofree char *sealed_key = endpoint.api_key ? secret_seal(endpoint.api_key, id) : NULL;
    db_defer(request->db,
             "UPDATE providers SET name = btrim($2), visibility = $3, base_url = $4,"
             " public_only = CASE WHEN $5 THEN $6 ELSE public_only END,"
             " sealed_key = CASE WHEN $7 THEN sealed_key ELSE $8 END WHERE id = $1",
             DB_ARGS(id, json_get_text(merged, "name"), json_get_text(merged, "visibility"),
                     endpoint.base_url, DB_BOOL(moves), DB_BOOL(endpoint.public_only),
                     DB_BOOL(keeps_key), sealed_key),
             NULL);
    store_coding_agent(request->db, id, merged);
    store_models(request->db, id, endpoint.preset, json_object_get(merged, "models"));
    return fetch(request, id, error);
}

static json_t *delete_provider(Request *request, GError **error)
{
    json_t *provider = fetch_to_change(request, error);
    if (provider)
        db_defer(request->db, "DELETE FROM providers WHERE id = $1", DB_ARGS(request->id.text),
                 NULL);
    return provider;
}

const Operation provider_operations[] = {
    { "POST", "/api/providers", "providers create", ACCESS_MEMBER, create_provider,
      "Connect a model provider", .body = SHAPE(KIND_FIELD, CHANGEABLE_FIELDS),
      .output = &provider_shape, .status = 201, .transaction = true },
    { "GET", "/api/providers", "providers list", ACCESS_VIEWER, list_providers,
      "List the providers that you may use", .query = &page_query, .output = &provider_shape,
      .list = true, .tool = true },
    { "GET", "/api/providers/{id}", "providers get", ACCESS_VIEWER, get_provider, "Show a provider",
      .output = &provider_shape },
    { "PATCH", "/api/providers/{id}", "providers update", ACCESS_MEMBER, update_provider,
      "Change a provider", .body = SHAPE(CHANGEABLE_FIELDS), .output = &provider_shape,
      .transaction = true },
    { "DELETE", "/api/providers/{id}", "providers delete", ACCESS_MEMBER, delete_provider,
      "Remove a provider that neither an agent nor search uses", .transaction = true },
    { 0 },
};
