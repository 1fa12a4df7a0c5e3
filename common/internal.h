/* internal.h - Calls from one service to another, through nginx's internal listener. */
#pragma once

#include "common/http.h"

/* As http_start(), with the URL made from path, which may have a query, and base: a URL or
 * unix:PATH. Only a GET is ever sent twice. */
HttpTransfer *internal_start(const char *base, const char *path, HttpRequest request,
                             Cancel *cancel);
