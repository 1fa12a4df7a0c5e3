/* attachments.c - Uploading and downloading files. */
#include "services/chat/chats/records.h"
#include "services/chat/operations.h"

static json_t *upload(Request *request, GError **error)
{
    return attachment_store(request->db, request->user.text, request_text(request, "name"),
                            request->upload, error);
}

static json_t *get_attachment(Request *request, GError **error)
{
    return attachment_get(request->db, request->user.text, request->id.text, error);
}

static json_t *download(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT name, media_type, content FROM attachments a WHERE id = $2 AND " SQL_SEES_ATTACHMENT,
        (DbArgs){ DB_VALUES(request->user.text, request->id.text), .raw_results = true },
        "attachment", error);
    if (!rows)
        return NULL;

    const char *media_type = row_text(rows, 0, "media_type");
    g_autoptr(GBytes) content = row_bytes(rows, 0, "content");
    request_name_file(request, row_text(rows, 0, "name"), g_str_has_prefix(media_type, "image/"));
    request_answer(request, 200,
                   g_str_equal(media_type, MEDIA_TEXT) ? MEDIA_TEXT "; charset=utf-8" : media_type,
                   g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    return json_null();
}

const Operation attachment_operations[] = {
    { "POST", "/api/attachments", "attachments upload", ACCESS_MEMBER, upload,
      "Upload an image, PDF or text file of up to 50 MiB, to send with a message",
      .query = SHAPE({ "name", FIELD_LINE, .max = 255, .about = "The file's name." }),
      .upload = true, .output = &attachment_shape, .status = 201, .audit = AUDIT_NEVER },
    { "GET", "/api/attachments/{id}", "attachments get", ACCESS_VIEWER, get_attachment,
      "Show an attachment's record", .output = &attachment_shape },
    { "GET", "/api/attachments/{id}/content", "attachments download", ACCESS_VIEWER, download,
      "Download an attachment", .media_type = "*/*" },
    { 0 },
};
