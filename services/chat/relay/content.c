#include "services/chat/relay/content.h"

#include "common/error.h"
#include "common/text.h"

enum { SHOWN_CHARS = 60 };

/* The vendors nest their parts under different names, none of which has another meaning to the
 * rest. A call's arguments and a tool's schema are the program's own, and are not looked into. */
static const char *const holders[] = {
    "messages",
    "system",
    "contents",
    "systemInstruction",
    "content",
    "parts",
    "output",
    "source",
    "file",
    "image_url",
    "inlineData",
    "inline_data",
    "functionResponse",
    "function_response",
    "audio",
    "tool",
    "tool_changes",
    NULL,
};
static const char *const reference_keys[] = { "file_id", "file_url", "fileData", NULL };
static const char *const reference_types[] = { "url", "item_reference", NULL };
static const char *const stream_types[] = { "input_audio", "audio_url", "video_url", NULL };

typedef struct {
    const Dialect *dialect;
    RequestSize *size;
    GError **error;
} Walk;

static bool refuse_reference(const Walk *walk)
{
    return fail(walk->error, APP_ERROR_FORBIDDEN,
                "Covey cannot tell what content named by an address or an id would cost. Put it "
                "in the request itself.");
}

static bool refuse_media(const Walk *walk)
{
    return fail(walk->error, APP_ERROR_FORBIDDEN,
                "Covey knows no price for sound or video. Files may be images, PDFs or text.");
}

/* data is base64, or a data: URL. */
static int64_t most_for_pdf(const char *data)
{
    size_t length = 0;
    g_autofree char *pdf = (char *)g_base64_decode(strchr(data, ',') ?: data, &length);
    return cost_most_for_pages(pdf, length);
}

/* media_type may go on after its end, as in a data: URL. */
static bool count_file(const Walk *walk, const char *media_type, const char *data)
{
    if (g_str_has_prefix(media_type, "image/")) {
        walk->size->n_files++;
        walk->size->image_bytes += (int64_t)strlen(data);
    } else if (g_str_has_prefix(media_type, "application/pdf")) {
        walk->size->n_files++;
        walk->size->pdf_bytes += (int64_t)strlen(data);
        walk->size->page_tokens += most_for_pdf(data);
    } else if (!g_str_has_prefix(media_type, "text/")) {
        return refuse_media(walk);
    }
    return true;
}

static bool check_file(const Walk *walk, const json_t *part)
{
    const char *url = json_get_text(part, "url")
                          ?: json_get_text(part, "image_url") ?: json_get_text(part, "file_data");
    if (url)
        return g_str_has_prefix(url, "data:") ? count_file(walk, url + strlen("data:"), url)
                                              : refuse_reference(walk);
    const char *media_type = json_get_text(part, "media_type")
                                 ?: json_get_text(part, "mimeType") ?: json_get_text(part, "mime_type");
    return !media_type || count_file(walk, media_type, json_get_text(part, "data") ?: "");
}

static bool is_reference(const json_t *part, const char *type)
{
    for (const char *const *key = reference_keys; *key; key++) {
        const json_t *value = json_object_get(part, *key);
        if (value && !json_is_null(value))
            return true;
    }
    /* Responses lets a reference leave out its type. Gemini takes names in either spelling. */
    return g_strv_contains(reference_types, type) ||
           (!*type && json_get_text(part, "id") && !json_get_text(part, "role") &&
            !json_get_text(part, "name")) ||
           json_object_size(json_object_get(part, "file_data")) > 0;
}

static bool visit(const Walk *walk, json_t *value);

static bool check_tool(const Walk *walk, json_t *tool)
{
    if (walk->dialect->is_local_tool(tool))
        return visit(walk, tool);
    const char *name = json_get_text(tool, "type") ?: json_object_iter_key(json_object_iter(tool));
    g_autofree char *shown = text_summary(name ?: "", SHOWN_CHARS);
    return fail(walk->error, APP_ERROR_FORBIDDEN,
                "The provider would run the tool `%s` itself, at a cost that Covey cannot "
                "reserve. Do without it.",
                shown);
}

static bool check_tools(const Walk *walk, json_t *holder)
{
    json_t *tools = json_object_get(holder, "tools");
    if (tools && !json_is_array(tools) && !json_is_null(tools))
        return fail(walk->error, APP_ERROR_MALFORMED, "`tools` must be a list.");
    for (size_t i = 0; i < json_array_size(tools); i++)
        if (!check_tool(walk, json_array_get(tools, i)))
            return false;
    /* With Anthropic, a message can add a tool too. */
    return !json_has_text(holder, "type", "tool_definition") ||
           check_tool(walk, json_object_get(holder, "definition"));
}

static bool visit(const Walk *walk, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!visit(walk, json_array_get(value, i)))
            return false;
    if (!json_is_object(value))
        return true;

    const char *type = json_get_text(value, "type") ?: "";
    if (is_reference(value, type))
        return refuse_reference(walk);
    if (g_strv_contains(stream_types, type))
        return refuse_media(walk);
    json_object_del(json_object_get(value, "cache_control"), "ttl");

    for (const char *const *holder = holders; *holder; holder++)
        if (!visit(walk, json_object_get(value, *holder)))
            return false;
    return check_file(walk, value) && check_tools(walk, value);
}

bool content_check(const Dialect *dialect, json_t *body, RequestSize *size, GError **error)
{
    /* Any deeper, `input` is a call's arguments. */
    const Walk walk = { dialect, size, error };
    return visit(&walk, body) && visit(&walk, json_object_get(body, "input"));
}
