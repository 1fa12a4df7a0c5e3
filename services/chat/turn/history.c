#include "services/chat/turn/history.h"

#include "common/text.h"

enum { CLOCK_EVERY_SECONDS = 15 * 60, MAX_FILES_KIB = 100 * 1024, RESERVE_RETRY_MS = 50 };

#define WHERE_HISTORY                                                                              \
    " WHERE m.owner_id = $1 AND m.chat_id = $2 AND m.turn <= $3 AND " SQL_IN_HISTORY("$2")

#define FROM_FILES                                                                                 \
    " FROM messages m JOIN message_attachments l ON l.message_id = m.id"                           \
    " JOIN attachments a ON a.id = l.attachment_id" WHERE_HISTORY " AND m.has_attachments"

static int loaded_kib; /* of attachments, by all of this process's runs */

struct History {
    PGresult *rows;
    PGresult *file_rows; /* NULL if no message has any */
    PromptMessage *messages;
    PromptFile *files; /* room for each of file_rows */
    size_t n_files;
    GStringChunk *texts; /* of the messages that differ from their rows */
    int reserved_kib;
};

/* How far rendering has got. */
typedef struct {
    int file_row;
    int64_t clock_shown;
} Progress;

/* A request holds its files several times over, so runs take turns once they add up to the most
 * that one chat may have. */
static bool reserve(History *history, int kib, Cancel *cancel, GError **error)
{
    while (g_atomic_int_add(&loaded_kib, kib) + kib > MAX_FILES_KIB) {
        g_atomic_int_add(&loaded_kib, -kib);
        if (!cancel_sleep(cancel, RESERVE_RETRY_MS, error))
            return false;
    }
    history->reserved_kib = kib;
    return true;
}

static bool load_files(History *history, Db *db, const Run *run, Cancel *cancel, GError **error)
{
    DbArgs args = DB_ARGS(run->owner.text, run->chat.text, DB_INT(run->turn));
    g_autoptr(PGresult) total =
        db_query(db, "SELECT sum(octet_length(a.content)) / 1024 AS kib" FROM_FILES, args, error);
    if (!total)
        return false;
    if (row_int(total, 0, "kib") > MAX_FILES_KIB) {
        g_set_error(error, MODEL_ERROR, MODEL_ERROR_OVERFLOW,
                    "A chat's attachments may add up to %d MiB. Start a new chat for more.",
                    MAX_FILES_KIB / 1024);
        return false;
    }
    if (!reserve(history, (int)row_int(total, 0, "kib"), cancel, error))
        return false;

    args.raw_results = true;
    history->file_rows =
        db_query(db,
                 "SELECT m.id::text AS message_id, a.name, a.media_type, a.content" FROM_FILES
                 " ORDER BY m.turn, m.version, l.position",
                 args, error);
    history->files = g_new0(PromptFile, (size_t)PQntuples(history->file_rows));
    return history->file_rows != NULL;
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

static void add_files(History *history, int row, GString *text, Progress *progress)
{
    const PGresult *files = history->file_rows;
    const char *id = row_text(history->rows, row, "id");
    PromptMessage *message = &history->messages[row];
    message->files = history->files + history->n_files;

    for (int *at = &progress->file_row;
         *at < PQntuples(files) && g_str_equal(row_text(files, *at, "message_id"), id); ++*at) {
        const char *name = row_text(files, *at, "name");
        const char *media_type = row_text(files, *at, "media_type");
        if (g_str_equal(media_type, MEDIA_TEXT)) {
            append_text_file(text, name, row_text(files, *at, "content"));
        } else {
            history->files[history->n_files++] =
                (PromptFile){ name, media_type, row_bytes(files, *at, "content") };
            message->n_files++;
        }
    }
}

/* The clock rides with messages, since the system prompt must not change. */
static void append_clock(GString *text, int64_t seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    g_autofree char *shown = g_date_time_format(time, "%A %F %R");
    g_string_append_printf(text, "\n\n[Sent %s UTC]", shown);
}

static void render(History *history, int row, Progress *progress)
{
    const PGresult *rows = history->rows;
    PromptMessage *message = &history->messages[row];
    message->role =
        g_str_equal(row_text(rows, row, "role"), "user") ? PROMPT_USER : PROMPT_ASSISTANT;
    message->text = row_text(rows, row, "text");

    int64_t sent = row_int(rows, row, "sent");
    bool has_clock = sent - progress->clock_shown >= CLOCK_EVERY_SECONDS;
    bool has_files = history->files && row_bool(rows, row, "has_attachments");
    if (!has_clock && !has_files)
        return;

    g_autoptr(GString) text = g_string_new(message->text);
    if (has_files)
        add_files(history, row, text, progress);
    if (has_clock) {
        append_clock(text, sent);
        progress->clock_shown = sent;
    }
    message->text = g_string_chunk_insert_len(history->texts, text->str, (gssize)text->len);
}

static bool has_attachments(const PGresult *rows)
{
    for (int row = 0; row < PQntuples(rows); row++)
        if (row_bool(rows, row, "has_attachments"))
            return true;
    return false;
}

History *history_load(Db *db, const Run *run, Cancel *cancel, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->texts = g_string_chunk_new(256);
    history->rows = db_query(
        db,
        "SELECT m.role, m.text, m.has_attachments, m.replay, m.replay_key, m.id,"
        " CASE WHEN m.role = 'user' AND NOT m.imported THEN date_part('epoch', m.created_at)::bigint"
        " END AS sent FROM messages m" WHERE_HISTORY " ORDER BY m.turn, m.version",
        DB_ARGS(run->owner.text, run->chat.text, DB_INT(run->turn)), error);
    if (!history->rows)
        return NULL;

    if (has_attachments(history->rows) && !load_files(history, db, run, cancel, error))
        return NULL;

    Progress progress = { 0 };
    history->messages = g_new0(PromptMessage, (size_t)PQntuples(history->rows));
    for (int row = 0; row < PQntuples(history->rows); row++)
        render(history, row, &progress);
    return g_steal_pointer(&history);
}

void history_fill(History *history, const char *replay_key, Prompt *prompt)
{
    const PGresult *rows = history->rows;
    for (int row = 0; row < PQntuples(rows); row++) {
        bool is_own = g_strcmp0(row_text(rows, row, "replay_key"), replay_key) == 0;
        history->messages[row].replay = is_own ? row_text(rows, row, "replay") : NULL;
    }
    prompt->messages = history->messages;
    prompt->n_messages = (size_t)PQntuples(rows);
}

void history_free(History *history)
{
    for (size_t i = 0; i < history->n_files; i++)
        g_bytes_unref(history->files[i].bytes);
    g_free(history->files);
    g_free(history->messages);
    g_string_chunk_free(history->texts);
    PQclear(history->file_rows);
    PQclear(history->rows);
    g_atomic_int_add(&loaded_kib, -history->reserved_kib);
    g_free(history);
}
