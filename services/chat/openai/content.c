#include "services/chat/openai/content.h"

#include "common/chat/message.h"
#include "common/text.h"

#define BASE64_MARK ";base64,"

enum { NAME_CHARS = 255 };

static bool add_file(Content *content, Db *db, const char *owner_id, const char *name,
                     const char *url, GError **error)
{
    const char *mark = url && g_str_has_prefix(url, "data:") ? strstr(url, BASE64_MARK) : NULL;
    if (!mark)
        return fail(error, APP_ERROR_INVALID,
                    "Images and files must be given as base64 data: URLs.");
    if (json_array_size(content->attachment_ids) == MAX_ATTACHMENTS)
        return fail(error, APP_ERROR_INVALID, "A message may have at most %d images and files.",
                    MAX_ATTACHMENTS);

    size_t size = 0;
    unsigned char *decoded = g_base64_decode(mark + strlen(BASE64_MARK), &size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(decoded, size);
    g_autofree char *shown = text_summary(text_is_blank(name) ? "file" : name, NAME_CHARS);

    json_auto_t *attachment = attachment_store(db, owner_id, shown, bytes, error);
    if (attachment)
        json_array_append(content->attachment_ids, json_object_get(attachment, "id"));
    return attachment != NULL;
}

static bool add_part(Content *content, Db *db, const char *owner_id, const json_t *part,
                     GError **error)
{
    if (json_has_text(part, "type", "image_url"))
        return add_file(content, db, owner_id, "image",
                        json_get_text(json_object_get(part, "image_url"), "url"), error);
    if (json_has_text(part, "type", "file")) {
        const json_t *file = json_object_get(part, "file");
        return add_file(content, db, owner_id, json_get_text(file, "filename"),
                        json_get_text(file, "file_data"), error);
    }
    if (!json_has_text(part, "type", "text") || !json_get_text(part, "text"))
        return fail(error, APP_ERROR_INVALID, "A content part must be text, image_url or file.");

    if (content->text->len > 0)
        g_string_append_c(content->text, '\n');
    g_string_append(content->text, json_get_text(part, "text"));
    return true;
}

bool content_read(Content *content, Db *db, const char *owner_id, const json_t *message,
                  GError **error)
{
    const json_t *given = json_object_get(message, "content");
    content->text = g_string_new(json_string_value(given));
    content->attachment_ids = json_array();
    if (given && !json_is_null(given) && !json_is_string(given) && !json_is_array(given))
        return fail(error, APP_ERROR_INVALID, "content must be text or a list of parts.");

    for (size_t i = 0; i < json_array_size(given); i++)
        if (!add_part(content, db, owner_id, json_array_get(given, i), error))
            return false;
    if (json_array_size(content->attachment_ids) > 0 && !json_has_text(message, "role", "user"))
        return fail(error, APP_ERROR_INVALID, "Only a user's message may have images or files.");
    return message_check_size(content->text->str, error);
}

void openai_content_clear(Content *content)
{
    if (content->text)
        g_string_free(content->text, true);
    json_decref(content->attachment_ids);
}
