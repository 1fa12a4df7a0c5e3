#include "services/chat/model/request.h"

#include "services/chat/model/retelling.h"

static void append_tools(GString *out, const Wire *wire, Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    g_string_append(out, "{\"tools\":[");
    for (size_t i = 0; i < prompt->n_tools; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        json_auto_t *tool = wire->describe_tool(&prompt->tools[i]);
        json_append(out, tool);
    }
    /* Agents with the same tools share this much, whatever their instructions. */
    if (wire->caches_tools && composer_use(composer, EXTRA_CACHE))
        g_string_append(g_string_truncate(out, out->len - 1),
                        ",\"cache_control\":{\"type\":\"ephemeral\"}}");
    g_string_append_c(out, ']');
}

static json_t *compose_without_tools(const Wire *wire, Composer *composer)
{
    const Prompt *prompt = composer->prompt;
    g_auto(Retelling) retelling = { 0 };
    composer->prompt = retell(prompt, &retelling);
    json_t *document = wire->compose(composer);
    composer->prompt = prompt;
    return document;
}

GBytes *request_write(const Wire *wire, Composer *composer)
{
    GString *out = g_string_new(NULL);
    const bool has_tools = composer->prompt->n_tools > 0 && composer_use(composer, EXTRA_TOOLS);
    json_auto_t *document =
        has_tools ? wire->compose(composer) : compose_without_tools(wire, composer);
    if (has_tools)
        append_tools(out, wire, composer);

    const size_t seam = out->len;
    json_append(out, document);
    if (has_tools)
        out->str[seam] = ','; /* in place of the document's opening brace */
    return g_string_free_to_bytes(out);
}
