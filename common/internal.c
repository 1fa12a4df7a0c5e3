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
    return http_start(&request, cancel);
}
