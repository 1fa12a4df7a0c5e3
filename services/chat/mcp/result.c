#include "services/chat/mcp/result.h"

#include "common/chat/attachment.h"
#include "common/media.h"
#include "common/text.h"

static void file_free(void *data)
{
    ResultFile *file = data;
    g_free(file->name);
    g_bytes_unref(file->content);
    g_free(file);
}

/* The bytes decide what it is, since a provider refuses an image under the wrong type. */
static void add_bytes(const char *encoded, const json_t *holder, GString *out, GPtrArray *files)
{
    size_t size = 0;
    char *bytes = (char *)g_base64_decode(encoded, &size);
    g_autoptr(GBytes) content = g_bytes_new_take(bytes, size);
    const char *media_type = media_recognise(bytes, size);

    if (media_type && files->len < MAX_ATTACHMENTS) {
        ResultFile *file = g_new(ResultFile, 1);
        *file = (ResultFile){ g_strdup_printf("result-%u.%s", files->len + 1,
                                              strchr(media_type, '/') + 1),
                              media_type, g_steal_pointer(&content) };
        g_ptr_array_add(files, file);
        g_string_append_printf(out, "[%s is attached.]", file->name);
    } else if (media_type) {
        g_string_append_printf(out, "[A file of %s is left out: a result may have %d.]", media_type,
                               MAX_ATTACHMENTS);
    } else if (size > 0 && g_utf8_validate_len(bytes, size, NULL)) {
        g_string_append_len(out, bytes, (gssize)size);
    } else {
        g_string_append_printf(out, "[%zu bytes of %s are left out.]", size,
                               json_get_text(holder, "mimeType") ?: "an unknown type");
    }
}

static void add_resource(const json_t *resource, GString *out, GPtrArray *files)
{
    g_string_append_printf(out, "Resource %s:\n", json_get_text(resource, "uri") ?: "");
    if (json_get_text(resource, "blob"))
        add_bytes(json_get_text(resource, "blob"), resource, out, files);
    else
        g_string_append(out, json_get_text(resource, "text") ?: "");
}

static void add_block(const json_t *block, GString *out, GPtrArray *files)
{
    if (json_get_text(block, "text"))
        g_string_append(out, json_get_text(block, "text"));
    else if (json_get_text(block, "data"))
        add_bytes(json_get_text(block, "data"), block, out, files);
    else if (json_has_text(block, "type", "resource"))
        add_resource(json_object_get(block, "resource"), out, files);
    else if (json_has_text(block, "type", "resource_link"))
        g_string_append_printf(
            out, "Link to %s: %s %s", json_get_text(block, "name") ?: "a resource",
            json_get_text(block, "uri") ?: "", json_get_text(block, "description") ?: "");
    else
        json_append(out, block);
}

GPtrArray *result_read(const json_t *result, GString *out)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(file_free);
    const json_t *blocks = json_object_get(result, "content");
    bool has_text = false;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        has_text |= !text_is_blank(json_get_text(block, "text"));
        g_string_append(out, i > 0 ? "\n" : "");
        add_block(block, out, files);
    }

    /* A server that gives text is meant to have put the same there. */
    const json_t *structured = json_object_get(result, "structuredContent");
    if (structured && !has_text) {
        g_string_append(out, json_array_size(blocks) > 0 ? "\n" : "");
        json_append(out, structured);
    }
    return files;
}
