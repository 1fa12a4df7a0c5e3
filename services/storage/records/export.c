/* export.c - Gives a person everything of theirs, in one archive. */
#include "common/sandbox/sandbox.h"
#include "services/storage/operations.h"
#include "services/storage/records/export_folder.h"
#include "services/storage/records/export_parts.h"

#define ZIP_MEDIA_TYPE "application/zip"

typedef struct {
    Db *db;
    const char *user_id;
    Zip *zip;
    size_t n_records; /* in the list being written */
    GString *left_out;
} Export;

typedef bool (*Visit)(Export *export, const PGresult *rows, int row, GError **error);

/* Visits each row of one of the queries in export_parts.h. */
static bool walk(Export *export, const char *sql, const char *id, Visit visit, GError **error)
{
    g_autofree char *cursor = NULL;
    for (;;) {
        g_autoptr(PGresult) rows = db_query(export->db, sql, DB_ARGS(cursor, id), error);
        int n_rows = PQntuples(rows);
        if (n_rows == 0)
            return rows != NULL;
        for (int row = 0; row < n_rows; row++)
            if (!visit(export, rows, row, error))
                return false;
        g_free(cursor);
        cursor = g_strdup(row_text(rows, n_rows - 1, "_cursor"));
    }
}

static bool add_record(Export *export, const PGresult *rows, int row, GError **error)
{
    json_auto_t *record = row_written(rows, row);
    g_autoptr(GString) line = g_string_new(export->n_records++ > 0 ? ",\n" : "\n");
    json_append(line, record);
    return zip_write(export->zip, line->str, line->len, error);
}

static bool add_list(Export *export, const char *path, const char *sql, const char *id, Visit add,
                     GError **error)
{
    export->n_records = 0;
    return zip_add(export->zip, path, "[", strlen("["), error) &&
           walk(export, sql, id, add, error) &&
           zip_write(export->zip, "\n]\n", strlen("\n]\n"), error);
}

static bool add_chat(Export *export, const PGresult *rows, int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    g_autofree char *path = g_strdup_printf("chats/%s.json", id);
    return add_list(export, path, export_messages_sql, id, add_record, error);
}

static bool list_batch(Export *export, const PGresult *rows, int row, GError **error)
{
    return walk(export, export_chats_sql, row_text(rows, row, "ids"), add_record, error);
}

static bool add_batch(Export *export, const PGresult *rows, int row, GError **error)
{
    return walk(export, export_chats_sql, row_text(rows, row, "ids"), add_chat, error);
}

static bool add_chats(Export *export, GError **error)
{
    const char *sql = export_chat_batches_sql;
    return add_list(export, "chats.json", sql, export->user_id, list_batch, error) &&
           walk(export, sql, export->user_id, add_batch, error);
}

/* sql selects the content of the file with that row's id. */
static bool add_file(Export *export, const char *folder, const char *sql, const PGresult *rows,
                     int row, GError **error)
{
    const char *id = row_text(rows, row, "id");
    g_autoptr(PGresult) found =
        db_query(export->db, sql, (DbArgs){ DB_VALUES(id), .raw_results = true }, error);
    if (PQntuples(found) == 0) /* it may just have been deleted */
        return found != NULL;

    g_autoptr(GBytes) content = row_bytes(found, 0, "content");
    g_autofree char *name = zip_step(row_text(rows, row, "name"));
    g_autofree char *path = g_strdup_printf("%s/%s/%s", folder, id, name);
    return zip_add(export->zip, path, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                   error);
}

static bool add_attachment(Export *export, const PGresult *rows, int row, GError **error)
{
    return add_file(export, "attachments", "SELECT content FROM attachments WHERE id = $1", rows,
                    row, error);
}

static bool add_document(Export *export, const PGresult *rows, int row, GError **error)
{
    return add_file(export, "documents",
                    "SELECT content FROM documents WHERE id = $1 AND content IS NOT NULL", rows,
                    row, error);
}

static bool add_folder(Export *export, const PGresult *rows, int row, GError **error)
{
    const Folder folder = { .id = id_from(row_text(rows, row, "id")) };
    g_autofree char *name = zip_step(row_text(rows, row, "name"));
    g_autofree char *prefix = g_strconcat(row_text(rows, row, "path"), "/", name, NULL);
    return export_folder(export->zip, &folder, prefix, export->left_out, error);
}

static bool add_folders(Export *export, GError **error)
{
    g_autofree char *trouble = sandbox_check();
    if (!trouble)
        return fail(error, APP_ERROR_UNAVAILABLE,
                    "The sandbox, which keeps your files, does not answer. Try again shortly, "
                    "or export without files.");
    if (!*trouble)
        return walk(export, export_folders_sql, export->user_id, add_folder, error);

    /* On a host that forbids sandboxes, trying again would not help. */
    g_string_append_printf(export->left_out, "files: %s\n", trouble);
    return true;
}

static bool add_everything(Export *export, bool with_files, GError **error)
{
    if (with_files && !add_folders(export, error))
        return false;
    for (const ExportPart *part = export_parts; part->file; part++)
        if (!add_list(export, part->file, part->sql, export->user_id, add_record, error))
            return false;

    const GString *left_out = export->left_out;
    return add_chats(export, error) &&
           walk(export, export_attachments_sql, export->user_id, add_attachment, error) &&
           walk(export, export_documents_sql, export->user_id, add_document, error) &&
           (left_out->len == 0 ||
            zip_add(export->zip, "left-out.txt", left_out->str, left_out->len, error));
}

static json_t *export_account(Request *request, GError **error)
{
    g_autoptr(Download) download = download_new(request, error);
    g_autoptr(Zip) zip = download ? zip_new(download, error) : NULL;
    g_autoptr(GString) left_out = g_string_new(NULL);
    Export export = { request->db, request->user.text, zip, .left_out = left_out };

    bool sent = zip && add_everything(&export, json_get_bool(request->input, "files"), error) &&
                zip_finish(zip, error) &&
                download_send(download, ZIP_MEDIA_TYPE, "export", "zip", error);
    return sent ? json_null() : NULL;
}

const Operation export_operations[] = {
    { "GET", "/api/me/export", "account export", ACCESS_VIEWER, export_account,
      "Download everything of yours as a ZIP archive",
      .query = SHAPE({ "files", FIELD_BOOLEAN, .fallback = "true",
                       .about = "Include the files in your own folder and your projects." }),
      .media_type = ZIP_MEDIA_TYPE, .audit = AUDIT_ALWAYS },
    { 0 },
};
