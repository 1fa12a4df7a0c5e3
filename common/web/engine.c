#include "common/web/engine.h"

#include <glib.h>

static const Engine engines[] = {
    {
        .kind = "searxng",
        .label = "SearXNG",
        .path = "/search?format=json&q=",
        .results = "results",
        .snippet = "content",
        .reason = "error",
        .failures = "unresponsive_engines",
        .forbidden = "An admin must add json to search.formats in its settings.yml.",
        .throttled = "Its limiter allows programs four searches an hour. An admin must turn off "
                     "server.limiter, or add Covey's address to pass_ip in limiter.toml.",
    },
    {
        .kind = "brave",
        .label = "Brave",
        .base_url = "https://api.search.brave.com",
        .key_header = "X-Subscription-Token: ",
        .path = "/res/v1/web/search?count=10&result_filter=web&text_decorations=false&q=",
        .results = "web.results",
        .snippet = "description",
        .reason = "error.detail",
        .html = true,
    },
    {
        .kind = "tavily",
        .label = "Tavily",
        .base_url = "https://api.tavily.com",
        .key_header = "Authorization: Bearer ",
        .path = "/search",
        .body = "{\"max_results\":10,\"search_depth\":\"basic\"}",
        .results = "results",
        .snippet = "content",
        .reason = "detail.error",
    },
};

const Engine *engine_find(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        if (g_str_equal(engines[i].kind, kind))
            return &engines[i];
    return NULL;
}
