/* chats.c - Operations on whole chats. */
#include "common/api/page.h"
#include "common/sharing.h"
#include "services/chat/chats/records.h"
#include "services/chat/operations.h"

/* In these pieces `c` is a chat. */

/* Each with how much its first model can read. Most chats share an agent, so each is looked up
 * once. */
#define THEIR_AGENTS                                                                               \
    "SELECT id, name, (SELECT p.context_tokens FROM agent_models m"                                \
    "  JOIN provider_models p ON (p.provider_id, p.id) = (m.provider_id, m.model)"                 \
    "  WHERE m.agent_id = agents.id AND m.position = 0)"                                           \
    " FROM agents WHERE id = ANY (ARRAY(SELECT agent_id FROM c))"

/* The column `shared` stays set once others have written, though they may no longer see it. */
#define IS_SEEN_BY_OTHERS                                                                          \
    "c.shared AND (c.team_access <> 'none' OR EXISTS (SELECT FROM shares WHERE chat_id = c.id))"

/* The CASE spares most chats the look-up. */
#define CONNECTOR_NAME                                                                             \
    "CASE WHEN c.connector_id IS NOT NULL"                                                         \
    " THEN (SELECT name FROM connectors WHERE id = c.connector_id) END"

/* EXISTS could be planned as a hash of every open run. */
#define IS_BUSY                                                                                    \
    "(SELECT true FROM runs WHERE chat_id = c.id AND finished_at IS NULL LIMIT 1) IS NOT NULL"

#define CHAT_RECORD(me)                                                                            \
    "c.id, c.owner_id, c.agent_id, c.project_id, c.title, c.mode, c.one_off, c.parent_id,"         \
    " c.shared AS isolated, " IS_SEEN_BY_OTHERS " AS shared,"                                      \
    " c.connector_id, c.has_mission, c.face, c.graph_id,"                                          \
    " access_of(c.id, c.owner_id, c.team_access, " me ") AS access, a.name AS agent_name,"         \
    " " CONNECTOR_NAME " AS connector_name, " IS_BUSY " AS busy,"                                  \
    " c.nano_usd::float8 / 1e9 AS usd, c.unpriced, c.context_used, a.context_tokens,"              \
    " c.folder_id, c.tree_id, c.created_at, c.updated_at"

/* The records of the chats that `found` selects, as the person `me` sees them. */
#define SELECT_CHATS(found, me, more_columns)                                                      \
    "WITH c AS MATERIALIZED (SELECT c.*, folder_of(c) AS folder_id FROM chats c WHERE " found ")," \
    " a AS MATERIALIZED (" THEIR_AGENTS ") SELECT " CHAT_RECORD(me) more_columns                   \
        " FROM c LEFT JOIN a ON a.id = c.agent_id ORDER BY c.updated_at DESC, c.id DESC"

#define PROJECT_FIELD                                                                              \
    "project_id", FIELD_ID, .about = "The folder that its tools work in; by default, your own."
#define MODE_FIELD                                                                                 \
    "mode", FIELD_TEXT, .choices = CHAT_MODES,                                                     \
                        .about = "What its agent may do. In plan it writes only under plans/."
#define CHANGEABLE_FIELDS                                                                          \
    { "agent_id", FIELD_ID, .about = "The agent that answers." },                                  \
        { MODE_FIELD, .fallback = "\"general\"" },                                                 \
    {                                                                                              \
        "title", FIELD_LINE, .optional = true, .max = 200,                                         \
                             .about = "By default, the start of the first message."                \
    }

static const Shape chat_shape = {
    .name = "Chat",
    .columns = "id title busy usd updated_at",
    .fields = FIELDS(
        ID_FIELD, OWNER_FIELD, { ACCESS_FIELD },
        { "shared", FIELD_BOOLEAN, .about = "True if others can see it." },
        { "isolated", FIELD_BOOLEAN,
          .about =
              "True if it is shared or holds other people's words, and so is kept from its owner's folder and secrets." },
        { "agent_id", FIELD_ID, .nullable = true, .about = "Null if it was deleted." },
        { "agent_name", FIELD_TEXT, .nullable = true, .about = "That agent's name." },
        { "connector_id", FIELD_ID, .nullable = true, .about = "The connector that made it." },
        { "connector_name", FIELD_TEXT, .nullable = true, .about = "Null if that was deleted." },
        { "face", FIELD_TEXT, .nullable = true, .choices = RUN_FACES,
          .about = "The kind of work that it was made for." },
        { "graph_id", FIELD_ID, .nullable = true,
          .about = "That board, swarm, room or workflow run, or the chat that sent the worker." },
        { "one_off", FIELD_BOOLEAN, .about = "True if it is kept out of your list of chats." },
        { "has_mission", FIELD_BOOLEAN, .about = "True if it is, or was, a mission's root chat." },
        { PROJECT_FIELD, .nullable = true }, { MODE_FIELD },
        { "folder_id", FIELD_ID, .about = "Where its files are: its project, if it has one." },
        { "tree_id", FIELD_ID, .nullable = true,
          .about = "Its task's worktree, which its tools work in. It can be read as a folder." },
        { "title", FIELD_TEXT, .about = "Taken from the first message, unless one was given." },
        { "parent_id", FIELD_ID, .nullable = true, .about = "The chat that it branched from." },
        { "busy", FIELD_BOOLEAN, .about = "True while a run is queued or running." }, USD_FIELDS,
        { "context_used", FIELD_INTEGER, .about = "The tokens that its last model call held." },
        { "context_tokens", FIELD_INTEGER, .nullable = true, .about = "The most that fit." },
        CREATED_FIELD, { "updated_at", FIELD_TIME, .about = "When a message was last sent." }),
};

