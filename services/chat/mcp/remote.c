/* remote.c - Streamable HTTP, in both eras. */
#include "services/chat/mcp/transport.h"

#include "common/http.h"
#include "common/mcp/handshake.h"
#include "common/sse.h"
#include "common/text.h"
#include "common/web/url.h"
#include "services/chat/mcp/mirror.h"
#include "services/chat/mcp/oauth.h"

enum { RESUME_MS = 1000, NOTICE_MS = 2000, MAX_SESSION_BYTES = 4000, EXCERPT_CHARS = 200 };

typedef struct {
    McpLink *link;
    char *url;
    char *authorization; /* the header with the person's OAuth token; may be NULL */
    const json_t *schema;
    int status;      /* of the last answer */
    char *challenge; /* in it; may be NULL */
} Remote;

/* One message on its way, and what has come back. */
typedef struct {
    Remote *remote;
    const json_t *message;
    json_t *response;
    char *last_event; /* the id from which a legacy stream can be resumed */
    int64_t resume_ms;
} Exchange;

static void remote_clear(Remote *remote)
{
    g_free(remote->url);
    g_free(remote->authorization);
    g_free(remote->challenge);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Remote, remote_clear)

static void exchange_clear(Exchange *exchange)
{
    json_decref(exchange->response);
    g_free(exchange->last_event);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

static void replace(char **text, const char *with)
{
    g_free(*text);
    *text = g_strdup(with);
}

static void add_header(GPtrArray *headers, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

static GPtrArray *list_headers(const Remote *remote, const json_t *message)
{
    const McpLink *link = remote->link;
    GPtrArray *headers = g_ptr_array_new_null_terminated(0, g_free, true);
    add_header(headers, "Accept", "application/json, text/event-stream");
    add_header(headers, "Content-Type", message ? "application/json" : NULL);
    if (mcp_request_version(message)) {
        mcp_add_headers(headers, message);
        mirror_add_headers(headers, remote->schema,
                           json_object_get(json_object_get(message, "params"), "arguments"));
    } else {
        add_header(headers, "MCP-Protocol-Version", link->protocol);
        add_header(headers, "Mcp-Session-Id", link->session);
    }

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(link->server, "credentials"), name, value)
        if (!remote->authorization || g_ascii_strcasecmp(name, "authorization") != 0)
            add_header(headers, name, json_string_value(value));
    if (remote->authorization)
        g_ptr_array_add(headers, g_strdup(remote->authorization));
    return headers;
}

/* With no message, asks for the rest of the stream that last_event was in. */
static HttpTransfer *start(const Remote *remote, const json_t *message, const char *last_event,
                           int64_t total_ms, Cancel *cancel)
{
    g_autoptr(GPtrArray) headers = list_headers(remote, message);
    add_header(headers, "Last-Event-ID", last_event);
    g_autoptr(GBytes) body = json_format_bytes(message);
    const HttpRequest request = {
        .method = message ? "POST" : "GET",
        .url = remote->url,
        .headers = (const char *const *)headers->pdata,
        .body = body,
        .public_only = json_get_bool(remote->link->server, "public_only"),
        .once = json_has_text(message, "method", "tools/call"),
        .max_bytes = MCP_MAX_MESSAGE_BYTES,
        .total_ms = MAX(total_ms, 1),
    };
    return http_start(&request, cancel);
}

/* For what needs no answer, and must go out even after a cancellation. */
static void tell(const Remote *remote, const json_t *message)
{
    g_autoptr(HttpTransfer) transfer = start(remote, message, NULL, NOTICE_MS, NULL);
    g_autoptr(GString) ignored = g_string_new(NULL);
    http_read_all(transfer, ignored, NULL);
}

/* The response that stands for a message past the limits on JSON. */
static json_t *past_limits(const GError *cause)
{
    g_autofree char *words = g_strconcat("A message that cannot be read. ", cause->message, NULL);
    return mcp_error(NULL, MCP_INTERNAL_ERROR, words, NULL);
}

static bool take_event(const SseEvent *event, void *data)
{
    Exchange *exchange = data;
    if (*event->id)
        replace(&exchange->last_event, event->id);
    g_autoptr(GError) cause = NULL;
    json_auto_t *message = json_parse(event->data, event->length, &cause);
    if (error_is(cause, APP_ERROR_INVALID)) {
        exchange->response = past_limits(cause);
    } else if (mcp_kind(message) == MCP_REQUEST && !mcp_request_version(exchange->message)) {
        json_auto_t *answer = mcp_answer_server(message);
        tell(exchange->remote, answer);
    } else if (mcp_kind(message) == MCP_RESPONSE &&
               json_equal(json_object_get(message, "id"),
                          json_object_get(exchange->message, "id"))) {
        exchange->response = g_steal_pointer(&message);
    }
    return !exchange->response && time_left_ms(exchange->remote->link->deadline) > 0;
}

static bool read_stream(Exchange *exchange, HttpTransfer *transfer, GString *bytes, GError **error)
{
    g_autoptr(SseParser) parser = sse_new(take_event, exchange);
    gssize n_read = 1;
    while (n_read > 0 && sse_feed(parser, bytes->str, bytes->len))
        n_read = http_read(transfer, g_string_truncate(bytes, 0), error);
    if (n_read == 0)
        sse_finish(parser);
    exchange->resume_ms = sse_retry_ms(parser) ?: exchange->resume_ms;
    return n_read >= 0;
}

/* An answer that is not JSON-RPC becomes an error response, since a probe must be able to go on. */
static json_t *read_body(const HttpTransfer *transfer, const GString *body)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *message = json_parse(body->str, body->len, &cause);
    if (mcp_kind(message) == MCP_RESPONSE)
        return g_steal_pointer(&message);
    if (error_is(cause, APP_ERROR_INVALID))
        return past_limits(cause);

    const char *location = http_header(transfer, "location");
    g_autofree char *text = location ? text_from_bytes(location, strlen(location))
                                     : text_from_bytes(body->str, body->len);
    g_autofree char *words = g_strdup_printf("HTTP %d, %s%s", http_status(transfer),
                                             location ? "a redirect, which is not followed, to "
                                                      : "and no MCP message. ",
                                             strlen(text) < EXCERPT_CHARS ? text : "");
    return mcp_error(NULL, MCP_INTERNAL_ERROR, words, NULL);
}

