#include "services/chat/search/embedder.h"

#include "common/redis/bus.h"
#include "common/search/index.h"
#include "common/text.h"
#include "services/chat/search/embed.h"

enum {
    QUEUE_STEP = 2000,
    BATCH_SIZE = 32, /* the most that Hugging Face's server takes by default */
    CALL_MS = 60000,
    CLAIM_SECONDS = 120,
    OVER_BUDGET_SECONDS = 600,
    LEAST_TEXT_BYTES = 100,
    IDLE_MS = 60000,
    FIRST_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 300000,
};

static struct {
    GThread *thread;
    Cancel stopping; /* its lock guards the rest */
    bool has_news;
    bool has_new_model;
} embedder;

/* One person's passages, since one person pays for a call. */
typedef struct {
    EmbedCall call;
    const PGresult *rows;
    GPtrArray *vectors; /* for each row; NULL for one that the model rejects */
} Batch;

/* Queues some of the passages that were there when the model was chosen, and deletes what an
 * earlier model made of them. Gives a row if any were left to look at. */
static const char queue_sql[] =
    "WITH model AS (SELECT * FROM embedding_model WHERE unqueued_to > 0 FOR NO KEY UPDATE),"
    " step AS (SELECT array(SELECT id FROM passages WHERE id <= unqueued_to ORDER BY id DESC LIMIT $1::integer)"
    "  AS ids, id, chosen_by FROM model),"
    " queued AS (INSERT INTO embedding_backlog SELECT p.id, coalesce(owner_id, chosen_by) FROM step e,"
    "  LATERAL (SELECT id, owner_id FROM passages WHERE id = ANY (ids) AND " SQL_LACKS_EMBEDDING
    "   FOR KEY SHARE) p"
    "  ON CONFLICT (passage_id) DO UPDATE SET owner_id = excluded.owner_id, due_at = now()"
    "  RETURNING passage_id),"
    " dropped AS (DELETE FROM embeddings WHERE passage_id = ANY (array(TABLE queued)))"
    " UPDATE embedding_model SET unqueued_to = coalesce(ids[$1] - 1, 0) FROM step RETURNING true";

/* With no model, deletes some vectors. One that a model replaces meanwhile has a new number. */
static const char discard_sql[] =
    "DELETE FROM embeddings e USING (SELECT passage_id, number FROM embeddings"
    "  WHERE NOT EXISTS (TABLE embedding_model) LIMIT $1)  gone"
    " WHERE (e.passage_id, e.number) = (gone.passage_id, gone.number) RETURNING true";

static const char claim_sql[] =
    "WITH claimed AS (UPDATE embedding_backlog SET due_at = now() + $2 * interval '1 second'"
    " WHERE passage_id = ANY (array(SELECT passage_id FROM embedding_backlog"
    "  WHERE due_at <= now() AND owner_id = (SELECT owner_id FROM embedding_backlog"
    "   WHERE due_at <= now() ORDER BY due_at DESC LIMIT 1)"
    "  ORDER BY due_at DESC LIMIT $1 FOR UPDATE SKIP LOCKED)) RETURNING *)"
    " SELECT passage_id, owner_id, (SELECT sponsor_id FROM users WHERE id = owner_id),"
    " (SELECT concat_ws(E'\\n', nullif(title, ''), text) FROM passages WHERE id = passage_id) AS text"
    " FROM claimed";

/* A passage that is being deleted is skipped. Should it stay after all, its claim runs out. */
static const char store_sql[] =
    "WITH stored AS (INSERT INTO embeddings (passage_id, model_id, shelf, signature, vector)"
    "  SELECT id, $1, shelf, decode(signature, 'base64'), decode(vector, 'base64')"
    "  FROM json_to_recordset($2) AS v (id bigint, signature text, vector text), LATERAL"
    "   (SELECT shelf FROM passages WHERE id = v.id FOR KEY SHARE SKIP LOCKED) p"
    "  ON CONFLICT (passage_id) DO UPDATE SET model_id = $1, number = DEFAULT,"
    "   signature = excluded.signature, vector = excluded.vector RETURNING passage_id)"
    " DELETE FROM embedding_backlog WHERE passage_id = ANY (array(TABLE stored))";

