#include "common/internal.h"

#define UNIX_PREFIX "unix:"

HttpTransfer *internal_start(const char *base, const char *path, HttpRequest request,
                             Cancel *cancel)
{
    if (g_str_has_prefix(base, UNIX_PREFIX)) {
        request.unix_socket = base + strlen(UNIX_PREFIX);
        base = "http://localhost";
    }
    g_autofree char *url = g_strconcat(base, path, NULL);
    request.url = url;
    request.direct = true;
    /* nginx may die after a command or an operation has begun, and be back in time for a repeat. */
    request.once = request.method && !g_str_equal(request.method, "GET");
    return http_start(&request, cancel);
}
