#include "services/connectors/in/intake.h"

#include "common/log.h"
#include "common/text.h"
#include "services/connectors/approvals.h"
#include "services/connectors/in/commands.h"
#include "services/connectors/in/downloads.h"
#include "services/connectors/in/room.h"
#include "services/connectors/in/rush.h"
#include "services/connectors/station.h"

/* No platform marks the end of an album, so its messages get this long to arrive. */
enum { ALBUM_MS = 1000, MAX_TRIES = 4, EVENTS_PER_TURN = 16 };

/* The next event, or the events of the next album as one. */
typedef struct {
    Session *session;
    const char *conversation_id;
    json_t *event;
    GString *numbers; /* of their rows, as a PostgreSQL array */
    int n_rows;
    int tries;
    int64_t wait_ms;  /* for the rest of the album */
    bool is_unwanted; /* an album of which no message is meant for the bot */
    Downloads downloads;
    const GError *failure; /* if set, the sender is only told this */
} Intake;

static void intake_clear(Intake *intake)
{
    json_decref(intake->event);
    g_string_free(intake->numbers, true);
    downloads_clear(&intake->downloads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Intake, intake_clear)

static void merge(json_t *event, const json_t *next)
{
    const char *text = json_get_text(event, "text");
    const char *more = json_get_text(next, "text");
    json_object_set_new(event, "text",
                        json_sprintf("%s%s%s", text, *text && *more ? "\n\n" : "", more));
    if (json_get_bool(next, "is_addressed"))
        json_object_set_new(event, "is_addressed", json_true());
    json_object_update_missing_new(event, json_pack("{s:[]}", "files"));
    json_array_extend(json_object_get(event, "files"), json_object_get(next, "files"));
}

static bool read_next(Intake *intake, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        intake->session->db,
        "SELECT i.number, i.event, i.tries, CASE WHEN i.album IS NOT NULL"
        "  THEN (date_part('epoch', i.created_at - in_ms(-$2::integer)) * 1000)::bigint END AS wait_ms,"
        " i.album IS NOT NULL AND NOT EXISTS (SELECT FROM inbox WHERE conversation_id = $1"
        "  AND album = i.album AND (event IS NULL OR event->>'is_addressed' = 'true')) AS is_unwanted"
        " FROM (SELECT * FROM inbox WHERE conversation_id = $1 AND event IS NOT NULL"
        "  ORDER BY number LIMIT 1) first JOIN inbox i ON i.conversation_id = $1"
        " AND i.number >= first.number AND i.event IS NOT NULL AND (i.number = first.number"
        "  OR (i.album = first.album AND i.event->>'sender_id' = first.event->>'sender_id'))"
        " ORDER BY i.number",
        DB_ARGS(intake->conversation_id, DB_INT(ALBUM_MS)), error);

    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *event = row_value(rows, row, "event");
        if (row == 0)
            intake->event = json_incref(event);
        else
            merge(intake->event, event);
        g_string_append_printf(intake->numbers, "%c%s", row == 0 ? '{' : ',',
                               row_text(rows, row, "number"));
        intake->tries = MAX(intake->tries, (int)row_int(rows, row, "tries"));
        intake->wait_ms = row_int(rows, row, "wait_ms");
        intake->is_unwanted = row_bool(rows, row, "is_unwanted");
    }
    g_string_append_c(intake->numbers, '}');
    intake->n_rows = PQntuples(rows);
    return rows != NULL;
}

static void reply_literally(const Visit *visit, const char *text)
{
    g_autoptr(GString) markdown = g_string_new(NULL);
    markdown_append_literal(markdown, text);
    visit_reply(visit, "%s", markdown->str);
}

/* The agent is told of a missing file too, or it would answer as if none had been sent. */
static bool pass_on(Visit *visit, const Downloads *downloads, GError **error)
{
    const char *text = json_get_text(visit->event, "text");
    const char *left_out =
        downloads->left_out && downloads->left_out->len > 0 ? downloads->left_out->str + 1 : NULL;
    if (left_out)
        reply_literally(visit, left_out);
    if (text_is_blank(text) && json_array_size(downloads->attachment_ids) == 0) {
        if (!left_out && json_get_bool(visit->event, "is_addressed"))
            visit_reply(visit,
                        "I can read text, images, PDFs and text files. What can I do for you?");
        return true;
    }

    g_autofree char *whole = left_out ? g_strdup_printf("%s\n\n[%s]", text, left_out) : NULL;
    const RunRequest request = {
        .text = whole ?: text,
        .attachment_ids = downloads->attachment_ids,
        .queue = QUEUE_COLLECT,
        .obeys_commands = true,
    };
    return visit_ask(visit, request, error);
}

static Visit visit_of(const Intake *intake)
{
    return (Visit){ .db = intake->session->db,
                    .bot = intake->session->bot,
                    .conversation_id = intake->conversation_id,
                    .event = intake->event };
}

