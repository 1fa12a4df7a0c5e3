/* embed.h - Metered calls to an embedding model, in OpenAI's format. Calls block. */
#pragma once

#include "common/endpoint.h"
#include "common/search/vector.h"
#include "services/chat/meter.h"

typedef struct {
    Id id; /* "" if there is no model to use */
    Id provider_id;
    Endpoint endpoint;
    char *name;
    size_t dimensions; /* 0 if they are not known yet */
    Prices prices;
} EmbeddingModel;

/* The columns that embedding_model_read() reads, from `embedding_model e` and its `providers p`. */
#define EMBEDDING_COLUMNS "e.id, e.model, e.dimensions, e.usd_per_mtok, " ENDPOINT_COLUMNS

/* Those two, unless the provider has left the team or all work is stopped. */
#define USABLE_EMBEDDING_MODEL                                                                     \
    "embedding_model e JOIN providers p ON p.id = e.provider_id AND p.visibility = 'team'"         \
    " AND NOT EXISTS (SELECT FROM emergency_stop WHERE scope = 'all')"

/* Fills a zeroed model from the first row, if there is one. */
bool embedding_model_read(EmbeddingModel *model, const PGresult *rows, GError **error);

void embedding_model_clear(EmbeddingModel *model);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmbeddingModel, embedding_model_clear)

typedef struct {
    const EmbeddingModel *model;
    Charge payer; /* its user_id, and whichever of the other ids apply */
    int64_t total_ms;
    Cancel *cancel; /* may be NULL */
} EmbedCall;

/* Returns a new array with a Vector for each of the texts, a JSON list. Fails with the meter's
 * error or a MODEL_ERROR, which is MODEL_ERROR_REJECTED if a text may be to blame. */
GPtrArray *embed(Db *db, const EmbedCall *call, const json_t *texts, GError **error);

/* The same for one text. */
Vector *embed_one(Db *db, const EmbedCall *call, const char *text, GError **error);

/* The vectors in a provider's answer, in the order of the texts; NULL unless each has one, and all
 * have these dimensions (or, given 0, the same). */
GPtrArray *embed_parse(const json_t *answer, size_t n_texts, size_t dimensions, GError **error);
