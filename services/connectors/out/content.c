#include "services/connectors/out/content.h"
#include "common/text.h"

static void set_text(Content *content, const Platform *platform, const char *markdown)
{
    content->markdown = g_strdup(markdown);
    content->parts =
        platform->dialect ? markup_render(platform->dialect, markdown) : markup_keep(markdown);
}

static bool load_file(Content *content, const Session *session, const char *id, GError **error)
{
    const Platform *platform = session->bot->platform;
    PGresult *row = content->file_row =
        db_query_one(session->db, "SELECT name, media_type, content FROM attachments WHERE id = $1",
                     (DbArgs){ DB_VALUES(id), .raw_results = true }, "file any more", error);
    if (!row)
        return false;

    g_autoptr(GBytes) bytes = row_bytes(row, 0, "content");
    if (g_bytes_get_size(bytes) <= platform->max_upload_bytes) {
        content->file = (Upload){ row_text(row, 0, "name"), row_text(row, 0, "media_type"),
                                  g_steal_pointer(&bytes), NULL };
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    markdown_append_literal(text, row_text(row, 0, "name"));
    /* In the unit that the platform states it in. */
    const bool is_binary = platform->max_upload_bytes % MIB == 0;
    g_string_append_printf(text,
                           " is larger than the %zu %s that %s takes. It is in this chat in Covey.",
                           platform->max_upload_bytes / (is_binary ? MIB : 1000000),
                           is_binary ? "MiB" : "MB", platform->label);
    set_text(content, platform, text->str);
    return true;
}

bool content_load(Content *content, const Session *session, const PGresult *rows, GError **error)
{
    const char *kind = row_text(rows, 0, "kind");
    const char *subject_id = row_text(rows, 0, "subject_id");
    if (g_str_equal(kind, "file"))
        return load_file(content, session, subject_id, error);

    bool is_approval = g_str_equal(kind, "approval");
    if (is_approval && !approvals_describe(session->db, subject_id, &content->approval, error))
        return false;
    set_text(content, session->bot->platform,
             is_approval ? content->approval.markdown->str : row_text(rows, 0, "text"));
    return true;
}

void content_clear(Content *content)
{
    g_free(content->markdown);
    g_clear_pointer(&content->parts, g_ptr_array_unref);
    if (content->approval.markdown)
        g_string_free(content->approval.markdown, true);
    g_clear_pointer(&content->file.bytes, g_bytes_unref);
    PQclear(content->file_row);
}
