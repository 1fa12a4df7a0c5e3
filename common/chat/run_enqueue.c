#include "common/chat/command.h"
#include "common/chat/run_state.h"
#include "common/log.h"
#include "common/skill/use.h"
#include "common/text.h"

enum { TITLE_CHARS = 60 };

/* One call's request, and what it has learnt while holding the chat's lock. */
typedef struct {
    const RunRequest *request;
    RunTicket *ticket;
    const char *title;
    Chat chat;
    const char *mode;    /* the chat's; interned */
    const char *refusal; /* why the chat takes no new run, or NULL */
    Id midway;           /* the run that has called tools and not ended, or "" */
    Id beat;             /* the heartbeat that has not ended, or "" */
    int64_t n_open;      /* runs that have not ended */
    int64_t n_own;       /* those of them that are the sender's */
    int64_t turn;        /* of the run that takes the message; 0 until there is one */
} Admission;

static bool is_autonomous(const RunRequest *request)
{
    return request->autonomous || request->origin != ORIGIN_PERSON;
}

static const char *find_refusal(const RunRequest *request, const PGresult *chat)
{
    const char *stop = row_text(chat, 0, "stop");
    if (g_strcmp0(stop, "all") == 0)
        return "An admin has stopped all runs. Send this again once the emergency stop is lifted.";
    if (stop && is_autonomous(request))
        return "An admin has stopped autonomous runs, until the emergency stop is lifted.";
    return row_bool(chat, 0, "has_agent") ? NULL : NO_AGENT;
}

static bool read_chat(Db *db, Admission *admission, GError **error)
{
    const RunRequest *request = admission->request;
    chat_lock(db, request->chat_id);
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT c.version, c.shared, c.mode, is_vouched OR may(c, $1, 'participate') AS takes_part, open.*,"
        " (SELECT may_ask(a, c, $1) FROM agents a WHERE a.id = c.agent_id) AS has_agent,"
        " (SELECT scope FROM emergency_stop) AS stop"
        " FROM chats c, (SELECT count(*) AS n_open, count(*) FILTER (WHERE owner_id = $1) AS n_own,"
        "  max(id::text) FILTER (WHERE steps > 0) AS midway,"
        "  max(id::text) FILTER (WHERE origin = 'heartbeat') AS beat"
        "  FROM runs WHERE chat_id = $2 AND finished_at IS NULL) open,"
        " LATERAL (SELECT c.connector_id = (SELECT connector_id FROM conversations WHERE id = $3)"
        "  AS is_vouched) connector WHERE c.id = $2 AND (may(c, $1, 'view') OR is_vouched)",
        DB_ARGS(request->owner_id, request->chat_id, request->conversation_id), "chat", error);
    if (!rows)
        return false;
    if (!row_bool(rows, 0, "takes_part"))
        return fail(error, APP_ERROR_FORBIDDEN, ONLY_VIEWS);

    admission->chat = (Chat){
        .id = id_from(request->chat_id),
        .person = id_from(request->owner_id),
        .shared = row_bool(rows, 0, "shared"),
        .version = row_int(rows, 0, "version"),
    };
    admission->mode = g_intern_string(row_text(rows, 0, "mode"));
    admission->refusal = find_refusal(request, rows);
    admission->n_open = row_int(rows, 0, "n_open");
    admission->n_own = row_int(rows, 0, "n_own");
    admission->midway = id_from(row_text(rows, 0, "midway") ?: "");
    admission->beat = id_from(row_text(rows, 0, "beat") ?: "");
    admission->turn = 0;
    *admission->ticket = (RunTicket){ .chat = admission->chat.id };
    return true;
}

static bool find_duplicate(Db *db, Admission *admission, GError **error)
{
    if (!admission->request->dedupe_key)
        return true;
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT id, run_id, version FROM messages"
                 " WHERE chat_id = $1 AND owner_id = $2 AND dedupe_key = $3",
                 DB_ARGS(admission->chat.id.text, admission->chat.person.text,
                         admission->request->dedupe_key),
                 error);
    if (!rows || PQntuples(rows) == 0)
        return rows != NULL;

    RunTicket *ticket = admission->ticket;
    ticket->message = id_from(row_text(rows, 0, "id"));
    ticket->run = id_from(row_text(rows, 0, "run_id"));
    ticket->version = row_int(rows, 0, "version");
    ticket->duplicate = true;
    return true;
}

