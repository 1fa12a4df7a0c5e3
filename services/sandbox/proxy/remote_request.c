#include "common/error.h"
#include "common/sandbox/git.h"
#include "services/sandbox/proxy/remote.h"

/* Some hosts answer only a User-Agent that is git's. */
static const char *const passed_headers[] = {
    "Accept: ", "Content-Encoding: ", "Content-Type: ", "Git-Protocol: ", "User-Agent: ",
};

void remote_request_clear(RemoteRequest *request)
{
    g_free(request->path);
    g_strfreev(request->headers);
}

static bool is_passed(const char *header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(passed_headers); i++)
        if (g_str_has_prefix(header, passed_headers[i]))
            return !strpbrk(header, "\r\n");
    return false;
}

static void read_headers(char **headers, RemoteRequest *request)
{
    static const char length[] = "Content-Length: ";
    g_autoptr(GStrvBuilder) passed = g_strv_builder_new();
    for (char **header = headers; *header; header++) {
        if (is_passed(*header))
            g_strv_builder_add(passed, *header);
        else if (g_str_equal(*header, "Transfer-Encoding: chunked"))
            request->length = -1;
        else if (g_str_has_prefix(*header, length))
            g_ascii_string_to_signed(*header + strlen(length), 10, 0, G_MAXINT64, &request->length,
                                     NULL);
    }
    request->headers = g_strv_builder_end(passed);
}

bool remote_request_parse(const Head *head, bool pushes, RemoteRequest *request, GError **error)
{
    const char *service = pushes ? "/git-receive-pack" : "/git-upload-pack";
    g_autofree char *references = g_strconcat("/info/refs?service=", service + 1, NULL);
    g_autofree char *get = g_strconcat("GET ", references, " ", NULL);
    g_autofree char *post = g_strconcat("POST ", service, " ", NULL);
    const char *text = head->forward ? head->forward->str : "";

    request->has_body = g_str_has_prefix(text, post);
    if (!g_str_equal(head->host, GIT_RELAY_HOST) ||
        (!request->has_body && !g_str_has_prefix(text, get)))
        return fail(error, APP_ERROR_FORBIDDEN, "The server does not speak git's smart protocol.");

    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    request->path = g_strdup(request->has_body ? service : references);
    read_headers(lines + 1, request);
    return true;
}
