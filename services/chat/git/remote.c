#include "services/chat/git/remote.h"

#include "common/db/rows.h"
#include "common/hint.h"
#include "common/sandbox/announce.h"
#include "common/sandbox/git.h"
#include "common/text.h"
#include "services/chat/git/address.h"
#include "services/chat/git/credentials.h"

enum {
    TIMEOUT_MS = 60 * 60 * 1000,
    CHECKOUT_MS = 10 * 60 * 1000,
    LOOK_MS = 500,
    ALIVE_MS = 15 * 1000,
    READ_BYTES = 1024 * 1024,
    PROGRESS_CHARS = 120,
};

#define INTERRUPTED "It was interrupted, so it may not have finished. Try it again."

typedef struct {
    const GitTask *task;
    const char *project_id;
    Id id;
    char *url;
    GitCredential credential;
    char *progress;
} Transfer;

static void transfer_clear(Transfer *transfer)
{
    g_free(transfer->url);
    git_credential_clear(&transfer->credential);
    g_free(transfer->progress);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transfer, transfer_clear)

json_t *git_remote_show(const GitTask *task, GError **error)
{
    return db_query_record(
        task->db,
        "SELECT (SELECT url FROM git_remotes WHERE project_id = $1), (SELECT to_json(t) FROM"
        " (SELECT kind, progress, coalesce(error, CASE WHEN alive_until < now() THEN"
        "  '" INTERRUPTED "' END) AS error,"
        "  (error ~ '" GIT_REFUSED_CREDENTIAL "|" GIT_WANTS_CREDENTIAL
        "') IS TRUE AS needs_credential"
        "  FROM git_transfers WHERE project_id = $1) t) AS transfer",
        DB_ARGS(task->folder.id.text), "project", error);
}

static bool store_url(const GitTask *task, const char *url, GError **error)
{
    return db_exec(task->db,
                   "INSERT INTO git_remotes VALUES ($1, $2, $3)"
                   " ON CONFLICT (project_id) DO UPDATE SET url = $2, set_by = $3",
                   DB_ARGS(task->folder.id.text, url, task->person.text), error);
}

json_t *git_remote_set(const GitTask *task, GError **error)
{
    g_autofree char *url = git_address_clean(json_get_text(task->arguments, "url"), error);
    if (!url)
        return NULL;
    json_auto_t *arguments = json_pack("{s:s}", "url", url);
    GitTask with_url = *task;
    with_url.arguments = arguments;
    json_auto_t *answer = git_write(&with_url, error);
    if (!answer || !store_url(task, url, error))
        return NULL;
    folder_announce(task->db, task->folder.id.text);
    return g_steal_pointer(&answer);
}

static bool is_clone(const GitTask *task)
{
    return g_str_equal(task->verb, "clone");
}