static bool is_refusal(int status)
{
    return status == 401 || status == 403;
}

static bool take_head(Exchange *exchange, const HttpTransfer *transfer, GError **error)
{
    Remote *remote = exchange->remote;
    remote->status = http_status(transfer);
    replace(&remote->challenge, http_header(transfer, "www-authenticate"));
    if (is_refusal(remote->status))
        return fail(error, APP_ERROR_UPSTREAM,
                    "The server refused the credentials, or wants some (HTTP %d).", remote->status);

    const char *session = http_header(transfer, "mcp-session-id");
    if (session && json_has_text(exchange->message, "method", "initialize")) {
        if (strlen(session) > MAX_SESSION_BYTES || !g_str_is_ascii(session))
            return fail(error, APP_ERROR_UPSTREAM, "The server named its session wrongly.");
        replace(&remote->link->session, session);
    }
    return true;
}

static bool transfer_once(Exchange *exchange, bool resumes, GError **error)
{
    McpLink *link = exchange->remote->link;
    g_autoptr(HttpTransfer) transfer =
        start(exchange->remote, resumes ? NULL : exchange->message,
              resumes ? exchange->last_event : NULL, time_left_ms(link->deadline), link->cancel);
    g_autoptr(GString) bytes = g_string_new(NULL);
    gssize n_read = http_read(transfer, bytes, error);
    if (n_read < 0 || !take_head(exchange, transfer, error))
        return false;

    if (mcp_kind(exchange->message) == MCP_NOTIFICATION) {
        exchange->response = json_null();
        return true;
    }
    const char *type = http_header(transfer, "content-type") ?: "";
    if (g_ascii_strncasecmp(type, "text/event-stream", strlen("text/event-stream")) == 0)
        return read_stream(exchange, transfer, bytes, error);
    if (n_read > 0 && !http_read_all(transfer, bytes, error))
        return false;
    exchange->response = read_body(transfer, bytes);
    if (resumes)
        exchange->remote->status = 200; /* whatever it says, the request itself was taken */
    return true;
}

static bool can_resume(const Exchange *exchange, const GError *cause)
{
    return !exchange->response && exchange->last_event && !mcp_request_version(exchange->message) &&
           (!cause || error_is(cause, APP_ERROR_UPSTREAM)) &&
           time_left_ms(exchange->remote->link->deadline) > exchange->resume_ms &&
           exchange->remote->status == 200;
}

static void explain(const McpLink *link, const GError *cause, GError **error)
{
    if (error_is(cause, APP_ERROR_CANCELLED) || error_is(cause, APP_ERROR_FORBIDDEN))
        g_propagate_error(error, g_error_copy(cause));
    else if (time_left_ms(link->deadline) <= 1)
        fail(error, APP_ERROR_UPSTREAM, "The server did not answer in time.");
    else
        fail(error, APP_ERROR_UPSTREAM, "%s",
             cause ? cause->message : "The server ended its stream without an answer.");
}

static json_t *exchange_message(Remote *remote, const json_t *message, GError **error)
{
    g_auto(Exchange) exchange = { remote, message, .resume_ms = RESUME_MS };
    g_autoptr(GError) cause = NULL;
    remote->status = 0;
    transfer_once(&exchange, false, &cause);
    while (can_resume(&exchange, cause)) {
        g_clear_error(&cause);
        if (cancel_sleep(remote->link->cancel, exchange.resume_ms, &cause))
            transfer_once(&exchange, true, &cause);
        if (is_refusal(remote->status)) /* of the rest: the request must not be sent again */
            remote->status = 0;
    }
    if (!exchange.response)
        explain(remote->link, cause, error);
    return g_steal_pointer(&exchange.response);
}

