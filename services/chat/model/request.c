#include "services/chat/model/request.h"

#include "services/chat/model/retelling.h"
#include "services/chat/model/tool_list.h"

static json_t *compose(const Wire *wire, Composer *composer, bool has_tools)
{
    const Prompt *whole = composer->prompt;
    g_auto(Retelling) without_files = { 0 };
    g_auto(Retelling) without_tools = { 0 };
    if (has_earlier_files(whole) && !composer_use(composer, EXTRA_EARLIER_FILES))
        composer->prompt = retell_without_earlier_files(whole, &without_files);
    if (!has_tools)
        composer->prompt = retell_without_tools(composer->prompt, &without_tools);

    json_t *document = wire->compose(composer);
    composer->prompt = whole;
    return document;
}

GBytes *request_write(const Wire *wire, Composer *composer)
{
    GString *out = g_string_new(NULL);
    const bool has_tools = composer->prompt->n_tools > 0 && composer_use(composer, EXTRA_TOOLS);
    json_auto_t *document = compose(wire, composer, has_tools);
    if (has_tools)
        tool_list_append(g_string_append(out, "{\"tools\":"), wire, composer);

    const size_t seam = out->len;
    json_append(out, document);
    if (has_tools)
        out->str[seam] = ','; /* in place of the document's opening brace */
    return g_string_free_to_bytes(out);
}