/* A run's messages stay within one message's limits, so that they can be sent again as one. */
static bool can_join(const RunRequest *request, const PGresult *last)
{
    return request->queue == QUEUE_COLLECT && !request->compacts && row_bool(last, 0, "is_open") &&
           (size_t)row_int(last, 0, "n_bytes") + strlen(request->text) <= MAX_MESSAGE_BYTES &&
           (size_t)row_int(last, 0, "n_attachments") + json_array_size(request->attachment_ids) <=
               MAX_ATTACHMENTS;
}

/* Checks that a busy chat has room, and finds the run that a collected message joins. A plain join,
 * if planned while the tables are small, would read the whole chat for each queued run. */
static bool get_in_line(Db *db, Admission *admission, GError **error)
{
    g_autoptr(PGresult) last = db_query(
        db,
        "SELECT r.id, r.turn, n_bytes, n_attachments, r.started_at IS NULL AND NOT r.compacts"
        "  AND r.origin = 'person'"
        "  AND (r.owner_id, r.autonomous, r.conversation_id) IS NOT DISTINCT FROM ($3, $4, $5)"
        "  AND sent_at > in_ms(-$2::integer) AS is_open,"
        " (SELECT count(*) FROM messages WHERE chat_id = $1 AND turn = ANY (ARRAY(SELECT turn"
        "  FROM runs WHERE chat_id = $1 AND finished_at IS NULL AND status = 'queued'))) AS n_queued"
        " FROM runs r, LATERAL (SELECT max(created_at) AS sent_at,"
        "  sum(octet_length(text) + 2) AS n_bytes,"
        "  sum((SELECT count(*) FROM message_attachments WHERE message_id = m.id)) AS n_attachments"
        "  FROM messages m WHERE chat_id = $1 AND turn = r.turn) sent"
        " WHERE r.chat_id = $1 AND r.finished_at IS NULL AND r.status = 'queued'"
        "  AND sent_at IS NOT NULL ORDER BY r.turn DESC LIMIT 1",
        DB_ARGS(admission->chat.id.text, DB_INT(COLLECT_MS), admission->chat.person.text,
                DB_BOOL(admission->request->autonomous), admission->request->conversation_id),
        error);
    if (!last || PQntuples(last) == 0)
        return last != NULL;

    if (row_int(last, 0, "n_queued") >= MAX_QUEUED_MESSAGES)
        return fail(error, APP_ERROR_TOO_MANY,
                    "A chat may have at most 1,000 queued messages. Wait for some to be answered.");
    if (can_join(admission->request, last)) {
        admission->ticket->run = id_from(row_text(last, 0, "id"));
        admission->turn = row_int(last, 0, "turn");
    }
    return true;
}

/* A parked run never stands in anyone's way, and one that is steered closes its calls. Since it
 * acts for its own person, nobody else's message may answer or steer it. */
static bool interrupt(Db *db, Admission *admission, RunState *state, GError **error)
{
    const RunRequest *request = admission->request;
    bool is_own = g_str_equal(state->chat.person.text, admission->chat.person.text);
    if (is_own && request->queue == QUEUE_STEER)
        return run_withdraw(db, state, error);
    if (!run_is(state, "waiting"))
        return true;
    if (request->compacts)
        return fail(error, APP_ERROR_CONFLICT,
                    "The agent is waiting. Answer or stop it, and then summarise.");

    /* Someone who writes from a conversation would never hear from a run that replies elsewhere. */
    bool is_in_earshot = !request->conversation_id ||
                         g_str_equal(request->conversation_id, state->conversation.text);
    bool answers = is_own && state->wants_answer && is_in_earshot;
    if (answers) {
        admission->ticket->run = state->id;
        admission->turn = state->turn;
    } else {
        admission->n_open--;
    }
    return run_hear(db, state, answers ? request->text : NULL, error);
}

