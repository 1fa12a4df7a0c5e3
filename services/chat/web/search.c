#include "services/chat/web/search.h"

#include "common/db/rows.h"
#include "common/http.h"
#include "common/secret.h"
#include "common/text.h"
#include "common/web/engine.h"
#include "common/web/html.h"
#include "services/chat/web/scrubber.h"

enum {
    MAX_ENGINE_MS = 20 * 1000,
    MAX_TRIES = 8,        /* as many searches as one step makes at once */
    RATE_PAUSE_MS = 1000, /* Brave counts its rate by the second */
    MAX_ANSWER_BYTES = 2 * 1024 * 1024,
    MAX_RESULTS = 10,
    MAX_TITLE_CHARS = 200,
    MAX_URL_CHARS = 2000,
    MAX_SNIPPET_CHARS = 600,
    MAX_REASON_CHARS = 300,
};

typedef struct {
    const char *query;
    const Keyring *keyring;
    int64_t deadline;
    Cancel *cancel;

    /* Of the engine being asked. */
    const Engine *engine;
    const char *base_url;
    const char *key; /* may be NULL */
} Search;

static HttpTransfer *start(const Search *search)
{
    const Engine *engine = search->engine;
    g_autofree char *in_url = g_uri_escape_string(engine->body ? "" : search->query, NULL, false);
    g_autofree char *url = g_strconcat(search->base_url, engine->path, in_url, NULL);
    g_autofree char *key_header =
        search->key ? g_strconcat(engine->key_header, search->key, NULL) : NULL;
    const char *headers[] = { "Accept: application/json", key_header, NULL, NULL };

    g_autoptr(GBytes) body = NULL;
    if (engine->body) {
        json_auto_t *fields = json_loads(engine->body, 0, NULL);
        json_object_set_new(fields, "query", json_string(search->query));
        body = json_format_bytes(fields);
        headers[key_header ? 2 : 1] = "Content-Type: application/json";
    }

    /* An admin chose the address, so it may be private. */
    const HttpRequest request = { .method = body ? "POST" : "GET",
                                  .url = url,
                                  .headers = headers,
                                  .body = body,
                                  .compressed = true,
                                  .max_bytes = MAX_ANSWER_BYTES,
                                  .total_ms =
                                      CLAMP(time_left_ms(search->deadline), 1, MAX_ENGINE_MS) };
    return http_start(&request, search->cancel);
}

/* NULL if place is, or if nothing is there. */
static const json_t *member_at(const json_t *value, const char *place)
{
    if (!place)
        return NULL;
    g_auto(GStrv) names = g_strsplit(place, ".", -1);
    for (char **name = names; *name; name++)
        value = json_object_get(value, *name);
    return value;
}

static char *one_line(const json_t *value, bool is_html, size_t max_chars)
{
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    g_autofree char *plain = is_html ? html_to_text(text, NULL) : NULL;
    return text_summary(plain ? plain : text, max_chars);
}

static char *list_results(const Engine *engine, const json_t *results)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(results), MAX_RESULTS); i++) {
        const json_t *result = json_array_get(results, i);
        g_autofree char *title =
            one_line(member_at(result, "title"), engine->html, MAX_TITLE_CHARS);
        g_autofree char *url = one_line(member_at(result, "url"), false, MAX_URL_CHARS);
        g_autofree char *snippet =
            one_line(member_at(result, engine->snippet), engine->html, MAX_SNIPPET_CHARS);
        g_string_append_printf(out, "%s%zu. %s\n%s\n%s", i > 0 ? "\n\n" : "", i + 1, title, url,
                               snippet);
    }
    return g_string_free(out, false);
}

