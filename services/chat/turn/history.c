#include "services/chat/turn/history.h"

#include "common/secret.h"
#include "common/text.h"
#include "common/time/zone.h"
#include "services/chat/cost.h"
#include "services/chat/tools/modes.h"
#include "services/chat/turn/contents.h"
#include "services/chat/turn/pairing.h"

enum { CLOCK_EVERY_SECONDS = 15 * 60, MAX_FILES_KIB = 100 * 1024, RESERVE_RETRY_MS = 50 };

#define WHERE_HISTORY                                                                              \
    " WHERE m.chat_id = $1 AND m.turn BETWEEN $3 AND $2"                                           \
    " AND ((m.turn, m.version) > ($3, $4) OR (m.turn = $5 AND m.role = 'user'))"                   \
    " AND ($6 OR " SQL_IN_HISTORY ")"

#define HISTORY_VALUES(run, summary)                                                               \
    (run)->chat.text, DB_INT((run)->turn),                                                         \
        DB_INT((run)->standalone ? (run)->turn : (summary)->through_turn),                         \
        DB_INT((summary)->through_version), DB_INT((summary)->turn), DB_BOOL((run)->standalone)

#define IF_NEW(value, name) " CASE WHEN m.version > $7 THEN " value " END AS " name ","
#define NEW_TEXT IF_NEW(SQL_MODEL_TEXT, "text")
#define NEW_CALLS IF_NEW("m.tool_calls", "tool_calls")
#define NEW_REPLAY IF_NEW("m.replay", "replay")

#define SUMMARY_FRAME                                                                                    \
    "<summary>\n%s\n</summary>\nThis summary stands for the earlier part of our chat, and includes any " \
    "work already done on the request that follows. search_history finds the exact words."

#define FROM_FILES                                                                                 \
    " FROM messages m JOIN message_attachments l ON l.message_id = m.id"                           \
    " JOIN attachments a ON a.id = l.attachment_id" WHERE_HISTORY                                  \
    " AND m.has_attachments AND NOT m.files_for_person"

static int loaded_kib; /* of attachments, by all of this process's runs */

/* What recall and a skill add to a message. Either may be private, so no summary gets it. */
typedef struct {
    const char *text; /* the message's with it; NULL if it has none */
    const char *mark; /* stands for all that was recalled up to here; NULL if nothing was */
} Addition;

struct History {
    PGresult *rows;
    PGresult *file_rows; /* NULL if no message has any */
    PromptMessage *messages;
    Addition *additions; /* one for each message, or NULL */
    PromptFile *files;   /* room for each of file_rows */
    size_t n_files;
    PromptMessage summary; /* with no text if there is none */
    int64_t summary_version;
    Contents *contents;
    GArray *prompt;      /* of PromptMessage */
    GStringChunk *texts; /* of the messages that differ from their rows */
    int reserved_kib;
};

/* How far rendering has got. */
typedef struct {
    int file_row;
    int64_t clock_shown;
    const char *zone_shown;
    Mode mode_shown;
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

static bool load_files(History *history, Db *db, DbArgs args, Cancel *cancel, GError **error)
{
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
        } else if (g_str_equal(media_type, MEDIA_OTHER)) {
            g_string_append_printf(text, "\n\n[%s is attached, in a format that you cannot read.]",
                                   name);
        } else {
            history->files[history->n_files++] =
                (PromptFile){ name, media_type, row_bytes(files, *at, "content") };
            message->n_files++;
        }
    }
}

/* The clock rides with messages, since the system prompt must not change. */
static void append_clock(GString *text, int64_t seconds, GTimeZone *zone)
{
    g_autoptr(GDateTime) time = zone_time(zone, seconds);
    g_autofree char *shown = g_date_time_format(time, "%A %F %R");
    g_string_append_printf(text, "\n\n[Sent %s %s]", shown, g_time_zone_get_identifier(zone));
}

