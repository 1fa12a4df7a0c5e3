/* wire.h - The formats in which providers are spoken to. Each is one file and one row. */
#pragma once

#include "common/http.h"
#include "services/chat/model/assembly.h"
#include "services/chat/model/composer.h"

typedef struct {
    const char *call_path;
    const char *models_path;
    const char *key_prefix;     /* of the header that carries the key */
    const char *version_header; /* may be NULL */
    bool caches_tools;          /* the last tool takes a mark for the prompt cache */
    bool streams_lines;         /* of JSON, in place of server-sent events */

    /* Returns an entry for the request's list of tools. */
    json_t *(*describe_tool)(const PromptTool *tool);
    /* Returns the body of a request, less its tools. What grows from turn to turn comes last in it.
     */
    json_t *(*compose)(Composer *composer);
    /* Takes one event of a stream, or a whole response that came in place of a stream. */
    void (*read)(Assembly *assembly, json_t *event);
    /* Returns Reply.replay for a finished assembly, or NULL. */
    json_t *(*replay)(Assembly *assembly);
} Wire;

extern const Wire wire_completions;
extern const Wire wire_responses;
extern const Wire wire_anthropic;
extern const Wire wire_ollama;

/* Each takes in a reply's token counts, if it is given any. The last says whether it was. */
void anthropic_read_usage(Usage *usage, const json_t *counts);
void responses_read_usage(Usage *usage, const json_t *counts);
bool completions_read_usage(Usage *usage, const json_t *chunk);

/* NULL unless preset_is_called(). */
const Wire *wire_of(const Endpoint *endpoint);

/* Starts a request to a path of the endpoint; the address, headers and address rule are filled in
 * here. Returns NULL with a MODEL_ERROR if the endpoint cannot be used. */
HttpTransfer *wire_start(const Endpoint *endpoint, const char *path, HttpRequest request,
                         Cancel *cancel, GError **error);

static inline bool status_is_success(int status)
{
    return status >= 200 && status <= 299;
}