static char *read_answer(const Engine *engine, int status, const GString *body, GError **error)
{
    json_auto_t *answer = json_parse(body->str, body->len, NULL);
    if (status != 200) {
        g_autofree char *reason =
            one_line(member_at(answer, engine->reason), false, MAX_REASON_CHARS);
        const char *advice = status == 403   ? engine->forbidden
                             : status == 429 ? engine->throttled
                                             : NULL;
        return fail_null(error, APP_ERROR_UPSTREAM, "It answered with HTTP %d. %s", status,
                         advice ?: reason);
    }

    /* Brave leaves the list out when it has found nothing. */
    if (!json_is_object(answer))
        return fail_null(error, APP_ERROR_UPSTREAM,
                         "Its answer is not JSON. An admin must check its base_url.");
    const json_t *results = member_at(answer, engine->results);
    if (json_array_size(results) == 0 && json_array_size(member_at(answer, engine->failures)) > 0)
        return fail_null(error, APP_ERROR_UPSTREAM,
                         "It found nothing, but some of its sources did not answer.");
    return list_results(engine, results);
}

/* Brave gives 429 for a month's quota too. It lists what is left of each limit, that one last. */
static bool is_too_soon(const HttpTransfer *transfer)
{
    return http_status(transfer) == 429 &&
           !g_str_has_suffix(http_header(transfer, "x-ratelimit-remaining") ?: "", " 0");
}

/* Returns the status, or 0 with error set. */
static int fetch(const Search *search, GString *body, GError **error)
{
    for (int tries = 1;; tries++) {
        g_autoptr(HttpTransfer) transfer = start(search);
        if (!http_read_all(transfer, g_string_truncate(body, 0), error))
            return 0;
        if (!is_too_soon(transfer) || search->engine->throttled || tries == MAX_TRIES ||
            time_left_ms(search->deadline) < MAX_ENGINE_MS)
            return http_status(transfer);
        if (!cancel_sleep(search->cancel, RATE_PAUSE_MS, error))
            return 0;
    }
}

static char *ask(const Search *search, GError **error)
{
    g_autoptr(GString) body = g_string_new(NULL);
    const int status = fetch(search, body, error);
    if (!status)
        return NULL;

    /* A refusal may quote the key. */
    g_autoptr(Scrubber) scrubber = scrubber_new();
    if (search->key)
        scrubber_add(scrubber, "api_key", search->key);
    scrubber_apply(scrubber, body);
    keyring_scrub(search->keyring, body);
    return read_answer(search->engine, status, body, error);
}

static char *ask_row(Search search, const PGresult *rows, int row, GError **error)
{
    const char *sealed_key = row_text(rows, row, "sealed_key");
    g_autofree char *key = sealed_key ? secret_open(sealed_key, row_text(rows, row, "id")) : NULL;
    search.engine = engine_find(row_text(rows, row, "kind"));
    search.base_url = row_text(rows, row, "base_url");
    search.key = key;

    char *results = NULL;
    if (sealed_key && !key)
        fail(error, APP_ERROR_CONFLICT,
             "Its key was saved under another master key. An admin must enter it again.");
    else
        results = ask(&search, error);
    if (!results)
        g_prefix_error(error, "%s: ", search.engine->label);
    return results;
}

char *search_web(Db *db, const Keyring *keyring, const char *query, int64_t max_ms, Cancel *cancel,
                 GError **error)
{
    const Search search = {
        .query = query, .keyring = keyring, .deadline = time_after_ms(max_ms), .cancel = cancel
    };
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT id, kind, base_url, sealed_key FROM search_engines ORDER BY id",
                 DB_NO_ARGS, error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return fail_null(
            error, APP_ERROR_CONFLICT,
            "No search engine is connected. An admin can add one under Providers > Web search, or with "
            "`covey search-engines create`. web_fetch works without one.");

    g_autoptr(GString) failures = g_string_new("The search failed.");
    for (int row = 0; row < PQntuples(rows) && time_left_ms(search.deadline) > 0; row++) {
        g_autoptr(GError) cause = NULL;
        char *results = ask_row(search, rows, row, &cause);
        if (results)
            return results;
        if (error_is(cause, APP_ERROR_CANCELLED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_string_append_printf(failures, "\n%s", cause->message);
    }
    return fail_null(error, APP_ERROR_UPSTREAM, "%s", failures->str);
}