/* Deals with the chat's other runs, and sets the turn if the message joins one of them. */
static bool make_way(Db *db, Admission *admission, GError **error)
{
    if (admission->midway.text[0] && admission->request->origin == ORIGIN_PERSON) {
        RunState state;
        if (!run_lock(db, NULL, admission->midway.text, &state, error) ||
            !interrupt(db, admission, &state, error))
            return false;
        admission->chat.version = state.chat.version;
    }
    if (admission->request->queue != QUEUE_STEER)
        return admission->turn > 0 || get_in_line(db, admission, error);

    run_cancel_own(db, &admission->chat, admission->n_own);
    admission->n_open -= admission->n_own;
    if (admission->n_open > 0)
        run_advance(db, &admission->chat);
    return true;
}

static bool is_standalone(const RunRequest *request)
{
    return request->standalone || request->origin == ORIGIN_HEARTBEAT ||
           request->origin == ORIGIN_CHECK;
}

/* With a job, the run is running from the start, and its first draft is named by its turn. */
static void insert_run(Db *db, const Admission *admission, bool is_due, const Job *job)
{
    const RunRequest *request = admission->request;
    const char *due_ms = is_due ? PICKUP_MS : NULL;
    db_defer(
        db,
        "INSERT INTO runs AS r (id, chat_id, owner_id, turn, version, max_output_tokens, deadline, compacts,"
        " autonomous, conversation_id, connector_id, reply_to, origin, origin_id, depth, standalone,"
        " identity_id, mission_id, status, lease, draft, in_history, started_at)"
        " VALUES ($1, $2, $3, $4, $4, nullif($5::integer, 0), in_ms($6), $7, $8, $9,"
        " (SELECT connector_id FROM conversations WHERE id = $9), $10, $11, $12, $13, $14, $15, $16,"
        " $17, $18, $19, $20, CASE WHEN $18::uuid IS NOT NULL THEN now() END)" RETURNING_RUN,
        DB_ARGS(admission->ticket->run.text, admission->chat.id.text, admission->chat.person.text,
                DB_INT(admission->turn), DB_INT(request->max_output_tokens),
                job ? DB_INT(settings.lease_ms) : due_ms, DB_BOOL(request->compacts),
                DB_BOOL(is_autonomous(request)), request->conversation_id, request->reply_to,
                run_origin_names[request->origin], request->origin_id, DB_INT(request->depth),
                DB_BOOL(is_standalone(request)), request->identity_id, request->mission_id,
                job ? "running" : "queued", job ? job->lease.text : NULL,
                DB_INT(admission->ticket->draft),
                DB_BOOL(job && run_enters_history(request->origin, request->compacts))),
        run_announce);
}

static void hand_over(Db *db, const Admission *admission, Job *job)
{
    const RunRequest *request = admission->request;
    const RunState state = {
        .chat = admission->chat,
        .turn = admission->turn,
        .draft = admission->ticket->draft,
        .max_output_tokens = request->max_output_tokens,
        .compacts = request->compacts,
        .origin = request->origin,
        .standalone = is_standalone(request),
        .conversation = id_from(request->conversation_id ?: ""),
    };
    run_hand_over(db, &state, job);
}

/* If the run is due and this copy has room, it takes the run at once, which spares it a
 * transaction and a trip through Redis. */
static void add_run(Db *db, Admission *admission, bool is_due)
{
    RunTicket *ticket = admission->ticket;
    ticket->run = id_new();
    admission->turn = ++admission->chat.version;
    Job *job = is_due ? queue_reserve(&run_queue, &ticket->run, &admission->chat.person) : NULL;
    /* The version that its message is about to take: nobody is sent a draft before its version. */
    ticket->draft = job ? admission->turn + 1 : 0;
    insert_run(db, admission, is_due, job);
    if (job)
        hand_over(db, admission, job);
}

/* Names the chat after the message: its text or, failing that, its first attachment. */
static char *make_title(Db *db, const RunRequest *request, GError **error)
{
    if (!text_is_blank(request->text))
        return text_summary(request->text, TITLE_CHARS);

    json_auto_t *attachment =
        attachment_get(db, request->owner_id,
                       json_string_value(json_array_get(request->attachment_ids, 0)), error);
    return attachment ? text_summary(json_get_text(attachment, "name"), TITLE_CHARS) : NULL;
}

