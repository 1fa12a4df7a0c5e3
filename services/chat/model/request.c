#include "services/chat/model/request.h"

#include "services/chat/model/retelling.h"
#include "services/chat/model/tool_list.h"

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
        tool_list_append(g_string_append(out, "{\"tools\":"), wire, composer);

    const size_t seam = out->len;
    json_append(out, document);
    if (has_tools)
        out->str[seam] = ','; /* in place of the document's opening brace */
    return g_string_free_to_bytes(out);
}