/* The event is struck off in the transaction that acts on it, so no crash or second copy repeats
 * it. */
static bool act(Db *db, void *data, GError **error)
{
    const Intake *intake = data;
    g_autoptr(PGresult) struck =
        db_query(db,
                 "UPDATE inbox SET event = NULL WHERE conversation_id = $1 AND number = ANY ($2)"
                 " AND event IS NOT NULL RETURNING true",
                 DB_ARGS(intake->conversation_id, intake->numbers->str), error);
    if (struck && PQntuples(struck) != intake->n_rows)
        return fail(error, APP_ERROR_CANCELLED, "Another copy has dealt with it.");

    Visit visit = visit_of(intake);
    if (!struck || !visit_begin(&visit, error))
        return false;

    VisitHandler command = commands_find(json_get_text(intake->event, "text"));
    if (!sender_is_admitted(&visit.sender))
        commands_turn_away(&visit);
    else if (intake->failure)
        reply_literally(&visit, platform_error_text(intake->failure));
    else if (json_get_text(intake->event, "button"))
        return approvals_press(&visit, error);
    else if (command)
        return command(&visit, error);
    else if (visit.room.text[0])
        return room_visit_post(&visit, error);
    else
        return pass_on(&visit, &intake->downloads, error);
    return true;
}

static bool begin_visit(Db *db G_GNUC_UNUSED, void *visit, GError **error)
{
    return visit_begin(visit, error);
}

/* Nothing is fetched for a stranger, or for a room. */
static bool fetch_files(Intake *intake, GError **error)
{
    const json_t *files = json_object_get(intake->event, "files");
    Visit visit = visit_of(intake);
    if (json_array_size(files) == 0)
        return true;
    if (!db_transact(visit.db, begin_visit, &visit, error))
        return false;
    if (!sender_is_admitted(&visit.sender) || visit.room.text[0])
        return true;

    return db_exec(
               visit.db,
               "UPDATE inbox SET tries = tries + 1 WHERE conversation_id = $1 AND number = ANY ($2)",
               DB_ARGS(intake->conversation_id, intake->numbers->str), error) &&
           downloads_fetch(intake->session, visit.sender.user.text, files,
                           intake->tries + 1 >= MAX_TRIES, &intake->downloads, error);
}

static void learn_name(Intake *intake)
{
    const char *sender_id = json_get_text(intake->event, "sender_id");
    if (!json_has_text(intake->event, "sender_name", sender_id))
        return;
    g_autofree char *name = sender_look_up_name(intake->session, sender_id);
    if (name)
        json_object_set_new(intake->event, "sender_name", json_string(name));
}

static bool is_passing(const GError *cause)
{
    return error_is(cause, APP_ERROR_UNAVAILABLE) || error_is(cause, APP_ERROR_CANCELLED) ||
           platform_error_is(cause, PLATFORM_ERROR_RETRY);
}

static bool deal_with(Intake *intake, GError **error)
{
    g_autoptr(GError) cause = NULL;
    learn_name(intake);
    if (fetch_files(intake, &cause) && db_transact(intake->session->db, act, intake, &cause))
        return true;
    if (is_passing(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (error_is(cause, APP_ERROR_INTERNAL))
        g_warning("cannot take an event: %s", cause->message);
    intake->failure = cause;
    bool told = db_transact(intake->session->db, act, intake, error);
    intake->failure = NULL;
    return told;
}

/* No key stays, so a latecomer can tell from one that its album was wanted. */
static bool discard(const Intake *intake, GError **error)
{
    return db_exec(intake->session->db,
                   "DELETE FROM inbox WHERE conversation_id = $1 AND number = ANY ($2)",
                   DB_ARGS(intake->conversation_id, intake->numbers->str), error);
}

/* Returns whether there may be more to do now. */
static bool take_next(Session *session, const char *conversation_id, GError **error)
{
    g_auto(Intake) intake = { session, conversation_id, .numbers = g_string_new(NULL) };
    if (!read_next(&intake, error) || intake.n_rows == 0)
        return false;
    if (intake.wait_ms > 0)
        return cancel_sleep(session->stop, intake.wait_ms, error);

    log_set_request(json_get_text(intake.event, "request_id"));
    bool is_taken = intake.is_unwanted ? discard(&intake, error) : deal_with(&intake, error);
    log_set_request(NULL);
    return is_taken;
}

void intake_work(Strand *strand, void *station)
{
    g_autoptr(Db) db = db_new();
    g_autoptr(GError) error = NULL;
    Session session = station_session(station, db, strand);
    db_set_lane(db, session.bot->id.text);

    for (int i = 0; i < EVENTS_PER_TURN; i++) {
        rush_wait();
        if (!strand_look(strand) || !take_next(&session, strand->id.text, &error)) {
            if (error && !error_is(error, APP_ERROR_CANCELLED))
                g_message("connector %s will try an event again: %s", session.bot->id.text,
                          error->message);
            return;
        }
    }
    strand_come_back(strand);
}