static char *base64_of(GBytes *bytes)
{
    return g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static bool store(Db *db, void *data, GError **error)
{
    const Batch *batch = data;
    const char *model_id = batch->call.model->id.text;
    g_autoptr(PGresult) model =
        db_query(db, "UPDATE embedding_model SET error = NULL WHERE id = $1 RETURNING id",
                 DB_ARGS(model_id), error);
    if (PQntuples(model) == 0)
        return model != NULL;

    json_auto_t *list = json_array();
    for (int row = 0; row < PQntuples(batch->rows); row++) {
        Vector *vector = batch->vectors->pdata[row];
        if (!vector) {
            db_defer(
                db,
                "UPDATE embedding_backlog SET due_at = now() + interval '1 day' WHERE passage_id = $1",
                DB_ARGS(row_text(batch->rows, row, "passage_id")), NULL);
            continue;
        }
        g_autoptr(GBytes) signature = vector_signature(vector);
        g_autofree char *bits = base64_of(signature);
        g_autofree char *bytes = base64_of(vector);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s}", "id",
                                              row_text(batch->rows, row, "passage_id"), "signature",
                                              bits, "vector", bytes));
    }
    g_autofree char *vectors = json_format(list);
    return db_write(db, store_sql, DB_ARGS(model_id, vectors), error);
}

static bool is_rejection(const GError *error)
{
    return g_error_matches(error, MODEL_ERROR, MODEL_ERROR_REJECTED);
}

/* Adds the vector for as much of the text as the model takes, or NULL if it takes none. */
static bool embed_start(Db *db, Batch *batch, const char *text, GError **error)
{
    for (size_t bytes = strlen(text);; bytes /= 2) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *start = g_strndup(text, text_fit(text, bytes));
        Vector *vector = embed_one(db, &batch->call, start, &cause);
        if (!vector && !is_rejection(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (vector || bytes <= LEAST_TEXT_BYTES) {
            g_ptr_array_add(batch->vectors, vector);
            return true;
        }
    }
}

/* If the model rejects the batch and yet takes a harmless word, some text is to blame. */
static bool embed_batch(Db *db, Batch *batch, GError **error)
{
    json_auto_t *texts = json_array();
    for (int row = 0; row < PQntuples(batch->rows); row++)
        json_array_append_new(texts, json_string(row_text(batch->rows, row, "text")));

    g_autoptr(GError) cause = NULL;
    batch->vectors = embed(db, &batch->call, texts, &cause);
    if (batch->vectors)
        return true;
    if (!is_rejection(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }

    g_autoptr(GBytes) harmless = embed_one(db, &batch->call, "Hello", error);
    batch->vectors = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int row = 0; harmless && row < PQntuples(batch->rows); row++)
        if (!embed_start(db, batch, row_text(batch->rows, row, "text"), error))
            return false;
    return harmless != NULL;
}

/* The batch goes to the back of the line, in case it is itself the cause. */
static void note_failure(Db *db, const Batch *batch, const GError *cause)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    for (int row = 0; row < PQntuples(batch->rows); row++)
        g_string_append_printf(ids, "%s%s", row ? "," : "",
                               row_text(batch->rows, row, "passage_id"));
    db_exec(
        db,
        "UPDATE embedding_backlog SET due_at = least(now(), (SELECT min(due_at) FROM embedding_backlog))"
        " - interval '1 second' WHERE passage_id = ANY (string_to_array($1, ',')::bigint[])",
        DB_ARGS(ids->str), NULL);
    if (error_budget_refusal(cause))
        db_exec(db,
                "UPDATE embedding_backlog SET due_at = now() + $2 * interval '1 second'"
                " WHERE owner_id = $1 AND due_at <= now()",
                DB_ARGS(batch->call.payer.user_id, DB_INT(OVER_BUDGET_SECONDS)), NULL);
    if (!error_is(cause, APP_ERROR_CANCELLED))
        db_exec(db, "UPDATE embedding_model SET error = $2 WHERE id = $1",
                DB_ARGS(batch->call.model->id.text, cause->message), NULL);
}