static const Shape chat_input = {
    .fields = FIELDS(CHANGEABLE_FIELDS, { PROJECT_FIELD, .optional = true }),
};

static const Shape list_query = {
    .fields =
        FIELDS(PAGE_FIELDS,
               { "one_off", FIELD_BOOLEAN, .fallback = "false",
                 .about = "List the chats of groups, webhooks and /v1 without `user` instead." },
               { "connector_id", FIELD_ID, .optional = true, .about = "Only those that it made." },
               { "shared", FIELD_BOOLEAN, .fallback = "false",
                 .about = "List the chats that others have shared with you instead." }),
};

static const Shape guest_shape = {
    .name = "Guest",
    .fields = FIELDS(ID_FIELD, { "name", FIELD_TEXT, .about = "What they are called." }),
};

static const Shape branch_input = {
    .fields = FIELDS({ "message_id", FIELD_ID, .about = "One of your messages in this chat." },
                     { "text", FIELD_TEXT, .optional = true,
                       .about = "What to send in its place; by default, the same again." }),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_CHATS("c.id = $2 AND may(c, $1, 'view')", "$1", ""),
                           DB_ARGS(request->user.text, id), "chat", error);
}

static json_t *create_chat(Request *request, GError **error)
{
    const NewChat new_chat = {
        .owner_id = request->user.text,
        .agent_id = request_text(request, "agent_id"),
        .project_id = request_text(request, "project_id"),
        .title = request_text(request, "title"),
        .mode = request_text(request, "mode"),
    };
    Chat chat;
    return chat_create(request->db, &new_chat, &chat, error) ? fetch(request, chat.id.text, error)
                                                             : NULL;
}

#define SELECT_PAGE(whose)                                                                         \
    SELECT_CHATS(whose " AND c.one_off = $4 AND (c.updated_at, c.id) <"                            \
                       " (coalesce(split_part($1, '_', 1)::timestamptz, 'infinity'),"              \
                       "  coalesce(split_part($1, '_', 2)::uuid, $3))"                             \
                       " AND ($5::uuid IS NULL OR c.connector_id = $5)"                            \
                       " ORDER BY c.updated_at DESC, c.id DESC LIMIT $2",                          \
                 "$3", ", to_char(c.updated_at, 'YYYYMMDD\"T\"HH24MISS.US_') || c.id AS _cursor")

static json_t *list_chats(Request *request, GError **error)
{
    static const char own_sql[] = SELECT_PAGE("c.owner_id = $3");
    static const char shared_sql[] =
        SELECT_PAGE("c.shared AND c.owner_id <> $3 AND may(c, $3, 'view')");
    return page_fetch(request, json_get_bool(request->input, "shared") ? shared_sql : own_sql,
                      DB_ARGS(PAGE_VALUES(request), request->user.text,
                              DB_BOOL(json_get_bool(request->input, "one_off")),
                              request_text(request, "connector_id")),
                      error);
}

