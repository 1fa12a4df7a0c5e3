/* search.h - Searches the web with the team's engines. */
#pragma once

#include "common/cancel.h"
#include "services/chat/web/keyring.h"

/* Brave's limit, which is the lowest. */
enum { MAX_QUERY_CHARS = 400 };

/* Asks each engine in turn, until one answers or max_ms has passed. Returns the results as text,
 * which is untrusted, scrubbed by keyring, and empty if there are none. Caller frees. */
char *search_web(Db *db, const Keyring *keyring, const char *query, int64_t max_ms, Cancel *cancel,
                 GError **error);
