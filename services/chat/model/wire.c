#include "services/chat/model/wire.h"

#include "services/chat/model/failure.h"

static const Wire *const wires[] = {
    [FORMAT_CHAT] = &wire_completions,
    [FORMAT_RESPONSES] = &wire_responses,
    [FORMAT_ANTHROPIC] = &wire_anthropic,
    [FORMAT_SCRIPTED] = NULL,
    [FORMAT_LOGIN] = NULL,
};

const Wire *wire_of(const Endpoint *endpoint)
{
    const Preset *preset = endpoint->preset;
    return preset->quirks & QUIRK_SPEAKS_OLLAMA ? &wire_ollama : wires[preset->format];
}

static bool fits_header(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

HttpTransfer *wire_start(const Endpoint *endpoint, const char *path, HttpRequest request,
                         Cancel *cancel, GError **error)
{
    const char *key = endpoint->api_key ? endpoint->api_key : "";
    if (!fits_header(key)) {
        model_fail(
            error, MODEL_ERROR_REFUSED,
            "The API key holds a line break or another character that no key has. Paste it again in the provider's settings.");
        return NULL;
    }
    const Wire *wire = wire_of(endpoint);
    g_autofree char *url = g_strconcat(endpoint->base_url, path, NULL);
    g_autofree char *key_header = g_strconcat(wire->key_prefix, key, NULL);

    const char *headers[4] = { NULL };
    size_t n_headers = 0;
    if (request.body)
        headers[n_headers++] = "Content-Type: application/json";
    if (*key)
        headers[n_headers++] = key_header;
    headers[n_headers] = wire->version_header;

    request.url = url;
    request.headers = headers;
    request.public_only = endpoint->public_only;
    return http_start(&request, cancel);
}
