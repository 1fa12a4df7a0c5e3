/* redirect.h - Follows a page's redirects by hand, so that every address on the way is checked. */
#pragma once

#include "common/http.h"

/* Where the answer sends its reader, or NULL. Borrowed from the transfer. */
const char *redirect_target(const HttpTransfer *transfer);

/* Sends one request. If the answer is a redirect, it sets target, which the caller frees. */
typedef bool (*RedirectStep)(GUri *url, void *data, char **target, GError **error);

/* Takes the step for address, then for each target. Returns the address at which that ended. */
GUri *redirect_follow(const char *address, RedirectStep step, void *data, GError **error);