static json_t *send_message(void *peer, json_t *message, int64_t probe_ms G_GNUC_UNUSED,
                            GError **error)
{
    Remote *remote = peer;
    /* Every copy of the service shares the session, in which an id must not come twice. */
    if (mcp_kind(message) == MCP_REQUEST)
        json_object_set_new(message, "id", json_integer(g_random_int_range(1, G_MAXINT32)));

    json_t *response = exchange_message(remote, message, error);
    if (response && json_has_text(message, "method", "initialize")) {
        const char *version = json_get_text(json_object_get(response, "result"), "protocolVersion");
        replace(&remote->link->protocol, mcp_is_legacy_version(version) ? version : NULL);
    }
    return response;
}

static bool greet(Remote *remote, GError **error)
{
    McpLink *link = remote->link;
    g_autofree char *remembered = g_steal_pointer(&link->protocol);
    g_clear_pointer(&link->session, g_free);
    replace(&link->protocol, mcp_handshake(send_message, remote, remembered, error));
    return link->protocol != NULL;
}

static json_t *ask(Remote *remote, const McpQuestion *question, GError **error)
{
    bool is_modern = mcp_is_modern(remote->link->protocol);
    json_auto_t *request = mcp_request(0, question->method, json_copy(question->params));
    if (is_modern)
        mcp_make_modern(request);
    json_t *response = send_message(remote, request, 0, error);
    /* For a modern server, the closed connection says it. */
    if (!response && !is_modern && remote->status < 300) {
        json_auto_t *cancellation = mcp_cancellation(request);
        tell(remote, cancellation);
    }
    return response;
}

/* The specification says 404 for a forgotten session. Many servers say 400, and name it. */
static bool has_lost_session(const Remote *remote, const json_t *response)
{
    const char *message = json_get_text(json_object_get(response, "error"), "message") ?: "";
    return remote->link->session &&
           (remote->status == 404 || (remote->status == 400 && strcasestr(message, "session")));
}

static bool may_have_changed_era(const Remote *remote, const json_t *response)
{
    int64_t code = json_get_int(json_object_get(response, "error"), "code");
    return (remote->status == 400 || remote->status == 404) && code != MCP_INVALID_PARAMS;
}

/* A request goes out again only if it cannot have been read: it named a session that is gone, or a
 * version that the server no longer speaks. */
static json_t *greet_and_ask(Remote *remote, const McpQuestion *question, GError **error)
{
    const McpLink *link = remote->link;
    if (!link->protocol)
        return greet(remote, error) ? ask(remote, question, error) : NULL;

    json_auto_t *response = ask(remote, question, error);
    bool is_lost = has_lost_session(remote, response);
    if (!response || (!is_lost && !may_have_changed_era(remote, response)))
        return g_steal_pointer(&response);

    g_autofree char *spoken = g_strdup(link->protocol);
    if (!greet(remote, error))
        return NULL;
    return is_lost || !g_str_equal(spoken, link->protocol) ? ask(remote, question, error)
                                                           : g_steal_pointer(&response);
}

static bool use_token(Remote *remote, const OAuthParty *party, GError **error)
{
    g_clear_pointer(&remote->authorization, g_free);
    if (!oauth_header(remote->link->db, party, &remote->authorization, error))
        return false;
    if (remote->authorization) {
        remote->link->is_personal = true;
        link_hide(remote->link, "token", remote->authorization);
    }
    return true;
}

/* A request that was refused was not carried out, so it may be sent again with a newer token. */
static json_t *ask_as_person(Remote *remote, const McpQuestion *question, GError **error)
{
    const McpLink *link = remote->link;
    const OAuthParty party = { json_get_text(link->server, "id"),
                               json_get_text(link->server, "url"), link->person_id,
                               json_get_bool(link->server, "public_only") };
    if (!use_token(remote, &party, error))
        return NULL;

    g_autoptr(GError) cause = NULL;
    json_t *response = greet_and_ask(remote, question, &cause);
    if (response)
        return response;
    if (!is_refusal(remote->status)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    bool has_newer = oauth_recover(link->db, &party, remote->status, remote->challenge,
                                   remote->authorization, error);
    return has_newer && use_token(remote, &party, error) ? greet_and_ask(remote, question, error)
                                                         : NULL;
}

json_t *remote_ask(McpLink *link, const McpQuestion *question, GError **error)
{
    g_autoptr(GUri) url = url_parse(json_get_text(link->server, "url"), NULL, error);
    g_auto(Remote) remote = { link, url ? url_format(url) : NULL, .schema = question->schema };
    if (!url)
        return NULL;
    return link->row && !link->is_shared ? ask_as_person(&remote, question, error)
                                         : greet_and_ask(&remote, question, error);
}