typedef enum { ROUND_WORKED, ROUND_IDLE, ROUND_FAILED } Round;

static Round work_on(Db *db, const EmbeddingModel *model, const PGresult *rows)
{
    Batch batch = {
        .call = { .model = model,
                  .payer = { .user_id = row_text(rows, 0, "owner_id"),
                             .sponsor_id = row_text(rows, 0, "sponsor_id") },
                  .total_ms = CALL_MS,
                  .cancel = &embedder.stopping },
        .rows = rows,
    };
    g_autoptr(GError) error = NULL;
    if (!embed_batch(db, &batch, &error) || !db_transact(db, store, &batch, &error))
        note_failure(db, &batch, error);
    g_clear_pointer(&batch.vectors, g_ptr_array_unref);
    return !error || error_budget_refusal(error) ? ROUND_WORKED : ROUND_FAILED;
}

static Round discard_some(Db *db)
{
    g_autoptr(PGresult) deleted = db_query(db, discard_sql, DB_ARGS(DB_INT(QUEUE_STEP)), NULL);
    return PQntuples(deleted) > 0 ? ROUND_WORKED : ROUND_IDLE;
}

static Round do_round(Db *db)
{
    g_auto(EmbeddingModel) model = { 0 };
    g_autoptr(PGresult) chosen =
        db_query(db, "SELECT " EMBEDDING_COLUMNS " FROM " USABLE_EMBEDDING_MODEL, DB_NO_ARGS, NULL);
    if (!chosen || !embedding_model_read(&model, chosen, NULL))
        return ROUND_FAILED;
    if (!model.name)
        return discard_some(db);

    g_autoptr(PGresult) queued = db_query(db, queue_sql, DB_ARGS(DB_INT(QUEUE_STEP)), NULL);
    g_autoptr(PGresult) rows =
        db_query(db, claim_sql, DB_ARGS(DB_INT(BATCH_SIZE), DB_INT(CLAIM_SECONDS)), NULL);
    if (PQntuples(rows) > 0)
        return work_on(db, &model, rows);
    if (!queued || !rows)
        return ROUND_FAILED;
    return PQntuples(queued) > 0 ? ROUND_WORKED : ROUND_IDLE;
}

/* Waits until the flag is set or the time is up, and clears the news. False once stopping. */
static bool wait_for(const bool *flag, int64_t milliseconds)
{
    Cancel *stopping = &embedder.stopping;
    const int64_t until = time_after_ms(milliseconds);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stopping->lock);
    while (!*flag && !stopping->triggered &&
           g_cond_wait_until(&stopping->changed, &stopping->lock, until))
        continue;
    embedder.has_news = embedder.has_new_model = false;
    return !stopping->triggered;
}

static void *run(void *data G_GNUC_UNUSED)
{
    g_autoptr(Db) db = db_new();
    db_set_lane(db, "embedder");
    int64_t pause_ms = 0;
    for (bool goes_on = true; goes_on;) {
        const Round round = do_round(db);
        pause_ms =
            round == ROUND_FAILED ? CLAMP(pause_ms * 2, FIRST_PAUSE_MS, LONGEST_PAUSE_MS) : 0;
        goes_on = round == ROUND_IDLE ? wait_for(&embedder.has_news, IDLE_MS)
                                      : wait_for(&embedder.has_new_model, pause_ms);
    }
    return NULL;
}

/* The news of a choice of model has that for its subject. */
static void hear(const BusNews *news)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&embedder.stopping.lock);
    embedder.has_news = true;
    embedder.has_new_model |= *news->subject_id != '\0';
    g_cond_broadcast(&embedder.stopping.changed);
}

void embedder_start(void)
{
    bus_listen(NEWS_PASSAGES, hear);
    embedder.thread = g_thread_new("embedder", run, NULL);
}

void embedder_stop(void)
{
    cancel_trigger(&embedder.stopping);
    g_thread_join(embedder.thread);
}
