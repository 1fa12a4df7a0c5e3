#include "services/chat/search/embed.h"

#include "services/chat/model/failure.h"
#include "services/chat/model/wire.h"

enum { MAX_BYTES_PER_VECTOR = VECTOR_MAX_DIMENSIONS * 40, MOST_ADDED_TOKENS = 16 };

bool embedding_model_read(EmbeddingModel *model, const PGresult *rows, GError **error)
{
    if (PQntuples(rows) == 0)
        return true;
    if (!endpoint_from_row(&model->endpoint, rows, 0, error))
        return false;
    const double price =
        row_number(rows, 0, "usd_per_mtok", model->endpoint.preset->local ? 0 : PRICE_UNKNOWN);
    model->id = id_from(row_text(rows, 0, "id"));
    model->provider_id = id_from(row_text(rows, 0, "provider_id"));
    model->name = g_strdup(row_text(rows, 0, "model"));
    model->dimensions = (size_t)row_int(rows, 0, "dimensions");
    model->prices = prices_from(price, 0, price);
    return true;
}

void embedding_model_clear(EmbeddingModel *model)
{
    endpoint_clear(&model->endpoint);
    g_free(model->name);
}

static Vector *parse_vector(const json_t *list)
{
    const size_t size = json_array_size(list);
    if (size > VECTOR_MAX_DIMENSIONS)
        return NULL;
    g_autofree float *numbers = g_new(float, size);
    for (size_t i = 0; i < size; i++) {
        const json_t *number = json_array_get(list, i);
        if (!json_is_number(number))
            return NULL;
        numbers[i] = (float)CLAMP(json_number_value(number), -FLT_MAX, FLT_MAX);
    }
    return vector_new(numbers, size);
}

static GPtrArray *unusable(GError **error, ModelError code, const char *cause)
{
    model_fail(error, code, "The provider's answer %s. Check the embedding model.", cause);
    return NULL;
}

GPtrArray *embed_parse(const json_t *answer, size_t n_texts, size_t dimensions, GError **error)
{
    const json_t *entries = json_object_get(answer, "data");
    if (json_array_size(entries) != n_texts)
        return unusable(error, MODEL_ERROR_REFUSED, "does not have an embedding for each text");

    g_autoptr(GPtrArray) vectors = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(vectors, (int)n_texts);
    for (size_t i = 0; i < n_texts; i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *index = json_object_get(entry, "index");
        const size_t place = index ? (size_t)json_integer_value(index) : i;
        if (place >= n_texts || vectors->pdata[place])
            return unusable(error, MODEL_ERROR_REFUSED, "does not have an embedding for each text");

        vectors->pdata[place] = parse_vector(json_object_get(entry, "embedding"));
        if (!vectors->pdata[place])
            return unusable(error, MODEL_ERROR_REJECTED,
                            "has an embedding that is no list of up to 8,192 numbers");
        dimensions = dimensions ?: g_bytes_get_size(vectors->pdata[place]);
        if (g_bytes_get_size(vectors->pdata[place]) != dimensions)
            return unusable(error, MODEL_ERROR_REFUSED,
                            "has another number of dimensions than before");
    }
    return g_steal_pointer(&vectors);
}

/* llama.cpp and Ollama answer 500 to a text that is too long for the model. */
static void explain(const Endpoint *endpoint, int status, const GString *body, GError **error)
{
    GError *cause = NULL;
    failure_from_response(endpoint, status, body, &cause);
    if (cause->code == MODEL_ERROR_OVERFLOW || status == 500)
        cause->code = MODEL_ERROR_REJECTED;
    g_propagate_error(error, cause);
}

static json_t *post(const EmbedCall *call, const json_t *texts, bool *billable, GError **error)
{
    const Endpoint *endpoint = &call->model->endpoint;
    json_auto_t *input = json_pack("{s:s, s:O}", "model", call->model->name, "input", texts);
    g_autoptr(GBytes) bytes = json_format_bytes(input);
    const HttpRequest request = {
        .method = "POST",
        .body = bytes,
        .max_bytes = json_array_size(texts) * MAX_BYTES_PER_VECTOR,
        .total_ms = call->total_ms,
    };
    g_autoptr(HttpTransfer) transfer =
        wire_start(endpoint, "/embeddings", request, call->cancel, error);
    if (!transfer)
        return NULL;

    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) broken = NULL;
    if (!http_read_all(transfer, body, &broken)) {
        *billable = http_has_connected(transfer);
        failure_from_transfer(broken, error);
        return NULL;
    }
    const int status = http_status(transfer);
    json_t *answer = status_is_success(status) ? json_parse(body->str, body->len, NULL) : NULL;
    *billable = answer != NULL;
    if (!answer)
        explain(endpoint, status, body, error);
    return answer;
}

/* A token is at least a byte, and a model adds a few of its own. */
static Need need_of(const json_t *texts, int64_t timeout_ms)
{
    Need need = { .timeout_ms = timeout_ms };
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const json_t *text = json_array_get(texts, i);
        need.most_input += (int64_t)json_string_length(text) + MOST_ADDED_TOKENS;
        need.estimate.input += cost_estimate_text(json_string_value(text));
    }
    return need;
}

GPtrArray *embed(Db *db, const EmbedCall *call, const json_t *texts, GError **error)
{
    const EmbeddingModel *model = call->model;
    Meter meter = { .db = db, .charge = call->payer, .wait_ms = call->total_ms };
    g_auto(Cancel) never = { 0 };
    meter.cancel = call->cancel ?: &never;
    meter.charge.purpose = "embedding";
    meter.charge.model = model->name;
    meter.charge.prices = model->prices;
    meter.charge.provider_id = model->provider_id.text;

    const Need need = need_of(texts, call->total_ms);
    if (!meter_hold(&meter, &need, error))
        return NULL;

    const int64_t start = g_get_monotonic_time();
    bool billable = false;
    json_auto_t *answer = post(call, texts, &billable, error);
    const int64_t counted = json_get_int(json_object_get(answer, "usage"), "prompt_tokens");
    const bool estimated = billable && counted <= 0;
    meter_charge(&meter, estimated ? need.estimate : (Tokens){ .input = counted }, estimated,
                 answer != NULL, -time_left_ms(start));
    return answer ? embed_parse(answer, json_array_size(texts), model->dimensions, error) : NULL;
}

Vector *embed_one(Db *db, const EmbedCall *call, const char *text, GError **error)
{
    json_auto_t *texts = json_pack("[s]", text);
    g_autoptr(GPtrArray) vectors = embed(db, call, texts, error);
    return vectors ? g_bytes_ref(vectors->pdata[0]) : NULL;
}
