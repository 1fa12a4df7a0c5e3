#include "services/chat/search/ask.h"

#include "common/search/passage.h"
#include "common/text.h"
#include "services/chat/search/embed.h"

enum { PATIENCE_MS = 1000, REST_MS = 30000 };

/* The model that last failed, which is left alone for a while: one search waits, not each. */
static struct {
    GMutex lock;
    Id model_id;
    int64_t until;
} resting;

static bool is_resting(const EmbeddingModel *model)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&resting.lock);
    return g_str_equal(resting.model_id.text, model->id.text) && time_left_ms(resting.until) > 0;
}

static void rest(const EmbeddingModel *model)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&resting.lock);
    resting.model_id = model->id;
    resting.until = time_after_ms(REST_MS);
}

static const char model_sql[] =
    "SELECT " EMBEDDING_COLUMNS ", (SELECT sponsor_id FROM users WHERE id = $1), c.agent_id,"
    " c.project_id, r.mission_id"
    " FROM " USABLE_EMBEDDING_MODEL " LEFT JOIN runs r ON r.id = $2"
    " LEFT JOIN chats c ON c.id = r.chat_id";

static Vector *embed_words(Db *db, const SearchQuery *query, const EmbedCall *call)
{
    g_autofree char *words = g_strndup(query->words, text_fit(query->words, PASSAGE_MAX_BYTES));
    if (text_is_blank(words) || is_resting(call->model))
        return NULL;

    g_autoptr(GError) error = NULL;
    Vector *vector = embed_one(db, call, words, &error);
    if (!vector && error->domain == MODEL_ERROR && error->code != MODEL_ERROR_REJECTED) {
        g_message("the embedding model failed, so search is by words alone for a while");
        rest(call->model);
    }
    return vector;
}

GPtrArray *search_ask(Db *db, const SearchQuery *query, const Run *run, Cancel *cancel,
                      GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, model_sql, DB_ARGS(query->person, run ? run->id.text : NULL), error);
    if (!rows)
        return NULL;
    g_auto(EmbeddingModel) model = { 0 };
    if (PQntuples(rows) == 0 || !embedding_model_read(&model, rows, NULL))
        return search_find(db, query, error);

    const EmbedCall call = {
        .model = &model,
        .payer = { .user_id = query->person,
                   .sponsor_id = row_text(rows, 0, "sponsor_id"),
                   .agent_id = row_text(rows, 0, "agent_id"),
                   .project_id = row_text(rows, 0, "project_id"),
                   .mission_id = row_text(rows, 0, "mission_id") },
        .total_ms = PATIENCE_MS,
        .cancel = cancel,
    };
    g_autoptr(GBytes) vector = embed_words(db, query, &call);
    SearchQuery embedded = *query;
    embedded.vector = vector;
    embedded.model_id = model.id.text;
    return search_find(db, &embedded, error);
}