static json_t *get_chat(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *list_guests(Request *request, GError **error)
{
    json_auto_t *chat = db_query_record(
        request->db,
        "SELECT (SELECT coalesce(json_agg(guest), '[]') FROM (SELECT id, name FROM users"
        "  WHERE role = 'guest' AND id IN (SELECT owner_id FROM messages WHERE chat_id = $2)"
        "  ORDER BY id) guest) AS guests FROM chats c WHERE id = $2 AND may(c, $1, 'view')",
        DB_ARGS(request->user.text, request->id.text), "chat", error);
    return chat ? page_whole(json_incref(json_object_get(chat, "guests"))) : NULL;
}

static json_t *update_chat(Request *request, GError **error)
{
    const ChatEdit edit = {
        .title = request_text(request, "title"),
        .agent_id = request_text(request, "agent_id"),
        .mode = request_text(request, "mode"),
    };
    if (edit.mode && request->by_agent)
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only a person may change a chat's mode.");
    if (!chat_edit(request->db, request->user.text, request->id.text, &edit, error))
        return NULL;
    return get_chat(request, error);
}

static json_t *delete_chat(Request *request, GError **error)
{
    return chat_delete(request->db, request->user.text, request->id.text, error) ? json_null()
                                                                                 : NULL;
}

/* The message that a branch replaces, with what the branch inherits from its chat. */
static json_t *fetch_fork(Request *request, GError **error)
{
    json_auto_t *fork = db_query_record(
        request->db,
        "SELECT c.agent_id, c.project_id, c.mode, c.instructions, m.turn, m.version, m.text,"
        " m.role = 'user' AND m.owner_id = $1 AS is_own,"
        " CASE WHEN EXISTS (SELECT FROM messages WHERE chat_id = c.id AND version < m.version)"
        "  THEN c.title END AS title," /* a new first message gives a new one */
        " (SELECT json_agg(attachment_id ORDER BY position) FROM message_attachments"
        "  WHERE message_id = m.id) AS attachment_ids"
        " FROM chats c JOIN messages m ON m.chat_id = c.id"
        " WHERE c.id = $2 AND m.id = $3 AND may(c, $1, 'view')",
        DB_ARGS(request->user.text, request->id.text, request_text(request, "message_id")),
        "message", error);
    if (fork && !json_get_bool(fork, "is_own"))
        return fail_null(error, APP_ERROR_INVALID, "message_id must be a message that you sent.");
    if (fork && !json_get_text(fork, "agent_id"))
        return fail_null(error, APP_ERROR_CONFLICT, NO_AGENT);
    return g_steal_pointer(&fork);
}

static json_t *branch_chat(Request *request, GError **error)
{
    json_auto_t *fork = fetch_fork(request, error);
    if (!fork)
        return NULL;

    const NewChat new_chat = {
        .owner_id = request->user.text,
        .agent_id = json_get_text(fork, "agent_id"),
        .parent_id = request->id.text,
        .project_id = json_get_text(fork, "project_id"),
        .title = json_get_text(fork, "title"),
        .mode = json_get_text(fork, "mode"),
        .instructions = json_get_text(fork, "instructions"),
    };
    Chat chat;
    if (!chat_create(request->db, &new_chat, &chat, error) ||
        !message_copy_history(request->db, &chat, request->id.text, json_get_int(fork, "turn"),
                              json_get_int(fork, "version"), error))
        return NULL;
    chat_save(request->db, &chat);
    chat_set_sharing(request->db, chat.id.text, NULL); /* it may have copied other people's words */

    const char *text = request_text(request, "text");
    const RunRequest run = {
        .owner_id = request->user.text,
        .chat_id = chat.id.text,
        .text = text ? text : json_get_text(fork, "text"),
        .attachment_ids = json_object_get(fork, "attachment_ids"),
    };
    RunTicket ticket;
    return run_enqueue(request->db, &run, &ticket, error) ? ticket_record(&ticket) : NULL;
}

const Operation chat_operations[] = {
    { "POST", "/api/chats", "chats create", ACCESS_MEMBER, create_chat,
      "Start a chat with an agent", .body = &chat_input, .output = &chat_shape, .status = 201,
      .transaction = true },
    { "GET", "/api/chats", "chats list", ACCESS_VIEWER, list_chats,
      "List your chats, the most recent first", .query = &list_query, .output = &chat_shape,
      .list = true, .tool = true, .guarded = true },
    { "GET", "/api/chats/{id}", "chats get", ACCESS_VIEWER, get_chat, "Show a chat",
      .output = &chat_shape, .tool = true, .guarded = true },
    { "GET", "/api/chats/{id}/guests", "chats guests", ACCESS_VIEWER, list_guests,
      "List who has written in a chat without an account", .output = &guest_shape, .list = true },
    { "PATCH", "/api/chats/{id}", "chats update", ACCESS_MEMBER, update_chat,
      "Rename a chat, or give it another agent or mode", .body = SHAPE(CHANGEABLE_FIELDS),
      .output = &chat_shape, .transaction = true, .tool = true },
    { "DELETE", "/api/chats/{id}", "chats delete", ACCESS_MEMBER, delete_chat,
      "Delete a chat and all that is in it", .transaction = true },
    { "POST", "/api/chats/{id}/branches", "chats branch", ACCESS_MEMBER, branch_chat,
      "Send a message differently, in a new chat with the history before it", .body = &branch_input,
      .output = &ticket_shape, .status = 201, .transaction = true },
    { 0 },
};
