#include "services/storage/ollama/puller.h"

#include "common/hint.h"
#include "common/pulls.h"
#include "common/settings.h"
#include "services/storage/agents/providers.h"
#include "services/storage/ollama/progress.h"
#include "services/storage/ollama/server.h"

enum { MAX_AT_ONCE = 16 };

static QueueServer *server;

typedef struct {
    Db *db;
    Job *job;
    const char *provider_id;
    const char *model;
    PullProgress progress;
    const GError *failure;
} Pull;

static void publish(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        hint_now("pull", row_text(rows, row, "user_id"), row_text(rows, row, "id"));
}

void puller_hint(Db *db, const char *provider_id)
{
    db_defer(db,
             "SELECT p.id, u.id AS user_id FROM providers p JOIN users u ON CASE p.visibility"
             " WHEN 'team' THEN u.role = 'admin' ELSE u.id = p.owner_id END WHERE p.id = $1",
             DB_ARGS(provider_id), publish);
}

static const char *status_of(const Pull *pull)
{
    if (pull->failure)
        return "failed";
    return pull->progress.succeeded ? "completed" : "pulling";
}

static bool store(Db *db, void *data, GError **error)
{
    const Pull *pull = data;
    const PullProgress *progress = &pull->progress;
    if (progress->succeeded)
        provider_lock(db, pull->provider_id);
    g_autoptr(PGresult) held = db_query(
        db,
        "UPDATE model_pulls SET status = $3, stage = $4, completed_bytes = $5, total_bytes = $6,"
        " error = $7, lease = CASE WHEN $3::pull_status = 'pulling' THEN lease END,"
        " deadline = CASE WHEN $3 = 'pulling' THEN deadline END WHERE id = $1 AND lease = $2 RETURNING id",
        DB_ARGS(pull->job->id.text, pull->job->lease.text, status_of(pull), progress->stage,
                DB_INT(progress->completed_bytes), DB_INT(progress->total_bytes),
                pull->failure ? error_detail(pull->failure) : NULL),
        error);
    if (PQntuples(held) > 0 && progress->succeeded)
        provider_add_model(db, pull->provider_id, pull->model);
    puller_hint(db, pull->provider_id);
    return held != NULL;
}

static bool follow(Pull *pull, const Endpoint *endpoint, GError **error)
{
    g_autoptr(HttpTransfer) transfer = ollama_pull(endpoint, pull->model, &pull->job->cancel);
    g_autoptr(GString) unread = g_string_new(NULL);
    for (gssize n_read = 1; n_read > 0;) {
        n_read = http_read(transfer, unread, error);
        if (n_read == 0) /* a refusal is one object, with no line end */
            g_string_append_c(unread, '\n');
        if (n_read < 0 || !pull_progress_read(&pull->progress, unread, error))
            return false;
        if (pull->progress.succeeded)
            return true;
        db_transact(pull->db, store, pull, NULL); /* a download is not given up for a lost report */
    }
    if (!pull->progress.stage)
        return ollama_fail(NULL, error);
    return fail(error, APP_ERROR_UPSTREAM,
                "Ollama stopped before the end. Pull it again to go on from there.");
}

static bool carry_out(Pull *pull, const PGresult *claimed, GError **error)
{
    g_auto(Endpoint) endpoint = { 0 };
    g_autoptr(GError) cause = NULL;
    if (endpoint_from_row(&endpoint, claimed, 0, &cause))
        follow(pull, &endpoint, &cause);
    if (error_is(cause, APP_ERROR_CANCELLED))
        return db_exec(pull->db,
                       "UPDATE model_pulls SET deadline = now() WHERE id = $1 AND lease = $2",
                       DB_ARGS(pull->job->id.text, pull->job->lease.text), error);
    pull->failure = cause;
    bool stored = db_transact(pull->db, store, pull, error);
    pull->failure = NULL;
    return stored;
}

static void work_on(Job *job)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) claimed = db_query(
        db,
        "UPDATE model_pulls m SET status = 'pulling', lease = $2, deadline = in_ms($3) FROM providers p"
        " WHERE m.id = $1 AND status = 'queued' AND p.id = m.provider_id RETURNING model, " ENDPOINT_COLUMNS,
        DB_ARGS(job->id.text, job->lease.text, DB_INT(settings.lease_ms)), &error);
    if (PQntuples(claimed) > 0) {
        job_hold(job);
        Pull pull = { .db = db,
                      .job = job,
                      .provider_id = row_text(claimed, 0, "provider_id"),
                      .model = row_text(claimed, 0, "model") };
        carry_out(&pull, claimed, &error);
        pull_progress_clear(&pull.progress);
    }
    if (error)
        g_warning("cannot carry out pull %s: %s", job->id.text, error->message);
}

void puller_start(void)
{
    server = queue_serve(&pull_queue, work_on, MAX_AT_ONCE);
}

void puller_drain(void)
{
    queue_drain(server, 0);
}
