#include "services/chat/endpoint/relay.h"

#include "common/api/auth.h"
#include "common/threads.h"
#include "services/chat/live/background.h"
#include "services/chat/tools/platform.h"

enum {
    PAGE_TOOLS = 100,
    MAX_RELAYS = 1024, /* well above what one person may have waiting on terminals */
};

typedef struct {
    Caller caller;
    Stream *stream;
    const ToolEntry *entry;
    json_t *arguments;
    GStrv headers;
    GString *response;
} Relay;

static bool is_open_to(const Request *request, const PGresult *rows, int row)
{
    const Operation operation = {
        .method = row_text(rows, row, "method"),
        .name = row_text(rows, row, "operation"),
        .access = auth_level(row_text(rows, row, "access")),
    };
    return caller_may(request, &operation, NULL);
}

static json_t *describe(const PGresult *rows, int row)
{
    return json_pack("{s:s, s:s, s:o, s:{s:b}}", "name", row_text(rows, row, "name"), "description",
                     row_text(rows, row, "description"), "inputSchema",
                     row_value(rows, row, "parameters"), "annotations", "readOnlyHint",
                     g_str_equal(row_text(rows, row, "method"), "GET"));
}

bool relay_list(const Request *request, const char *after, json_t *tools, char **last,
                GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT name, description, parameters, method, operation, access FROM tools"
                 " WHERE operation IS NOT NULL AND name > $1 ORDER BY name",
                 DB_ARGS(after), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        if (json_array_size(tools) == PAGE_TOOLS) {
            *last = g_strdup(row_text(rows, row - 1, "name"));
            break;
        }
        if (is_open_to(request, rows, row))
            json_array_append_new(tools, describe(rows, row));
    }
    return rows != NULL;
}

static void finish(void *data)
{
    Relay *relay = data;
    stream_write(relay->stream, relay->response);
    stream_end(relay->stream);

    caller_clear(&relay->caller);
    json_decref(relay->arguments);
    g_strfreev(relay->headers);
    g_string_free(relay->response, true);
    g_free(relay);
}

static void work(void *data, void *unused G_GNUC_UNUSED)
{
    Relay *relay = data;
    const PlatformRequest request = { relay->entry, relay->arguments,
                                      (const char *const *)relay->headers, NULL };
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!platform_send(&request, text, &error))
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", error_detail(error));

    json_auto_t *response = caller_response(&relay->caller, tool_outcome(text->str, error != NULL));
    response_begin(relay->response, 200, "application/json");
    g_string_append(relay->response, "\r\n");
    json_append(relay->response, response);
    background_return(finish, relay);
}

/* The operation may be this service's own, so waiting for it on a request thread could leave none
 * to answer it. */
static GThreadPool *pool(void)
{
    static GThreadPool *threads;
    if (g_once_init_enter(&threads))
        g_once_init_leave(&threads, g_thread_pool_new(work, NULL, MAX_RELAYS, false, NULL));
    return threads;
}

/* What says who is calling, and from where. */
static GStrv identity_headers(const Request *request)
{
    static const char *const params[][2] = {
        { "HTTP_AUTHORIZATION", "Authorization" },
        { "HTTP_COOKIE", "Cookie" },
        { "REMOTE_ADDR", "X-Forwarded-For" },
    };
    GStrv headers = g_new0(char *, G_N_ELEMENTS(params) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(params); i++) /* libcurl leaves out an empty one */
        headers[i] = g_strconcat(params[i][1], ": ", request_param(request, params[i][0]), NULL);
    return headers;
}

void relay_start(Request *request, const Caller *caller, const ToolEntry *entry, json_t *arguments)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){
        .caller = caller_copy(caller),
        .entry = entry,
        .arguments = json_incref(arguments),
        .headers = identity_headers(request),
        .response = g_string_new(NULL),
    };
    relay->stream = request_detach(request);
    threads_push(pool(), relay);
}
