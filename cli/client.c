#include "cli/client.h"

#include "cli/spec.h"
#include "common/error.h"

enum { MIN_PAUSE_MS = 50, MAX_PAUSE_MS = 1000 };

Client *client_new(const char *url, const char *token)
{
    Client *client = g_new0(Client, 1);
    client->url = g_strdup(url);
    client->token = g_strdup(token);
    return client;
}

Client *client_new_current(GError **error)
{
    g_autoptr(Credentials) credentials = credentials_current(error);
    return credentials ? client_new(credentials->url, credentials->token) : NULL;
}

void client_free(Client *client)
{
    g_free(client->url);
    g_free(client->token);
    g_free(client);
}

char *client_text(const json_t *answer, const char *key, GError **error)
{
    if (answer && !json_get_text(answer, key))
        return fail_null(error, APP_ERROR_UPSTREAM, "The server's answer has no %s.", key);
    return g_strdup(json_get_text(answer, key));
}

char *client_path(const char *before, const char *id, const char *after)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    return g_strconcat(before, escaped, after, NULL);
}

/* ---- Reading an answer ---- */

gssize response_read(Response *response, GError **error)
{
    g_autoptr(GError) cause = NULL;
    gssize length = http_read(response->transfer, response->body, &cause);
    if (error_is(cause, APP_ERROR_UPSTREAM))
        fail(error, APP_ERROR_UNAVAILABLE, "Cannot reach Covey at %s: %s", response->client->url,
             cause->message);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return length;
}

static bool read_rest(Response *response, GError **error)
{
    gssize length = 0;
    while ((length = response_read(response, error)) > 0)
        continue;
    return length == 0;
}

json_t *response_json(Response *response, GError **error)
{
    if (!read_rest(response, error))
        return NULL;
    if (response->body->len == 0)
        return json_null();
    /* A page of large records may hold more values than any one request. */
    json_t *value =
        json_parse_within(response->body->str, response->body->len, JSON_MAX_DEPTH, NULL);
    return value ? value
                 : fail_null(error, APP_ERROR_UNAVAILABLE, "%s answered, but not as Covey does.",
                             response->client->url);
}

bool response_has_events(const Response *response)
{
    const char *type = http_header(response->transfer, "content-type");
    return type && g_str_has_prefix(type, "text/event-stream");
}

bool response_read_events(Response *response, SseHandler handle, void *data, GError **error)
{
    g_autoptr(SseParser) parser = sse_new(handle, data);
    while (sse_feed(parser, response->body->str, response->body->len)) {
        g_string_truncate(response->body, 0);
        gssize length = response_read(response, error);
        if (length <= 0)
            return length == 0;
    }
    return true;
}

void response_free(Response *response)
{
    http_free(response->transfer);
    g_string_free(response->body, true);
    g_free(response);
}

/* ---- Refusals ---- */

static AppError code_for(int status)
{
    switch (status) {
    case 400:
    case 413:
    case 422:
        return APP_ERROR_INVALID;
    case 401:
        return APP_ERROR_UNAUTHENTICATED;
    case 403:
        return APP_ERROR_FORBIDDEN;
    case 404:
        return APP_ERROR_NOT_FOUND;
    case 409:
        return APP_ERROR_CONFLICT;
    case 503:
        return APP_ERROR_UNAVAILABLE;
    default:
        return APP_ERROR_UPSTREAM;
    }
}

/* An answer with no problem in it comes from a proxy in between, or from some other server. */
static bool fail_on_foreign_answer(const Response *response, GError **error)
{
    int status = http_status(response->transfer);
    const char *location = http_header(response->transfer, "location");
    if (location)
        return fail(error, APP_ERROR_UNAVAILABLE, "%s redirects to %s. Use Covey's own address.",
                    response->client->url, location);
    return fail(error, status == 413 ? APP_ERROR_INVALID : APP_ERROR_UNAVAILABLE,
                "%s answered with HTTP status %d, and not as Covey does.", response->client->url,
                status);
}

static bool check_status(Response *response, const Request *request, GError **error)
{
    int status = http_status(response->transfer);
    if (status >= 200 && status < 300)
        return true;
    if (!read_rest(response, error))
        return false;

    json_auto_t *problem = json_parse(response->body->str, response->body->len, NULL);
    const char *detail = json_get_text(problem, "detail");
    if (!detail) /* /v1 answers in OpenAI's shape */
        detail = json_get_text(json_object_get(problem, "error"), "message");
    if (!detail)
        return fail_on_foreign_answer(response, error);

    if (json_has_text(problem, "type", PROBLEM_CODE_REQUIRED))
        return fail(error, APP_ERROR_CODE_REQUIRED, "%s", detail);
    bool sent_password = json_object_get(request->json, "password") != NULL;
    if (status == 401 && !response->client->token && !sent_password)
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "You are not logged in to %s. Run `covey login`, or set COVEY_TOKEN.",
                    response->client->url);
    /* Other failures may quote a provider, whose paths are its own. */
    const Spec *spec = status < 500 ? spec_built_in() : NULL;
    g_autofree char *reworded = spec ? spec_reword(spec, detail) : NULL;
    return fail(error, code_for(status), "%s", reworded ? reworded : detail);
}