/* So what the person saw or approved is where it goes, whoever changes the remote meanwhile. */
static char *choose_url(const GitTask *task, bool *is_anothers, GError **error)
{
    const char *typed = json_get_text(task->arguments, "url");
    g_autofree char *given = typed ? git_address_clean(typed, error) : NULL;
    if ((typed && !given) || is_clone(task))
        return g_steal_pointer(&given);

    g_autoptr(PGresult) rows = db_query(
        task->db, "SELECT url, set_by <> $2 AS is_anothers FROM git_remotes WHERE project_id = $1",
        DB_ARGS(task->folder.id.text, task->person.text), error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The project has no remote. A person can set one in its Git tab.");
    const char *url = row_text(rows, 0, "url");
    if (given && !g_str_equal(url, given))
        return fail_null(error, APP_ERROR_CONFLICT, "The project's remote is %s, not %s.", url,
                         given);
    *is_anothers = !given && row_bool(rows, 0, "is_anothers");
    return g_strdup(url);
}

/* A colleague must not be able to choose, unseen, which repository a person's credential opens. */
static bool choose_destination(Transfer *transfer, GError **error)
{
    const GitTask *task = transfer->task;
    bool is_anothers = false;
    transfer->url = choose_url(task, &is_anothers, error);
    if (!transfer->url || !git_credential_find(task->db, task->person.text, transfer->url,
                                               &transfer->credential, error))
        return false;
    if (is_anothers && transfer->credential.is_broad)
        return fail(error, APP_ERROR_CONFLICT,
                    "Someone else set the remote to %s. To use your credential there, give that "
                    "as url, or store one for that repository alone.",
                    transfer->url);
    return true;
}

static bool claim(const Transfer *transfer, GError **error)
{
    const GitTask *task = transfer->task;
    g_autoptr(PGresult) rows = db_query(
        task->db,
        "INSERT INTO git_transfers AS t (project_id, id, kind, alive_until)"
        " VALUES ($1, $2, $3, in_ms($4)) ON CONFLICT (project_id) DO UPDATE SET id = $2, kind = $3,"
        " progress = '', error = NULL, alive_until = in_ms($4)"
        " WHERE t.error IS NOT NULL OR t.alive_until < now() RETURNING id",
        DB_ARGS(transfer->project_id, transfer->id.text, task->verb, DB_INT(ALIVE_MS)), error);
    if (rows && PQntuples(rows) == 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "Another clone, fetch, pull or push is under way in this project.");
    return rows != NULL;
}

/* Whatever a copy that died has left running is ended first. */
static bool start(const Transfer *transfer, Id *job, GError **error)
{
    GitTask task = *transfer->task;
    json_auto_t *arguments = json_deep_copy(task.arguments);
    json_object_set_new(arguments, "url", json_string(transfer->url));
    task.arguments = arguments;
    g_autoptr(GBytes) input = git_task_input(&task, error);
    const SandboxCommand command = {
        .folder = task.folder,
        .person = task.person,
        .origin = transfer->project_id,
        .argv = (const char *[]){ SANDBOX_INSIDE, "git", task.verb, NULL },
        .input = input,
        .timeout_ms = TIMEOUT_MS,
        .max_output = SANDBOX_MAX_OUTPUT_BYTES,
        .network = true,
        .remote = { transfer->url, transfer->credential.authorization,
                    g_str_equal(task.verb, "push") },
    };
    return input && sandbox_stop_from(&task.folder, transfer->project_id, error) &&
           sandbox_start(&command, task.cancel, job, error);
}

/* Git ends a line that it will overwrite with a CR. Caller frees. */
static char *last_line(const GString *output)
{
    size_t end = output->len;
    while (end > 0 && g_ascii_isspace(output->str[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && output->str[start - 1] != '\r' && output->str[start - 1] != '\n')
        start--;
    g_autofree char *text = text_from_bytes(output->str + start, end - start);
    return text_summary(text, PROGRESS_CHARS);
}

/* Fails if the transfer is not to go on. */
static bool report(Transfer *transfer, const char *progress, int64_t alive_ms, GError **error)
{
    const GitTask *task = transfer->task;
    g_autoptr(PGresult) rows = db_query(
        task->db,
        "UPDATE git_transfers t SET progress = $3, alive_until = in_ms($4) FROM projects p, users u"
        " WHERE t.project_id = $1 AND t.id = $2 AND p.id = $1 AND u.id = $5"
        " AND may(p, u.id, 'participate') AND u.role <> 'viewer' AND u.deactivated_at IS NULL"
        " AND ($6::uuid IS NULL OR EXISTS (SELECT FROM git_credentials WHERE id = $6)) RETURNING t.id",
        DB_ARGS(transfer->project_id, transfer->id.text, progress, DB_INT(alive_ms),
                task->person.text, id_or_null(&transfer->credential.id)),
        error);
    if (!rows || PQntuples(rows) == 0)
        return rows && fail(error, APP_ERROR_CONFLICT, "The %s was stopped.", task->verb);

    if (g_strcmp0(progress, transfer->progress) != 0)
        hint_now("git", task->person.text, transfer->project_id);
    g_free(transfer->progress);
    transfer->progress = g_strdup(progress);
    return true;
}

static json_t *follow(Transfer *transfer, const Id *job, GError **error)
{
    const GitTask *task = transfer->task;
    SandboxReading reading = { task->folder, *job, .max_bytes = READ_BYTES, .wait_ms = LOOK_MS };
    g_autoptr(GString) output = g_string_new(NULL);
    for (;;) {
        SandboxProgress progress = { 0 };
        if (!sandbox_read(&reading, task->cancel, &progress, error))
            return NULL;
        g_auto(SandboxResult) part = progress.result;
        g_string_append_len(output, part.output->str, (gssize)part.output->len);
        reading.offset = output->len;

        if (!progress.running && output->len == progress.total_bytes)
            return git_task_answer(&(SandboxResult){ output, .exit_code = part.exit_code,
                                                     .limit_hit = part.limit_hit },
                                   error);
        g_autofree char *line = last_line(output);
        if (!report(transfer, line, ALIVE_MS, error))
            return NULL;
    }
}

/* A stop no longer ends it, since that would leave half a checkout and git's lock. */
static json_t *change_files(Transfer *transfer, const json_t *fetched, GError **error)
{
    GitTask task = *transfer->task;
    task.verb = is_clone(transfer->task) ? "end-clone" : "end-pull";
    task.arguments = fetched;
    task.timeout_ms = CHECKOUT_MS;
    task.needs_folder = true;
    json_auto_t *answer =
        report(transfer, "Checking out files", CHECKOUT_MS, error) ? git_write(&task, error) : NULL;
    bool is_done = answer && (!is_clone(transfer->task) || store_url(&task, transfer->url, error));
    return is_done ? g_steal_pointer(&answer) : NULL;
}

static json_t *carry_out(Transfer *transfer, GError **error)
{
    const GitTask *task = transfer->task;
    Id job;
    if (!start(transfer, &job, error))
        return NULL;
    json_auto_t *answer = follow(transfer, &job, error);
    if (answer)
        return is_clone(task) || g_str_equal(task->verb, "pull")
                   ? change_files(transfer, answer, error)
                   : g_steal_pointer(&answer);

    SandboxProgress stopped = { 0 };
    sandbox_read(&(SandboxReading){ task->folder, job, .stop = true }, NULL, &stopped, NULL);
    sandbox_result_clear(&stopped.result);
    return NULL;
}

/* A failure stays on the row, for someone who has reloaded the page meanwhile. */
static void conclude(const Transfer *transfer, const GError *cause)
{
    Db *db = transfer->task->db;
    if (cause)
        db_exec(db, "UPDATE git_transfers SET error = $3 WHERE project_id = $1 AND id = $2",
                DB_ARGS(transfer->project_id, transfer->id.text,
                        error_is(cause, APP_ERROR_CANCELLED) ? INTERRUPTED : error_detail(cause)),
                NULL);
    else
        db_exec(db, "DELETE FROM git_transfers WHERE project_id = $1 AND id = $2",
                DB_ARGS(transfer->project_id, transfer->id.text), NULL);
    folder_announce(db, transfer->project_id);
}

json_t *git_transfer(const GitTask *task, GError **error)
{
    g_auto(Transfer) transfer = { task, task->folder.id.text, .id = id_new() };
    if (!choose_destination(&transfer, error) || !claim(&transfer, error))
        return NULL;

    folder_announce(task->db, transfer.project_id);
    g_autoptr(GError) cause = NULL;
    json_t *answer = carry_out(&transfer, &cause);
    conclude(&transfer, cause);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return answer;
}

json_t *git_transfer_stop(const GitTask *task, GError **error)
{
    const char *project_id = task->folder.id.text;
    if (!db_exec(task->db, "DELETE FROM git_transfers WHERE project_id = $1", DB_ARGS(project_id),
                 error) ||
        !sandbox_stop_from(&task->folder, project_id, error))
        return NULL;
    folder_announce(task->db, project_id);
    return json_object();
}
