#include "services/chat/search/ask.h"

GPtrArray *search_ask(Db *db, const SearchQuery *query, const Run *run G_GNUC_UNUSED,
                      Cancel *cancel G_GNUC_UNUSED, GError **error)
{
    return search_find(db, query, error);
}
