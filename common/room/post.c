#include "common/room/post.h"

#include "common/notification.h"
#include "common/outbox.h"
#include "common/room/mentions.h"
#include "common/room/seat.h"
#include "common/text.h"

/* A message that has been stored, while it is passed on. */
typedef struct {
    const Graph *room;
    const RoomMessage *message;
    int64_t number;
    int64_t cause;
    int64_t hop; /* of the answers to it */
    const PGresult *state;
    const PGresult *members;
    int64_t n_answers; /* that its cause has had */
} Call;

bool room_notify(const Graph *room, const Origin *origin, const char *text, const char *detail,
                 GError **error)
{
    g_autofree char *whole = g_strjoin(" ", text, detail, NULL);
    if (origin->conversation.text[0]) {
        g_autoptr(GString) markdown = g_string_new(NULL);
        markdown_append_literal(markdown, text);
        outbox_add(room->db,
                   &(NewDelivery){ origin->conversation.text, "notice", .text = markdown->str });
    }
    return transcript_add(room, &(RoomMessage){ "notice", origin, .text = whole }, error) > 0;
}

/* For one of the room's people. */
static bool tell(const Call *call, const char *person_id, const char *text, GError **error)
{
    g_autofree char *path = g_strconcat("/rooms/", call->room->id.text, NULL);
    return notification_remind(call->room->db, person_id, text, path, error);
}

static bool tell_of_mention(const Call *call, const char *person_id, GError **error)
{
    g_autofree char *text =
        g_strdup_printf("%s mentioned you in “%s”.", row_text(call->state, 0, "speaker"),
                        row_text(call->state, 0, "name"));
    return tell(call, person_id, text, error);
}

/* Says so once for each person's message. The owner hears of it if that person is no member. */
static bool cut_chain(const Call *call, bool is_too_long, GError **error)
{
    const Graph *room = call->room;
    const Origin *origin = call->message->origin;
    g_autoptr(PGresult) first =
        db_query(room->db,
                 "UPDATE room_messages SET was_cut = true WHERE room_id = $1 AND number = $2"
                 " AND NOT was_cut RETURNING is_in_room($1, owner_id) AS is_member",
                 DB_ARGS(room->id.text, DB_INT(call->cause)), error);
    if (PQntuples(first) == 0)
        return first != NULL;

    g_autofree char *why =
        is_too_long
            ? g_strdup_printf("the chain limit is %s answers in a row",
                              row_text(call->state, 0, "chain_limit"))
            : g_strdup_printf("one message may lead to at most %d answers", MAX_ANSWERS_A_MESSAGE);
    g_autofree char *notice = g_strdup_printf(
        "Agents kept calling on one another, so Covey stopped them: %s. Write again to go on.",
        why);
    g_autofree char *news =
        g_strdup_printf("Agents in “%s” kept calling on one another, so Covey stopped them: %s.",
                        row_text(call->state, 0, "name"), why);
    const Id *person = row_bool(first, 0, "is_member") ? &origin->person : &room->owner;
    return room_notify(room, origin, notice, NULL, error) && tell(call, person->text, news, error);
}

static bool add_answer(const Call *call, int member, const json_t *data, GError **error)
{
    const Origin *origin = call->message->origin;
    const char *conversation_id = id_or_null(&origin->conversation);
    const char *agent_id = row_text(call->members, member, "id");
    Id chat = id_from(row_text(call->members, member, "chat_id") ?: "");
    if (!chat.text[0] && !seat_add(call->room, agent_id, conversation_id, &chat, error))
        return false;

    const NewNode node = {
        .origin = origin,
        .title = row_text(call->members, member, "name"),
        .agent_id = agent_id,
        .chat_id = chat.text,
        .lane = row_bool(call->state, 0, "is_parallel") ? chat.text : conversation_id ?: "room",
        .data = data,
    };
    Id id;
    return node_add(call->room, &node, &id, error);
}

static bool ask(Call *call, int member, GError **error)
{
    const Graph *room = call->room;
    json_auto_t *data = json_pack("{s:I, s:I, s:I}", "asked", (json_int_t)call->number, "cause",
                                  (json_int_t)call->cause, "hop", (json_int_t)call->hop);
    if (row_bool(call->members, member, "is_in_line"))
        return true;
    bool is_too_long = call->hop > row_int(call->state, 0, "chain_limit");
    if (is_too_long || call->n_answers >= MAX_ANSWERS_A_MESSAGE)
        return cut_chain(call, is_too_long, error);
    if (!row_bool(call->members, member, "is_usable")) {
        g_autofree char *text =
            g_strconcat(row_text(call->members, member, "name"), " could not answer.", NULL);
        return room_notify(room, call->message->origin, text,
                           "It is no longer shared with the room's owner.", error);
    }
    db_defer(room->db, "UPDATE room_messages SET n_answers = $3 WHERE room_id = $1 AND number = $2",
             DB_ARGS(room->id.text, DB_INT(call->cause), DB_INT(++call->n_answers)), NULL);
    return add_answer(call, member, data, error);
}

/* Agents in their order, then people, then "all". An agent that is already in line for the same
 * person will see this message too, and needs no second turn, unless a /stop is about to end the
 * first. */
