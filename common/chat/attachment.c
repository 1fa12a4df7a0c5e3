#include "common/chat/attachment.h"

#include "common/id.h"
#include "common/media.h"
#include "common/spare_disk.h"

#define SQL_UNUSED "NOT EXISTS (SELECT FROM message_attachments l WHERE l.attachment_id = a.id)"

const char *attachment_media_type(GBytes *content, GError **error)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    if (size == 0)
        return fail_null(error, APP_ERROR_INVALID, "The file is empty.");

    const char *media_type = media_recognise(bytes, size);
    if (media_type)
        return media_type;
    if (g_utf8_validate_len(bytes, size, NULL))
        return MEDIA_TEXT;
    return fail_null(error, APP_ERROR_INVALID,
                     "A model can read PNG, JPEG, GIF and WebP images, PDFs and UTF-8 text. Export "
                     "this file as a PDF or, if it is text, save it with the encoding UTF-8.");
}

json_t *attachment_store(Db *db, const char *owner_id, const char *name, GBytes *content,
                         GError **error)
{
    const char *media_type = attachment_media_type(content, error);
    return media_type ? attachment_store_as(db, owner_id, name, media_type, content, error) : NULL;
}

json_t *attachment_store_as(Db *db, const char *owner_id, const char *name, const char *media_type,
                            GBytes *content, GError **error)
{
    if (!spare_disk_check(error))
        return NULL;

    Id id = id_new();
    bool stored = db_exec(
        db,
        "INSERT INTO attachments (id, owner_id, name, media_type, content) VALUES ($1, $2, $3, $4, $5)",
        (DbArgs){ DB_VALUES(id.text, owner_id, name, media_type), .blob = content }, error);
    return stored ? attachment_get(db, owner_id, id.text, error) : NULL;
}

json_t *attachment_get(Db *db, const char *person_id, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT attachment_record(id) FROM attachments a WHERE id = $2 AND " SQL_SEES_ATTACHMENT,
        DB_ARGS(person_id, id), "attachment", error);
    return rows ? row_value(rows, 0, "attachment_record") : NULL;
}

/* One that is locked is being attached to a message just now. */
void attachment_delete_unused(Db *db, const char *ids)
{
    db_defer(db,
             "DELETE FROM attachments WHERE id IN (SELECT id FROM attachments a"
             " WHERE id = ANY ($1) AND " SQL_UNUSED " FOR UPDATE SKIP LOCKED)",
             DB_ARGS(ids), NULL);
}

bool attachment_sweep(Db *db, GError **error)
{
    return db_exec(db,
                   "DELETE FROM attachments WHERE id IN (SELECT id FROM attachments a"
                   " WHERE created_at < now() - interval '1 day' AND " SQL_UNUSED
                   " FOR UPDATE SKIP LOCKED)",
                   DB_NO_ARGS, error);
}