static void read_message(History *history, int row)
{
    const PGresult *rows = history->rows;
    PromptMessage *message = &history->messages[row];

    message->text = contents_at(history->contents, row)->text;
    message->tool_calls = contents_at(history->contents, row)->tool_calls;
    message->call_id = row_text(rows, row, "call_id");
    message->is_error = row_bool(rows, row, "is_error");
    if (message->call_id)
        message->role = PROMPT_TOOL;
    else
        message->role =
            g_str_equal(row_text(rows, row, "role"), "user") ? PROMPT_USER : PROMPT_ASSISTANT;
}

static void render(History *history, int row, Progress *progress)
{
    const PGresult *rows = history->rows;
    PromptMessage *message = &history->messages[row];
    int64_t sent = row_int(rows, row, "sent");
    const char *zone = row_text(rows, row, "time_zone");
    bool has_clock = sent > 0 && (sent - progress->clock_shown >= CLOCK_EVERY_SECONDS ||
                                  g_strcmp0(zone, progress->zone_shown) != 0);
    bool has_files = history->files && row_bool(rows, row, "has_attachments");
    const char *sender = row_text(rows, row, "sender");
    const char *mode = row_text(rows, row, "mode");
    bool has_mode = mode && mode_named(mode) != progress->mode_shown;
    if (!has_clock && !has_files && !sender && !has_mode)
        return;

    g_autoptr(GString) text = g_string_new(NULL);
    if (sender)
        g_string_printf(text, "[%s] ", sender);
    g_string_append(text, message->text);
    if (has_files)
        add_files(history, row, text, progress);
    if (has_mode) {
        progress->mode_shown = mode_named(mode);
        g_string_append_printf(text, "\n\n%s", mode_guidance(progress->mode_shown));
    }
    if (has_clock) {
        append_clock(text, sent, zone_or_utc(zone));
        progress->zone_shown = zone;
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

static History *history_new(const Summary *summary)
{
    History *history = g_new0(History, 1);
    history->texts = g_string_chunk_new(256);
    history->prompt = g_array_new(false, false, sizeof(PromptMessage));
    history->summary_version = summary->version;
    if (summary->text) {
        g_autofree char *framed = g_strdup_printf(SUMMARY_FRAME, summary->text);
        history->summary = (PromptMessage){ .role = PROMPT_USER,
                                            .text = g_string_chunk_insert(history->texts, framed) };
    }
    return history;
}

static const char *recalled_for(const History *history, size_t index, const Recalled *recalled)
{
    const PromptMessage *message = &history->messages[index];
    int64_t turn = history_place(history, index).turn;
    bool opens_turn = message->role == PROMPT_USER &&
                      (index == 0 || history_place(history, index - 1).turn != turn);
    return opens_turn || message->call_id ? recalled_text(recalled, turn, message->call_id) : NULL;
}

/* recalled may be NULL. */
static void make_additions(History *history, const Recalled *recalled)
{
    g_free(history->additions);
    history->additions = g_new0(Addition, history_length(history));
    const char *mark = NULL;
    for (size_t i = 0; i < history_length(history); i++) {
        const char *skill = row_text(history->rows, (int)i, "skill");
        const char *more = recalled ? recalled_for(history, i, recalled) : NULL;
        if (skill || more) {
            g_autofree char *text = g_strconcat(history->messages[i].text, skill ?: "", more, NULL);
            g_autofree char *so_far = g_strconcat(text, mark, NULL);
            g_autofree char *hash = secret_hash(so_far);
            history->additions[i].text = g_string_chunk_insert(history->texts, text);
            mark = g_string_chunk_insert(history->texts, hash);
        }
        history->additions[i].mark = mark;
    }
}

/* Leaves out the contents of the messages up to known_version. */
static PGresult *fetch_rows(Db *db, const Run *run, const Summary *summary, int64_t known_version,
                            GError **error)
{
    return db_query(
        db,
        "SELECT" NEW_TEXT NEW_CALLS NEW_REPLAY
        " m.role, m.mode, m.call_id, m.is_error, m.replay_key,"
        " m.has_attachments AND NOT m.files_for_person AS has_attachments, m.id, m.turn, m.version, m.context_tokens,"
        " CASE WHEN m.role = 'user' AND NOT m.imported THEN date_part('epoch', m.created_at)::bigint"
        " END AS sent, CASE WHEN m.role = 'user' AND (SELECT shared FROM chats WHERE id = $1)"
        "  THEN (SELECT name FROM users WHERE id = m.owner_id) END AS sender,"
        " CASE WHEN m.role = 'user' THEN (SELECT time_zone FROM users WHERE id = m.owner_id) END AS time_zone"
        ", CASE WHEN m.skill IS NOT NULL AND CASE m.skill->>'scope' WHEN 'shipped' THEN true"
        "  WHEN 'private' THEN NOT (SELECT shared FROM chats WHERE id = $1)"
        "  ELSE (SELECT u.role <> 'guest' FROM runs r JOIN users u ON u.id = r.owner_id"
        "   WHERE r.chat_id = $1 AND r.turn = $2) END THEN m.skill->>'text' END AS skill"
        " FROM messages m" WHERE_HISTORY " ORDER BY m.turn, m.version",
        DB_ARGS(HISTORY_VALUES(run, summary), DB_INT(known_version)), error);
}

/* Consumes earlier, and so lets go of its attachments before any more are asked for. */
static History *load_stored(Db *db, const Run *run, const Summary *summary, History *earlier,
                            GError **error)
{
    g_autoptr(History) consumed = earlier;
    g_autoptr(History) history = history_new(summary);
    Contents *known = consumed ? consumed->contents : NULL;
    history->rows = fetch_rows(db, run, summary, known ? contents_version(known) : -1, error);
    if (!history->rows)
        return NULL;
    history->contents = contents_read(history->rows, known);
    if (!history->contents) /* an older message has come into the history */
        return load_stored(db, run, summary, NULL, error);

    history->messages = g_new0(PromptMessage, history_length(history));
    for (int row = 0; row < PQntuples(history->rows); row++)
        read_message(history, row);
    return g_steal_pointer(&history);
}

History *history_load(Db *db, const Run *run, const Summary *summary, History *earlier,
                      Cancel *cancel, GError **error)
{
    g_autoptr(History) history = load_stored(db, run, summary, earlier, error);
    if (!history)
        return NULL;

    /* Tools may run for an hour, and need none of the rest. */
    size_t n_answered = 0;
    if (history_open_step(history, run, &n_answered))
        return g_steal_pointer(&history);
    if (has_attachments(history->rows) &&
        !load_files(history, db, DB_ARGS(HISTORY_VALUES(run, summary)), cancel, error))
        return NULL;

    Progress progress = { 0 };
    for (int row = 0; row < PQntuples(history->rows); row++)
        render(history, row, &progress);
    make_additions(history, NULL);
    return g_steal_pointer(&history);
}

void history_add_recalled(History *history, const Recalled *recalled)
{
    make_additions(history, recalled);
}

static PromptMessage as_shown(const History *history, int row)
{
    PromptMessage message = history->messages[row];
    if (history->additions && history->additions[row].text)
        message.text = history->additions[row].text;
    return message;
}

size_t history_length(const History *history)
{
    return (size_t)PQntuples(history->rows);
}

const PromptMessage *history_message(const History *history, size_t index)
{
    return &history->messages[index];
}

Place history_place(const History *history, size_t index)
{
    return (Place){ row_int(history->rows, (int)index, "turn"),
                    row_int(history->rows, (int)index, "version") };
}

const PromptMessage *history_open_step(const History *history, const Run *run, size_t *n_answered)
{
    size_t end = history_length(history);
    for (*n_answered = 0; end > 0 && history->messages[end - 1].role == PROMPT_TOOL; end--)
        ++*n_answered;
    if (end == 0 || history_place(history, end - 1).turn != run->turn)
        return NULL;
    const PromptMessage *reply = &history->messages[end - 1];
    return *n_answered < json_array_size(reply->tool_calls) ? reply : NULL;
}

int64_t history_message_tokens(const History *history, size_t index)
{
    const PromptMessage message = as_shown(history, (int)index);
    return cost_estimate_message(&message);
}

/* The provider's own count, where a reply since the summary has one, corrects an estimate that is
 * low for code and for most scripts but Latin. */
int64_t history_tokens(const History *history, int64_t fixed_tokens)
{
    int64_t tokens =
        fixed_tokens + (history->summary.text ? cost_estimate_message(&history->summary) : 0);
    for (int row = 0; row < PQntuples(history->rows); row++) {
        tokens += history_message_tokens(history, (size_t)row);
        int64_t counted = row_int(history->rows, row, "context_tokens");
        if (counted > tokens && row_int(history->rows, row, "version") > history->summary_version)
            tokens = counted;
    }
    return tokens;
}

int64_t history_counted_tokens(const History *history)
{
    for (int row = PQntuples(history->rows) - 1; row >= 0; row--) {
        int64_t counted = row_int(history->rows, row, "context_tokens");
        if (counted > 0 && row_int(history->rows, row, "version") > history->summary_version)
            return counted;
    }
    return 0;
}

static char *replay_key_at(const History *history, const Candidate *candidate, int row)
{
    const char *mark = history->additions && row >= 0 ? history->additions[row].mark : NULL;
    return g_strconcat(candidate->replay_key ?: "", mark, NULL);
}

char *history_replay_key(const History *history, const Candidate *candidate)
{
    return replay_key_at(history, candidate, PQntuples(history->rows) - 1);
}

/* Reasoning may quote what was recalled, so it leaves the prompt with that. Only the turn under way
 * keeps it, where the provider can take it: some refuse that turn's calls without. */
static bool may_replay(const History *history, const Candidate *candidate, int row)
{
    const PGresult *rows = history->rows;
    const char *made_under = row_text(rows, row, "replay_key");
    if (!made_under || !candidate->replay_key)
        return false;
    if (!candidate->replay_needs_prefix &&
        row_int(rows, row, "turn") == row_int(rows, PQntuples(rows) - 1, "turn"))
        return g_str_has_prefix(made_under, candidate->replay_key);

    g_autofree char *key = replay_key_at(history, candidate, row);
    return g_str_equal(key, made_under);
}

void history_fill(History *history, const Candidate *candidate, Prompt *prompt)
{
    const PGresult *rows = history->rows;
    g_autofree PromptMessage *shown = g_new(PromptMessage, history_length(history));
    for (int row = 0; row < PQntuples(rows); row++) {
        shown[row] = as_shown(history, row);
        if (may_replay(history, candidate, row))
            shown[row].replay = contents_at(history->contents, row)->replay;
    }
    g_array_set_size(history->prompt, 0);
    if (history->summary.text)
        g_array_append_val(history->prompt, history->summary);
    pairing_copy(shown, history_length(history), history->prompt);

    prompt->messages = (const PromptMessage *)history->prompt->data;
    prompt->n_messages = history->prompt->len;
}

void history_free(History *history)
{
    for (size_t i = 0; i < history->n_files; i++)
        g_bytes_unref(history->files[i].bytes);
    g_free(history->files);
    g_free(history->messages);
    g_free(history->additions);
    g_string_chunk_free(history->texts);
    g_clear_pointer(&history->contents, contents_free);
    g_array_unref(history->prompt);
    PQclear(history->file_rows);
    PQclear(history->rows);
    g_atomic_int_add(&loaded_kib, -history->reserved_kib);
    g_free(history);
}
