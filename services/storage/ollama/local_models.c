/* local_models.c - Operations on the models that an Ollama provider has on its disk. */
#include "common/api/page.h"
#include "common/pulls.h"
#include "common/settings.h"
#include "services/storage/agents/providers.h"
#include "services/storage/ollama/puller.h"
#include "services/storage/ollama/server.h"
#include "services/storage/operations.h"

enum { MAX_OPEN_PULLS = 4, KEPT_PULLS = 20 };

#define PULL_COLUMNS                                                                               \
    "id, provider_id, model, status, stage, completed_bytes, total_bytes, error, created_at,"      \
    " coalesce(floor(100.0 * completed_bytes / nullif(total_bytes, 0)), 0)::integer AS percent"

static bool find_server(Request *request, Endpoint *endpoint, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT " ENDPOINT_COLUMNS ", visibility FROM providers p WHERE id = $2 AND may_use(p, $1)",
        DB_ARGS(request->user.text, request->id.text), "provider", error);
    if (!rows || !provider_check_change(request, row_text(rows, 0, "visibility"), error))
        return false;
    if (!g_str_equal(row_text(rows, 0, "kind"), "ollama"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Models can be managed only on a provider of the kind ollama.");
    return endpoint_from_row(endpoint, rows, 0, error);
}

/* Returns the name of the model that the request means. Caller frees. */
static char *find_model(Request *request, Endpoint *endpoint, GError **error)
{
    return find_server(request, endpoint, error)
               ? ollama_name(request_text(request, "model"), error)
               : NULL;
}

static json_t *list_models(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    json_t *models = find_server(request, &endpoint, error) ? ollama_list(&endpoint, error) : NULL;
    return models ? page_whole(models) : NULL;
}

static bool check_unused(Request *request, const char *model, GError **error)
{
    g_autoptr(PGresult) users =
        db_query(request->db,
                 "SELECT (SELECT count(DISTINCT agent_id) FROM agent_models WHERE provider_id = $1"
                 "  AND is_same_model(model, $2)) AS n_agents, EXISTS (SELECT FROM embedding_model"
                 "  WHERE provider_id = $1 AND is_same_model(model, $2)) AS embeds",
                 DB_ARGS(request->id.text, model), error);
    if (!users)
        return false;
    int n_agents = (int)row_int(users, 0, "n_agents");
    if (n_agents > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "%s is used by %d agent%s. Choose another model there first.", model, n_agents,
                    n_agents == 1 ? "" : "s");
    return !row_bool(users, 0, "embeds") ||
           fail(error, APP_ERROR_CONFLICT,
                "%s is the embedding model for search. Choose another first.", model);
}

static bool forget_model(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const Request *request = data;
    provider_drop_model(db, request->id.text, request_text(request, "model"));
    puller_hint(db, request->id.text);
    return true;
}

static json_t *remove_model(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    g_autofree char *model = find_model(request, &endpoint, error);
    if (!model || !check_unused(request, model, error) || !ollama_remove(&endpoint, model, error))
        return NULL;
    json_object_set_new(request->input, "model", json_string(model));
    return db_transact(request->db, forget_model, request, error) ? json_null() : NULL;
}

static void add_pull(Request *request, const char *model)
{
    const Id id = id_new();
    db_defer(request->db,
             "DELETE FROM model_pulls WHERE provider_id = $1 AND deadline IS NULL"
             " AND (lower(model) = lower($2) OR id IN (SELECT id FROM model_pulls"
             "  WHERE provider_id = $1 ORDER BY id DESC OFFSET $3))",
             DB_ARGS(request->id.text, model, DB_INT(KEPT_PULLS - 1)), NULL);
    db_defer(
        request->db,
        "INSERT INTO model_pulls (id, provider_id, model, deadline) SELECT $1, $2, $3, in_ms($4)"
        " WHERE (SELECT count(deadline) FROM model_pulls WHERE provider_id = $2) < $5"
        " ON CONFLICT DO NOTHING RETURNING id, provider_id",
        DB_ARGS(id.text, request->id.text, model, DB_INT(settings.lease_ms),
                DB_INT(MAX_OPEN_PULLS)),
        pulls_announce);
    puller_hint(request->db, request->id.text);
}

static json_t *start_pull(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    g_autofree char *model = find_model(request, &endpoint, error);
    if (!model)
        return NULL;
    provider_lock(request->db, request->id.text);
    add_pull(request, model);
    g_autoptr(PGresult) pull =
        db_query(request->db,
                 "SELECT " PULL_COLUMNS
                 " FROM model_pulls WHERE provider_id = $1 AND lower(model) = lower($2)",
                 DB_ARGS(request->id.text, model), error);
    if (pull && PQntuples(pull) == 0)
        return fail_null(
            error, APP_ERROR_TOO_MANY,
            "A provider may pull at most %d models at once. Wait for one, or cancel it.",
            MAX_OPEN_PULLS);
    return pull ? row_json(pull, 0) : NULL;
}

static json_t *list_pulls(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    if (!find_server(request, &endpoint, error))
        return NULL;
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT " PULL_COLUMNS " FROM model_pulls WHERE provider_id = $1 ORDER BY id DESC",
                 DB_ARGS(request->id.text), error);
    return rows ? page_whole(rows_json(rows, PQntuples(rows))) : NULL;
}

