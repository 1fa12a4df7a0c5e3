/* choice.c - The embedding_model table: lets admins choose the model that searches by meaning. */
#include "common/redis/bus.h"
#include "common/search/index.h"
#include "services/chat/operations.h"
#include "services/chat/search/embed.h"
#include "services/chat/search/embedder.h"

enum { TRIAL_MS = 30000 };

#define PRICE_FIELD(...)                                                                           \
    {                                                                                              \
        "usd_per_mtok", FIELD_NUMBER,                                                              \
            .nullable = true, .max = 10000,                                                        \
            .about = "Dollars for a million tokens, which budgets need.", __VA_ARGS__              \
    }

static const Shape choice_input = {
    .fields = FIELDS({ "provider_id", FIELD_ID, .about = "One of the team's providers." },
                     { "model", FIELD_LINE, .max = 300, .about = "Its embedding model." },
                     PRICE_FIELD(.optional = true)),
};

static const Shape choice_shape = {
    .name = "Embeddings",
    .fields = FIELDS(
        { "provider_id", FIELD_ID, .nullable = true, .about = "Null while search is by words." },
        { "model", FIELD_TEXT, .nullable = true, .about = "The embedding model." },
        { "dimensions", FIELD_INTEGER, .nullable = true, .about = "The size of its vectors." },
        PRICE_FIELD(), { "embedded", FIELD_INTEGER, .about = "Passages that have an embedding." },
        { "waiting", FIELD_INTEGER, .about = "Passages that are found by their words so far." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why those are held up." }),
};

static json_t *show_choice(Request *request, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT provider_id, model, dimensions, usd_per_mtok,"
        " (SELECT count(*) FROM embeddings WHERE model_id = e.id) AS embedded,"
        " (SELECT count(*) FROM embedding_backlog WHERE passage_id > unqueued_to)"
        "  + (SELECT count(*) FROM passages WHERE id <= unqueued_to AND " SQL_LACKS_EMBEDDING
        ") AS waiting,"
        " CASE WHEN p.visibility <> 'team' THEN 'The provider is no longer shared with the team.'"
        "  ELSE error END AS error"
        " FROM (SELECT) one LEFT JOIN embedding_model e ON true"
        " LEFT JOIN providers p ON p.id = e.provider_id",
        DB_NO_ARGS, "model", error);
}

typedef struct {
    const Request *request;
    EmbeddingModel model;
    char *price; /* NULL if it is unknown */
} Choice;

static void choice_clear(Choice *choice)
{
    embedding_model_clear(&choice->model);
    g_free(choice->price);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

static bool read_choice(Choice *choice, GError **error)
{
    const Request *request = choice->request;
    const json_t *price = json_object_get(request->input, "usd_per_mtok");
    choice->price = json_is_number(price) ? json_format(price) : NULL;

    const Id id = id_new();
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT p.visibility, " EMBEDDING_COLUMNS " FROM providers p, (SELECT $3::uuid AS id,"
        " $4::text AS model, 0 AS dimensions, $5::numeric AS usd_per_mtok) e"
        " WHERE p.id = $2 AND may_use(p, $1)",
        DB_ARGS(request->user.text, request_text(request, "provider_id"), id.text,
                request_text(request, "model"), choice->price),
        "provider", error);
    if (!rows || !embedding_model_read(&choice->model, rows, error))
        return false;
    if (!g_str_equal(row_text(rows, 0, "visibility"), "team"))
        return fail(error, APP_ERROR_INVALID,
                    "Share that provider with the team first: it will be sent everyone's text.");
    const WireFormat format = choice->model.endpoint.preset->format;
    return format == FORMAT_CHAT || format == FORMAT_RESPONSES ||
           fail(error, APP_ERROR_INVALID, "That kind of provider has no embedding models.");
}

static bool try_out(Choice *choice, GError **error)
{
    const EmbedCall call = { .model = &choice->model,
                             .payer.user_id = choice->request->user.text,
                             .total_ms = TRIAL_MS };
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) vector = embed_one(choice->request->db, &call, "Hello", &cause);
    if (!vector)
        return fail(error, cause->domain == APP_ERROR ? cause->code : APP_ERROR_UPSTREAM, "%s",
                    cause->message);
    choice->model.dimensions = g_bytes_get_size(vector);
    return true;
}

static void announce(const PGresult *model)
{
    if (PQntuples(model) > 0)
        bus_publish(NEWS_PASSAGES, "", row_text(model, 0, "id"), NULL);
}

/* The same model keeps its vectors. Nobody adds passages meanwhile, so each is either left for the
 * embedder to queue, or queued by whoever adds it. */
static bool store(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const Choice *choice = data;
    const EmbeddingModel *model = &choice->model;
    const char *admin = choice->request->user.text;
    db_defer(db, "LOCK passages IN SHARE ROW EXCLUSIVE MODE", DB_NO_ARGS, NULL);
    db_defer(
        db, "DELETE FROM embedding_model WHERE (provider_id, model, dimensions) <> ($1, $2, $3)",
        DB_ARGS(model->provider_id.text, model->name, DB_INT((int64_t)model->dimensions)), NULL);
    db_defer(db,
             "INSERT INTO embedding_model VALUES ($1, $2, $3, $4, $5, $6,"
             " (SELECT coalesce(max(id), 0) FROM passages)) ON CONFLICT ((true))"
             " DO UPDATE SET usd_per_mtok = $5, chosen_by = $6, unqueued_to = excluded.unqueued_to,"
             " error = NULL RETURNING id",
             DB_ARGS(model->id.text, model->provider_id.text, model->name,
                     DB_INT((int64_t)model->dimensions), choice->price, admin),
             announce);
    return true;
}

static json_t *set_choice(Request *request, GError **error)
{
    g_auto(Choice) choice = { .request = request };
    return read_choice(&choice, error) && try_out(&choice, error) &&
                   db_transact(request->db, store, &choice, error)
               ? show_choice(request, error)
               : NULL;
}

static json_t *clear_choice(Request *request, GError **error G_GNUC_UNUSED)
{
    db_defer(request->db, "DELETE FROM embedding_model RETURNING id", DB_NO_ARGS, announce);
    db_defer(request->db, "DELETE FROM embedding_backlog", DB_NO_ARGS, NULL);
    return json_null();
}

const Operation embedding_operations[] = {
    { "GET", "/api/embeddings", "embeddings show", ACCESS_ADMIN, show_choice,
      "Show the model that searches by meaning, and how far it has got", .output = &choice_shape },
    { "POST", "/api/embeddings", "embeddings set", ACCESS_ADMIN, set_choice,
      "Try an embedding model, and have it embed all memories, documents and pages",
      .body = &choice_input, .output = &choice_shape },
    { "DELETE", "/api/embeddings", "embeddings clear", ACCESS_ADMIN, clear_choice,
      "Search by words alone, and delete all embeddings", .transaction = true },
    { 0 },
};