static PGresult *read_members(const Call *call, GError **error)
{
    const Origin *origin = call->message->origin;
    return db_query(
        call->room->db,
        "SELECT position, 'agent' AS kind, a.id, a.name, chat_id, may(a, $4, 'participate') AS is_usable,"
        " EXISTS (SELECT FROM nodes WHERE graph_id = $1 AND finished_at IS NULL AND lane IS NOT NULL"
        "  AND chat_id = seat.chat_id AND owner_id = $2 AND status IN ('blocked', 'ready')"
        "  AND (data->'hop')::integer <= $5) AND NOT EXISTS (SELECT FROM nodes WHERE graph_id = $1"
        "  AND status = 'ready' AND agent_id IS NULL AND owner_id = $2) AS is_in_line"
        " FROM room_agents JOIN agents a ON a.id = agent_id LEFT JOIN LATERAL (SELECT chat_id"
        "  FROM room_seats JOIN chats c ON c.id = chat_id WHERE room_id = $1 AND c.agent_id = a.id"
        "  AND (conversation_id = $3 OR conversation_id IS NULL AND $3 IS NULL) LIMIT 1) seat ON true"
        " WHERE room_id = $1 UNION ALL SELECT NULL, 'person', id, name, NULL, NULL, NULL"
        " FROM room_people JOIN users ON id = user_id WHERE room_id = $1"
        " UNION ALL SELECT NULL, 'word', NULL, 'all', NULL, NULL, NULL ORDER BY kind, position",
        DB_ARGS(call->room->id.text, origin->person.text, id_or_null(&origin->conversation),
                call->room->owner.text, DB_INT(call->hop)),
        error);
}

static bool is_kind(const Call *call, int member, const char *kind)
{
    return g_str_equal(row_text(call->members, member, "kind"), kind);
}

/* Returns a flag for each of the members. Caller frees. */
static bool *find_called(const Call *call)
{
    int n_members = PQntuples(call->members);
    g_autofree const char **names = g_new(const char *, n_members);
    for (int i = 0; i < n_members; i++)
        names[i] = row_text(call->members, i, "name");
    bool *is_called = g_new(bool, n_members);
    mentions_find(call->message->text, names, (size_t)n_members, is_called);

    bool is_for_all = is_called[n_members - 1];
    bool is_addressed = memchr(is_called, true, (size_t)n_members) || call->message->agent_id;
    const char *replied_to = row_text(call->state, 0, "replied_to");
    const char *rule = is_addressed || replied_to ? "" : row_text(call->state, 0, "unaddressed");
    for (int i = 0; is_kind(call, i, "agent"); i++)
        is_called[i] |=
            is_for_all || g_str_equal(rule, "everyone") || (i == 0 && g_str_equal(rule, "first")) ||
            (!is_addressed && g_strcmp0(replied_to, row_text(call->members, i, "id")) == 0);
    return is_called;
}

static bool pass_on(Call call, GError **error)
{
    const RoomMessage *message = call.message;
    g_autoptr(PGresult) state = db_query_one(
        call.room->db,
        "SELECT r.name, mode = 'parallel' AS is_parallel, unaddressed, chain_limit, m.name AS speaker,"
        " (SELECT n_answers FROM room_messages WHERE room_id = $1 AND number = $3),"
        " (SELECT agent_id FROM room_messages JOIN room_agents USING (room_id, agent_id)"
        "  WHERE room_id = $1 AND number = m.reply_to) AS replied_to"
        " FROM rooms r JOIN room_messages m ON room_id = r.id WHERE r.id = $1 AND number = $2",
        DB_ARGS(call.room->id.text, DB_INT(call.number), DB_INT(call.cause)), "room", error);
    g_autoptr(PGresult) members = state ? read_members(&call, error) : NULL;
    if (!members)
        return false;
    call.state = state;
    call.members = members;
    call.n_answers = row_int(state, 0, "n_answers");

    g_autofree bool *is_called = find_called(&call);
    for (int i = 0; !is_kind(&call, i, "word"); i++) {
        const char *id = row_text(members, i, "id");
        if (!is_called[i] || g_str_equal(id, message->agent_id ?: message->origin->person.text))
            continue;
        if (!(is_kind(&call, i, "agent") ? ask(&call, i, error)
                                         : tell_of_mention(&call, id, error)))
            return false;
    }
    return true;
}

bool room_post_answer(const Graph *room, const RoomMessage *message, const json_t *data,
                      GError **error)
{
    const Call call = { room, message, transcript_add(room, message, error),
                        json_get_int(data, "cause"), .hop = json_get_int(data, "hop") + 1 };
    return call.number > 0 && (!strchr(message->text, '@') || pass_on(call, error));
}

static bool check_post(const RoomMessage *message, const PGresult *room, GError **error)
{
    if (text_is_blank(message->text))
        return fail(error, APP_ERROR_INVALID, "A message needs text.");
    if (message->reply_to > row_int(room, 0, "last_number"))
        return fail(error, APP_ERROR_INVALID, "reply_to must be the number of a message here.");
    if (row_int(room, 0, "n_open") >= MAX_QUEUED_MESSAGES)
        return fail(error, APP_ERROR_TOO_MANY,
                    "A room may have at most 1,000 answers to come. Wait for some of them.");
    return message_check_size(message->text, error);
}

int64_t room_post(const Graph *room, const RoomMessage *message, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        room->db,
        "SELECT last_number, (SELECT number FROM room_messages"
        "  WHERE room_id = $1 AND owner_id = $2 AND dedupe_key = $3) AS original,"
        " (SELECT count(*) FROM nodes WHERE graph_id = $1 AND finished_at IS NULL"
        "  AND lane IS NOT NULL) AS n_open FROM rooms WHERE id = $1",
        DB_ARGS(room->id.text, message->origin->person.text, message->dedupe_key), "room", error);
    if (rows && row_text(rows, 0, "original"))
        return row_int(rows, 0, "original");
    if (!rows || !check_post(message, rows, error))
        return 0;

    int64_t number = transcript_add(room, message, error);
    bool is_posted =
        number > 0 && pass_on((Call){ room, message, number, number, .hop = 1 }, error);
    return is_posted ? number : 0;
}