static void revoke_pulls(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        queue_revoke(row_text(rows, row, "id"));
}

static json_t *cancel_pull(Request *request, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    g_autofree char *model = find_model(request, &endpoint, error);
    if (!model)
        return NULL;
    db_defer(
        request->db,
        "DELETE FROM model_pulls WHERE provider_id = $1 AND lower(model) = lower($2) RETURNING id",
        DB_ARGS(request->id.text, model), revoke_pulls);
    puller_hint(request->db, request->id.text);
    return json_null();
}

#define MODEL_FIELD                                                                                \
    "model", FIELD_LINE, .max = 300, .about = "Its name in Ollama, such as qwen3:8b."

static const Shape model_input = { .fields = FIELDS({ MODEL_FIELD }) };

static const Shape local_model_shape = {
    .name = "LocalModel",
    .columns = "model bytes parameters quantization",
    .fields = FIELDS({ MODEL_FIELD }, { "bytes", FIELD_INTEGER, .about = "Its size on disk." },
                     { "parameters", FIELD_TEXT, .about = "How many it has, such as 8.2B." },
                     { "quantization", FIELD_TEXT, .about = "Such as Q4_K_M." }),
};

static const Shape pull_shape = {
    .name = "Pull",
    .columns = "model status percent stage error",
    .fields = FIELDS(
        ID_FIELD, { "provider_id", FIELD_ID, .about = "Whose server downloads it." },
        { MODEL_FIELD },
        { "status", FIELD_TEXT, .choices = "queued pulling completed failed",
          .about = "Where it stands." },
        { "stage", FIELD_TEXT, .nullable = true, .about = "What Ollama is doing." },
        { "completed_bytes", FIELD_INTEGER, .about = "How much is there." },
        { "total_bytes", FIELD_INTEGER, .about = "Of the layers that Ollama has named so far." },
        { "percent", FIELD_INTEGER, .about = "The one as a share of the other." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why it failed." }, CREATED_FIELD),
};

const Operation local_model_operations[] = {
    { "GET", "/api/providers/{id}/local-models", "providers local-models", ACCESS_MEMBER,
      list_models, "List the models that an Ollama server has", .output = &local_model_shape,
      .list = true },
    { "DELETE", "/api/providers/{id}/local-models", "providers remove-model", ACCESS_MEMBER,
      remove_model, "Delete a model that no agent uses from an Ollama server",
      .query = &model_input },
    { "POST", "/api/providers/{id}/pulls", "providers pull", ACCESS_MEMBER, start_pull,
      "Have an Ollama server download a model", .body = &model_input, .output = &pull_shape,
      .status = 202, .transaction = true },
    { "GET", "/api/providers/{id}/pulls", "providers pulls", ACCESS_MEMBER, list_pulls,
      "List an Ollama server's latest downloads, with their progress", .output = &pull_shape,
      .list = true },
    { "DELETE", "/api/providers/{id}/pulls", "providers cancel-pull", ACCESS_MEMBER, cancel_pull,
      "Stop a download, or forget one that has ended", .query = &model_input, .transaction = true },
    { 0 },
};
