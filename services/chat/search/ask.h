/* ask.h - Search as the chat service does it: by words and, given an embedding model, by meaning.
 */
#pragma once

#include "common/cancel.h"
#include "common/chat/run_work.h"
#include "common/search/query.h"

/* search_find() with the words' embedding, which is charged to the person and, if there is one, to
 * the run. If that cannot be had quickly, the search is by words alone. Call it outside any
 * transaction. run and cancel may be NULL. */
GPtrArray *search_ask(Db *db, const SearchQuery *query, const Run *run, Cancel *cancel,
                      GError **error);