static void add_message(Db *db, Admission *admission, const json_t *skill)
{
    const RunRequest *request = admission->request;
    RunTicket *ticket = admission->ticket;
    Chat *chat = &admission->chat;

    const NewMessage message = {
        .run_id = ticket->run.text,
        .turn = admission->turn,
        .role = "user",
        .text = request->text,
        .attachment_ids = request->attachment_ids,
        .dedupe_key = request->dedupe_key,
        .mode = admission->mode,
        .skill = skill,
        .origin = request->origin == ORIGIN_PERSON ? NULL : run_origin_names[request->origin],
    };
    ticket->message = message_add(db, chat, &message);
    ticket->version = chat->version;

    /* A beat may turn out to be quiet, so it neither names the chat nor moves it up the list. */
    chat->spoken_in = request->origin != ORIGIN_HEARTBEAT;
    chat->title = chat->spoken_in ? admission->title : NULL;
}

/* A command and its answer are a run that has ended as it begins, and that the model never sees. */
static bool obey(Db *db, Admission *admission, CommandHandler command, const char *rest,
                 GError **error)
{
    const RunRequest *request = admission->request;
    if (json_array_size(request->attachment_ids) > 0)
        return fail(
            error, APP_ERROR_INVALID,
            "The agent would not see a file that comes with a command. Send the file first.");

    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(PGresult) sender = db_query_one(db, "SELECT role FROM users WHERE id = $1",
                                              DB_ARGS(request->owner_id), "person", error);
    if (sender && g_str_equal(row_text(sender, 0, "role"), "guest"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "That command needs a Covey account. Send /link to link yours.");
    if (!sender || !command(db, request, rest, answer, error))
        return false;

    RunState state;
    add_run(db, admission, false);
    add_message(db, admission, NULL);
    chat_save(db, &admission->chat);
    if (!run_lock(db, NULL, admission->ticket->run.text, &state, error))
        return false;
    run_answer(db, &state, answer->str);
    return true;
}

/* A heartbeat never keeps a person waiting. */
static bool abort_beat(Db *db, Admission *admission, GError **error)
{
    if (!admission->beat.text[0] || is_autonomous(admission->request))
        return true;
    return run_cancel(db, NULL, admission->beat.text, error) && read_chat(db, admission, error);
}

/* Only a person's own words call a skill: never a webhook's, which come from outside. */
static bool find_skill(Db *db, const RunRequest *request, json_t **skill, GError **error)
{
    bool is_own =
        !request->compacts && (!is_autonomous(request) || request->origin == ORIGIN_SCHEDULE);
    return !is_own ||
           skill_invoke(db, request->owner_id, request->chat_id, request->text, skill, error);
}

static bool admit(Db *db, void *data, GError **error)
{
    Admission *admission = data;
    if (!read_chat(db, admission, error) || !find_duplicate(db, admission, error))
        return false;
    if (admission->ticket->duplicate)
        return true;
    if (admission->refusal)
        return fail(error, APP_ERROR_CONFLICT, "%s", admission->refusal);

    g_autofree char *rest = NULL;
    CommandHandler command =
        admission->request->obeys_commands ? command_find(admission->request->text, &rest) : NULL;
    if (command)
        return obey(db, admission, command, rest, error);

    json_auto_t *skill = NULL;
    if (!find_skill(db, admission->request, &skill, error) || !abort_beat(db, admission, error) ||
        (admission->n_open > 0 && !make_way(db, admission, error)))
        return false;
    if (admission->turn == 0)
        add_run(db, admission, admission->n_open == 0);
    else
        log_event(G_LOG_LEVEL_INFO, "a message joins the run",
                  json_pack("{s:s}", "run_id", admission->ticket->run.text));
    add_message(db, admission, skill);
    chat_save(db, &admission->chat);
    return true;
}

bool run_enqueue(Db *db, const RunRequest *request, RunTicket *ticket, GError **error)
{
    if (text_is_blank(request->text) && json_array_size(request->attachment_ids) == 0)
        return fail(error, APP_ERROR_INVALID, "A message needs text or an attachment.");
    if (!message_check_size(request->text, error))
        return false;

    g_autofree char *title = make_title(db, request, error);
    Admission admission = { .request = request, .ticket = ticket, .title = title };
    return title && db_transact(db, admit, &admission, error);
}
