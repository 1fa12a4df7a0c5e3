#include "services/chat/endpoint/ask.h"

#include "common/audit.h"
#include "common/chat/run.h"
#include "services/chat/chats/agent_name.h"
#include "services/chat/endpoint/waiter.h"

/* The default is short of the minute after which the official clients give up. */
#define WAIT_FIELD                                                                                 \
    {                                                                                              \
        "wait_seconds", FIELD_INTEGER, .fallback = "50", .max = 3600,                              \
                                       .about = "How long to wait. The run goes on afterwards."    \
    }

static const Shape ask_input = {
    .fields = FIELDS(
        { "message", FIELD_TEXT, .min = 1, .about = "What to say, or the answer to its question." },
        { "agent", FIELD_LINE, .optional = true, .max = 300,
          .about = "The name or id of the agent with which to start a chat; see agents_list." },
        { "project_id", FIELD_ID, .optional = true, .about = "Where a new chat works." },
        { "chat_id", FIELD_ID, .optional = true, .about = "The chat to continue, instead." },
        WAIT_FIELD),
};

static const Shape reply_input = {
    .fields = FIELDS({ "run_id", FIELD_ID, .about = "From ask_agent." }, WAIT_FIELD),
};

typedef struct {
    const Request *request;
    const json_t *arguments;
    RunTicket ticket;
    Watch *watch;
} Question;

static bool start_chat(const Question *question, Id *id, GError **error)
{
    static const Operation creation = { "POST", .name = "chats create", .access = ACCESS_MEMBER };
    const Request *request = question->request;
    if (!caller_may(request, &creation, error))
        return false;

    const char *agent = json_get_text(question->arguments, "agent");
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT a.id FROM agents a WHERE (lower(a.name) = lower($2) OR a.id = $3)"
        " AND" USABLE_BY_CLAIM_TO_NAME " LIMIT 1",
        DB_ARGS(request->user.text, agent, g_uuid_string_is_valid(agent) ? agent : NULL),
        "agent. agents_list shows them", error);
    if (!rows)
        return false;

    const NewChat new_chat = {
        .owner_id = request->user.text,
        .agent_id = row_text(rows, 0, "id"),
        .project_id = json_get_text(question->arguments, "project_id"),
    };
    Chat chat;
    if (!chat_create(request->db, &new_chat, &chat, error))
        return false;
    *id = chat.id;

    json_auto_t *details =
        json_pack("{s:s, s:s*}", "agent_id", new_chat.agent_id, "project_id", new_chat.project_id);
    const AuditEntry entry = {
        .action = creation.name,
        .user_id = request->user.text,
        .subject_id = id->text,
        .details = details,
        .address = request_param(request, "REMOTE_ADDR"),
    };
    return audit_add(request->db, &entry, error);
}

static bool submit(Db *db, void *data, GError **error)
{
    Question *question = data;
    Id chat = id_from(json_get_text(question->arguments, "chat_id") ?: "");
    if (!chat.text[0] && !start_chat(question, &chat, error))
        return false;

    g_clear_pointer(&question->watch, watch_abandon); /* of a try that deadlocked */
    question->watch = watch_open(question->request, chat.text);
    const RunRequest run = {
        .owner_id = question->request->user.text,
        .chat_id = chat.text,
        .text = json_get_text(question->arguments, "message"),
    };
    return run_enqueue(db, &run, &question->ticket, error);
}

static bool check_destination(const json_t *arguments, GError **error)
{
    bool continues = json_get_text(arguments, "chat_id") != NULL;
    if (continues == (json_get_text(arguments, "agent") != NULL))
        return fail(error, APP_ERROR_INVALID,
                    "Give either agent, to start a chat, or chat_id, to continue one.");
    if (continues && json_get_text(arguments, "project_id"))
        return fail(error, APP_ERROR_INVALID, "project_id is for a new chat, not with chat_id.");
    return true;
}

static json_t *ask_agent(Request *request, const Caller *caller, const json_t *arguments,
                         GError **error)
{
    Question question = { .request = request, .arguments = arguments };
    bool sent =
        check_destination(arguments, error) && db_transact(request->db, submit, &question, error);
    g_autoptr(Watch) watch = question.watch;
    if (!sent)
        return NULL;

    const RunTicket *ticket = &question.ticket;
    json_auto_t *run = json_pack("{s:s, s:s, s:s}", "id", ticket->run.text, "chat_id",
                                 ticket->chat.text, "status", ticket->draft ? "running" : "queued");
    const Wait wait = { run, NULL, ticket->version, json_get_int(arguments, "wait_seconds") };
    waiter_start(request, caller, g_steal_pointer(&watch), &wait);
    return json_null();
}

static json_t *read_run(const Request *request, const char *id, GError **error)
{
    return db_query_record(
        request->db,
        "SELECT " RUN_COLUMNS ", c.version AS chat_version, (SELECT text FROM messages"
        "  WHERE chat_id = c.id AND turn = r.turn AND role = 'assistant' AND text <> ''"
        "  ORDER BY version DESC LIMIT 1) AS reply"
        " FROM runs r JOIN chats c ON c.id = r.chat_id WHERE r.id = $2 AND may(c, $1, 'view')",
        DB_ARGS(request->user.text, id), "run", error);
}

static json_t *get_reply(Request *request, const Caller *caller, const json_t *arguments,
                         GError **error)
{
    const char *id = json_get_text(arguments, "run_id");
    json_auto_t *first = read_run(request, id, error);
    if (!first)
        return NULL;

    /* It is read again because it may have ended before the watch began. */
    g_autoptr(Watch) watch = watch_open(request, json_get_text(first, "chat_id"));
    json_auto_t *run = waiter_is_done(first) ? json_incref(first) : read_run(request, id, error);
    if (!run)
        return NULL;
    if (waiter_is_done(run))
        return waiter_outcome(run, json_get_text(run, "reply"));

    const Wait wait = { run, json_get_text(run, "reply"), json_get_int(run, "chat_version"),
                        json_get_int(arguments, "wait_seconds") };
    waiter_start(request, caller, g_steal_pointer(&watch), &wait);
    return json_null();
}

static const AskTool ask_tools[] = {
    { "ask_agent",
      "Send a message to one of Covey's agents, in a new chat or an existing one, and get its "
      "reply. If it has not finished in time, get_reply waits again; do not repeat the message.",
      &ask_input,
      { "POST", .name = "messages send", .access = ACCESS_MEMBER },
      ask_agent },
    { "get_reply",
      "Wait for the reply of a run that ask_agent began.",
      &reply_input,
      { "GET", .name = "messages get", .access = ACCESS_VIEWER },
      get_reply },
};

const AskTool *ask_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ask_tools); i++)
        if (g_str_equal(ask_tools[i].name, name))
            return &ask_tools[i];
    return NULL;
}

static json_t *describe(const AskTool *tool)
{
    return json_pack("{s:s, s:s, s:o, s:o, s:{s:b}}", "name", tool->name, "description",
                     tool->description, "inputSchema", shape_schema(tool->input, NULL),
                     "outputSchema", shape_schema(&reply_shape, NULL), "annotations",
                     "readOnlyHint", g_str_equal(tool->needs.method, "GET"));
}

void ask_list(const Request *request, json_t *tools)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ask_tools); i++)
        if (caller_may(request, &ask_tools[i].needs, NULL))
            json_array_append_new(tools, describe(&ask_tools[i]));
}
