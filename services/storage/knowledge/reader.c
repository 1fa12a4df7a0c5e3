#include "services/storage/knowledge/reader.h"

#include "common/db/rows.h"
#include "common/knowledge/reading.h"
#include "common/sandbox/parcel.h"
#include "common/sandbox/parse.h"
#include "common/sandbox/sandbox.h"
#include "common/search/index.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/storage/knowledge/fetch.h"

enum { MAX_AT_ONCE = 4, MAX_TRIES = 4, PARSE_MS = 2 * 60 * 1000, MAX_LABEL_BYTES = 4096 };

static QueueServer *server;

typedef struct {
    Db *db;
    Job *job;
    Original original;
    json_t *label; /* what covey-parse said of it */
    char *text;
} Reading;

static void reading_clear(Reading *reading)
{
    original_clear(&reading->original);
    json_decref(reading->label);
    g_free(reading->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

void reader_index(Db *db, const PGresult *row, const char *text)
{
    const SearchEntry entry = {
        .kind = SEARCH_DOCUMENT,
        .subject_id = row_text(row, 0, "id"),
        .scope = row_text(row, 0, "scope"),
        .owner_id = row_text(row, 0, "owner_id"),
        .project_id = row_text(row, 0, "project_id"),
        .title = row_text(row, 0, "title"),
        .text = text,
    };
    search_put(db, &entry);
}

static bool report(const Reading *reading, const char *status, GError **error)
{
    return db_exec(reading->db, "UPDATE documents SET status = $3 WHERE id = $1 AND lease = $2",
                   DB_ARGS(reading->job->id.text, reading->job->lease.text, status), error);
}

static bool load_upload(Reading *reading, GError **error)
{
    g_autoptr(PGresult) row = db_query_one(
        reading->db, "SELECT name, content FROM documents WHERE id = $1",
        (DbArgs){ DB_VALUES(reading->job->id.text), .raw_results = true }, "document", error);
    if (!row)
        return false;
    g_autoptr(GBytes) content = row_bytes(row, 0, "content");
    reading->original.name = g_strdup(row_text(row, 0, "name"));
    reading->original.content =
        g_bytes_new(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    return true;
}

/* The file may have taken the parser over, so nothing in its answer is trusted. */
static bool take_answer(Reading *reading, GBytes *output, GError **error)
{
    g_autoptr(GBytes) text = NULL;
    reading->label = parcel_open(output, &text, NULL);
    const char *refusal = json_get_text(reading->label, "error");
    if (refusal)
        return fail(error, APP_ERROR_INVALID, "%s", refusal);

    g_auto(GStrv) formats = g_strsplit(PARSE_FORMATS, " ", -1);
    const char *format = json_get_text(reading->label, "format");
    if (!format || !g_strv_contains((const char *const *)formats, format) ||
        g_bytes_get_size(text) == 0)
        return fail(error, APP_ERROR_INVALID, "The parser failed on it. It may be damaged.");
    reading->text = text_from_bytes(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    return true;
}

static bool parse(Reading *reading, GError **error)
{
    const Original *original = &reading->original;
    const SandboxCommand command = {
        .folder.id = reading->job->id,
        .person = reading->job->lane,
        .argv = (const char *[]){ SANDBOX_PARSER, original->name, original->content_type,
                                  original->url, NULL },
        .input = original->content,
        .timeout_ms = PARSE_MS,
        .max_output = PARSE_MAX_TEXT_BYTES + MAX_LABEL_BYTES,
    };
    g_auto(SandboxResult) result = { 0 };
    if (!sandbox_run(&command, &reading->job->cancel, &result, error))
        return false;
    if (result.limit_hit)
        return fail(error, APP_ERROR_TOO_LARGE, "It takes too much to read. %s", result.limit_hit);
    if (result.exit_code != 0)
        g_string_truncate(result.output, 0);
    g_autoptr(GBytes) output = g_string_free_to_bytes(g_steal_pointer(&result.output));
    return take_answer(reading, output, error);
}

/* As an array's literal. */
static char *list_page_starts(const char *text)
{
    GString *starts = g_string_new("{0");
    long position = 0;
    for (const char *end = strchr(text, '\f'); end; end = strchr(text, '\f')) {
        position += g_utf8_strlen(text, end - text) + 1;
        g_string_append_printf(starts, ",%ld", position);
        text = end + 1;
    }
    return g_string_free(g_string_append_c(starts, '}'), false);
}

static bool store(Db *db, void *data, GError **error)
{
    const Reading *reading = data;
    const Job *job = reading->job;
    const Original *original = &reading->original;
    if (original->url)
        db_defer(db, "UPDATE documents SET name = $3, content = $4 WHERE id = $1 AND lease = $2",
                 (DbArgs){ DB_VALUES(job->id.text, job->lease.text, original->name),
                           .blob = original->content },
                 NULL);

    const json_t *label = reading->label;
    g_autofree char *page_starts =
        json_has_text(label, "format", "pdf") ? list_page_starts(reading->text) : NULL;
    g_autoptr(PGresult) row = db_query(
        db,
        "UPDATE documents SET status = 'ready', lease = NULL, deadline = NULL, read_at = now(),"
        " format = $3, text = $4, length = length($4), page_starts = $5, note = $6,"
        " title = CASE title WHEN url THEN coalesce(nullif($7, ''), name) ELSE title END"
        " WHERE id = $1 AND lease = $2 RETURNING id, owner_id, scope, project_id, title",
        DB_ARGS(job->id.text, job->lease.text, json_get_text(label, "format"), reading->text,
                page_starts, json_get_text(label, "note"), json_get_text(label, "title")),
        error);
    if (PQntuples(row) > 0)
        reader_index(db, row, reading->text);
    return row != NULL;
}

static bool read_document(Reading *reading, const char *url, GError **error)
{
    bool has_file = url ? original_fetch(&reading->original, url, &reading->job->cancel, error) &&
                              report(reading, "reading", error)
                        : load_upload(reading, error);
    return has_file && parse(reading, error) && report(reading, "indexing", error) &&
           db_transact(reading->db, store, reading, error);
}

/* Where another try may do better, the lease is left to lapse. */
static bool give_up(const Reading *reading, int64_t tries, const GError *cause, GError **error)
{
    const Job *job = reading->job;
    if (error_is(cause, APP_ERROR_CANCELLED))
        return db_exec(reading->db,
                       "UPDATE documents SET tries = tries - 1, deadline = now()"
                       " WHERE id = $1 AND lease = $2",
                       DB_ARGS(job->id.text, job->lease.text), error);
    if (error_status(cause) == 500)
        g_warning("cannot read document %s: %s", job->id.text, cause->message);
    bool may_pass = error_is(cause, APP_ERROR_UNAVAILABLE) || error_is(cause, APP_ERROR_TOO_MANY);
    return (may_pass && tries < MAX_TRIES) ||
           db_exec(reading->db,
                   "UPDATE documents SET status = 'failed', error = $3, lease = NULL,"
                   " deadline = NULL WHERE id = $1 AND lease = $2",
                   DB_ARGS(job->id.text, job->lease.text, error_detail(cause)), error);
}

static bool try_reading(Reading *reading, GError **error)
{
    Job *job = reading->job;
    g_autoptr(PGresult) claimed = db_query(
        reading->db,
        "UPDATE documents SET lease = $2, deadline = in_ms($3), tries = tries + 1,"
        " status = CASE WHEN url IS NULL THEN 'reading' ELSE 'fetching' END::document_status"
        " WHERE id = $1 AND status = 'queued' RETURNING url, tries",
        DB_ARGS(job->id.text, job->lease.text, DB_INT(settings.lease_ms)), error);
    if (PQntuples(claimed) == 0)
        return claimed != NULL;
    job_hold(job);

    g_autoptr(GError) cause = NULL;
    int64_t tries = row_int(claimed, 0, "tries");
    if (tries > MAX_TRIES)
        fail(&cause, APP_ERROR_CONFLICT, "Reading it was cut off %d times.", MAX_TRIES);
    else if (read_document(reading, row_text(claimed, 0, "url"), &cause))
        return true;
    return give_up(reading, tries, cause, error);
}

static void work_on(Job *job)
{
    g_autoptr(Db) db = db_new();
    db_set_lane(db, job->lane.text);
    g_auto(Reading) reading = { .db = db, .job = job };
    g_autoptr(GError) error = NULL;
    if (!try_reading(&reading, &error))
        g_warning("cannot read document %s: %s", job->id.text, error->message);
}

void reader_start(void)
{
    server = queue_serve(&reading_queue, work_on, MAX_AT_ONCE);
}

void reader_drain(void)
{
    queue_drain(server, settings.drain_ms);
}