/* ---- Sending ---- */

static GPtrArray *make_headers(const Client *client, const Request *request, GError **error)
{
    json_auto_t *headers = json_object();
    json_object_update(headers, (json_t *)request->headers);
    if (client->token)
        json_object_set_new(headers, "Authorization", json_sprintf("Bearer %s", client->token));
    if (request->json || request->bytes)
        json_object_set_new(
            headers, "Content-Type",
            json_string(request->json ? "application/json" : "application/octet-stream"));

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at)) {
        const char *name = json_object_iter_key(at);
        const char *value = json_string_value(json_object_iter_value(at));
        if (!value || strpbrk(value, "\r\n"))
            return fail_null(error, APP_ERROR_INVALID, "%s must be one line of text.", name);
        g_ptr_array_add(lines, g_strconcat(name, ": ", value, NULL));
    }
    g_ptr_array_add(lines, NULL);
    return g_steal_pointer(&lines);
}

static GBytes *make_body(const Request *request)
{
    if (!request->json)
        return request->bytes ? g_bytes_ref(request->bytes) : NULL;
    return json_format_bytes(request->json);
}

Response *client_open(Client *client, const Request *request, GError **error)
{
    g_autoptr(GPtrArray) headers = make_headers(client, request, error);
    if (!headers)
        return NULL;

    g_autofree char *url = g_strconcat(client->url, request->path, NULL);
    g_autoptr(GBytes) body = make_body(request);
    const HttpRequest http = {
        .method = request->method,
        .url = url,
        .headers = (const char *const *)headers->pdata,
        .body = body,
        .silence_ms = client->silence_ms,
    };
    g_autoptr(Response) response = g_new(Response, 1);
    response->client = client;
    response->transfer = http_start(&http, request->uninterruptible ? NULL : client->cancel);
    response->body = g_string_new(NULL);
    if (response_read(response, error) < 0 || !check_status(response, request, error))
        return NULL;

    client->reached = true;
    client->down_since = 0;
    return g_steal_pointer(&response);
}

bool client_recover(Client *client, GError **error)
{
    if (!client->reached || !client->cancel || !error_is(*error, APP_ERROR_UNAVAILABLE))
        return false;
    if (client->down_since == 0)
        client->down_since = g_get_monotonic_time();
    int64_t down_ms = (g_get_monotonic_time() - client->down_since) / G_TIME_SPAN_MILLISECOND;
    if (down_ms >= client->patience_ms)
        return false;

    g_clear_error(error);
    return cancel_sleep(client->cancel, CLAMP(down_ms / 2, MIN_PAUSE_MS, MAX_PAUSE_MS), error);
}

json_t *client_call(Client *client, const Request *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    do {
        g_autoptr(Response) response = client_open(client, request, &cause);
        json_t *answer = response ? response_json(response, &cause) : NULL;
        if (answer)
            return answer;
    } while (client_recover(client, &cause));

    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* ---- Pages ---- */

/* Returns the first page, with each of its lists holding that list from every page. */
static json_t *join_pages(const json_t *pages, bool backward)
{
    json_t *whole = json_copy(json_array_get(pages, 0));
    size_t n_pages = json_array_size(pages);

    for (void *at = json_object_iter(whole); at; at = json_object_iter_next(whole, at)) {
        if (!json_is_array(json_object_iter_value(at)))
            continue;
        json_t *list = json_array();
        for (size_t i = 0; i < n_pages; i++) {
            const json_t *page = json_array_get(pages, backward ? n_pages - 1 - i : i);
            json_array_extend(list, json_object_get(page, json_object_iter_key(at)));
        }
        json_object_iter_set_new(whole, at, list);
    }
    json_object_set_new(whole, "next", json_null());
    return whole;
}

json_t *client_call_all(Client *client, const Request *request, bool backward, GError **error)
{
    g_autofree char *before_cursor =
        g_strconcat(request->path, strchr(request->path, '?') ? "&" : "?", "cursor=", NULL);
    json_auto_t *pages = json_array();
    const char *cursor = NULL;
    do {
        g_autofree char *path = cursor ? client_path(before_cursor, cursor, "") : NULL;
        Request next = *request;
        next.path = path ? path : request->path;
        json_t *page = client_call(client, &next, error);
        if (!page)
            return NULL;
        json_array_append_new(pages, page);
        cursor = json_get_text(page, "next");
    } while (cursor);
    return join_pages(pages, backward);
}
