#include "common/sandbox/relay.h"

#include "common/json.h"

typedef struct {
    int status;
    const char *type;        /* Anthropic's name for it, which OpenAI's clients take too */
    const char *google_name; /* google.rpc.Code */
} Kind;

/* The last is for any other status. */
static const Kind kinds[] = {
    { 400, "invalid_request_error", "INVALID_ARGUMENT" },
    { 401, "authentication_error", "UNAUTHENTICATED" },
    { 404, "not_found_error", "NOT_FOUND" },
    { 413, "request_too_large", "INVALID_ARGUMENT" },
    { 0, "api_error", "UNAVAILABLE" },
};

GString *relay_response_new(int status)
{
    GString *response = g_string_new(NULL);
    g_string_printf(response, "HTTP/1.1 %d \r\nConnection: close\r\n", status);
    return response;
}

GString *relay_refusal_new(int status, const char *message)
{
    const Kind *kind = kinds;
    while (kind->status && kind->status != status)
        kind++;
    json_auto_t *report =
        json_pack("{s:s, s:{s:s, s:s, s:i, s:s}}", "type", "error", "error", "type", kind->type,
                  "message", message, "code", status, "status", kind->google_name);
    g_autofree char *body = json_format(report);

    GString *response = relay_response_new(status);
    g_string_append_printf(
        response,
        "Content-Type: application/json\r\nContent-Length: %zu\r\nX-Should-Retry: %s\r\n\r\n%s",
        strlen(body), status >= 500 ? "true" : "false", body);
    return response;
}
