#include "services/chat/turn/history.h"

#include "common/secret.h"
#include "services/chat/cost.h"
#include "services/chat/turn/contents.h"
#include "services/chat/turn/pairing.h"
#include "services/chat/turn/render.h"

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

/* What recall and a skill add to a message. Either may be private, so no summary gets it. */
typedef struct {
    const char *text; /* the message's with it; NULL if it has none */
    const char *mark; /* stands for all that was recalled up to here; NULL if nothing was */
} Addition;

struct History {
    PGresult *rows;
    PromptMessage *messages;
    Addition *additions;   /* one for each message, or NULL */
    Attached *attached;    /* NULL if no message has files */
    PromptMessage summary; /* with no text if there is none */
    int64_t summary_version;
    Contents *contents;
    GArray *prompt;      /* of PromptMessage */
    GStringChunk *texts; /* of the messages that differ from their rows */
};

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
        ", (SELECT lease = $9 FROM runs WHERE id = $8) AS is_held"
        " FROM messages m" WHERE_HISTORY " ORDER BY m.turn, m.version",
        DB_ARGS(HISTORY_VALUES(run, summary), DB_INT(known_version), run->id.text, run->lease.text),
        error);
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
    /* A worker that wakes from a freeze would take its successor's reply for something to answer.
     */
    if (history_length(history) > 0 && !row_bool(history->rows, 0, "is_held"))
        return fail_null(error, APP_ERROR_CANCELLED, "The run is no longer this worker's.");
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
    if (!attached_load(db, history->rows, cancel, &history->attached, error))
        return NULL;

    render_messages(history->rows, history->attached, history->messages, history->texts);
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
    g_clear_pointer(&history->attached, attached_free);
    g_free(history->messages);
    g_free(history->additions);
    g_string_chunk_free(history->texts);
    g_clear_pointer(&history->contents, contents_free);
    g_array_unref(history->prompt);
    PQclear(history->rows);
    g_free(history);
}
