#include "services/chat/extensions/result.h"

char *result_joined_text(const json_t *result)
{
    GString *text = g_string_new(NULL);
    const json_t *parts = json_object_get(result, "content");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *part = json_get_text(json_array_get(parts, i), "text");
        if (part)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", part);
    }
    return g_string_free(text, false);
}
