#include "services/chat/turn/attached.h"

#include "common/chat/attachment.h"
#include "common/slots.h"
#include "common/text.h"

enum { MAX_KIB = 100 * 1024, RETRY_MS = 50 };

#define FROM_FILES                                                                                 \
    " FROM unnest(string_to_array($1, ',')::uuid[]) WITH ORDINALITY m (id, place)"                 \
    " JOIN message_attachments l ON l.message_id = m.id JOIN attachments a ON a.id = l.attachment_id"

/* A request holds its files several times over, so runs take turns once they add up to the most
 * that one chat may have. */
static Slots loaded_kib = { .most = MAX_KIB };

struct Attached {
    int kib;
    PGresult *rows;
    int next_row;
    PromptFile *files; /* room for each of rows */
    size_t n_files;
};

/* Between commas. NULL if there are none. Caller frees. */
static char *list_ids(const PGresult *messages)
{
    GString *ids = g_string_new(NULL);
    for (int row = 0; row < PQntuples(messages); row++)
        if (row_bool(messages, row, "has_attachments"))
            g_string_append_printf(ids, "%s%s", ids->len > 0 ? "," : "",
                                   row_text(messages, row, "id"));
    return g_string_free(ids, ids->len == 0);
}

static bool make_room(Attached *attached, Db *db, const char *ids, Cancel *cancel, GError **error)
{
    g_autoptr(PGresult) total = db_query(
        db, "SELECT sum(octet_length(a.content)) / 1024 AS kib" FROM_FILES, DB_ARGS(ids), error);
    if (!total)
        return false;
    const int64_t kib = row_int(total, 0, "kib");
    if (kib > MAX_KIB) {
        g_set_error(error, MODEL_ERROR, MODEL_ERROR_OVERFLOW,
                    "A chat's attachments may add up to %d MiB. Start a new chat for more.",
                    MAX_KIB / 1024);
        return false;
    }
    while (!slots_take(&loaded_kib, (int)kib))
        if (!cancel_sleep(cancel, RETRY_MS, error))
            return false;
    attached->kib = (int)kib;
    return true;
}

bool attached_load(Db *db, const PGresult *messages, Cancel *cancel, Attached **attached,
                   GError **error)
{
    g_autofree char *ids = list_ids(messages);
    if (!ids)
        return true;
    g_autoptr(Attached) loaded = g_new0(Attached, 1);
    if (!make_room(loaded, db, ids, cancel, error))
        return false;

    DbArgs args = DB_ARGS(ids);
    args.raw_results = true;
    loaded->rows =
        db_query(db,
                 "SELECT m.id::text AS message_id, a.name, a.media_type, a.content" FROM_FILES
                 " ORDER BY m.place, l.position",
                 args, error);
    if (!loaded->rows)
        return false;
    loaded->files = g_new0(PromptFile, (size_t)PQntuples(loaded->rows));
    *attached = g_steal_pointer(&loaded);
    return true;
}

static void append_text_file(GString *text, const char *name, const char *content)
{
    json_auto_t *quoted = json_string(name);
    g_string_append(text, text->len > 0 ? "\n\n<attachment name=" : "<attachment name=");
    json_append(text, quoted);
    g_string_append(text, ">\n");
    text_append_file(text, content);
    g_string_append(text, "\n</attachment>");
}

void attached_add(Attached *attached, const char *message_id, PromptMessage *message, GString *text)
{
    const PGresult *rows = attached->rows;
    message->files = attached->files + attached->n_files;

    for (int *at = &attached->next_row;
         *at < PQntuples(rows) && g_str_equal(row_text(rows, *at, "message_id"), message_id);
         ++*at) {
        const char *name = row_text(rows, *at, "name");
        const char *media_type = row_text(rows, *at, "media_type");
        if (g_str_equal(media_type, MEDIA_TEXT)) {
            append_text_file(text, name, row_text(rows, *at, "content"));
        } else if (g_str_equal(media_type, MEDIA_OTHER)) {
            g_string_append_printf(text, "\n\n[%s is attached, in a format that you cannot read.]",
                                   name);
        } else {
            attached->files[attached->n_files++] =
                (PromptFile){ name, media_type, row_bytes(rows, *at, "content") };
            message->n_files++;
        }
    }
}

void attached_free(Attached *attached)
{
    for (size_t i = 0; i < attached->n_files; i++)
        g_bytes_unref(attached->files[i].bytes);
    g_free(attached->files);
    PQclear(attached->rows);
    slots_give_back(&loaded_kib, attached->kib);
    g_free(attached);
}
