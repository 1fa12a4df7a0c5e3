/* approvals.c - What agents are waiting to be allowed to do. */
#include "common/api/page.h"
#include "common/chat/approval.h"
#include "common/chat/approval_words.h"
#include "services/chat/operations.h"

#define STATUS_FIELD "status", FIELD_TEXT, .choices = "pending allowed refused expired withdrawn"
#define ALWAYS_FIELD "always", FIELD_BOOLEAN, .about = "Allows this tool in this chat from now on."
#define ACTION_FIELD "action", FIELD_TEXT, .about = "The tool in plain words: `run a command`."
#define REASON_FIELD "reason", FIELD_TEXT, .about = "Why it is refused; the agent is told."

static const Shape approval_shape = {
    .name = "Approval",
    .columns = "id tool arguments status",
    .fields = FIELDS(
        ID_FIELD, { "run_id", FIELD_ID, .about = "The run that waits for it." },
        { "chat_id", FIELD_ID, .about = "That run's chat." },
        { "call_id", FIELD_TEXT, .about = "The call in that chat." },
        { "tool", FIELD_TEXT, .about = "What would run." }, { ACTION_FIELD },
        { "arguments", FIELD_ANY, .about = "Exactly what it would run with." },
        { "names", FIELD_TEXT, .map = true,
          .about = "By argument: the name behind an id that you can see, or a cron in words." },
        { STATUS_FIELD, .about = "Withdrawn if the run ended first." }, { ALWAYS_FIELD },
        { REASON_FIELD, .nullable = true }, CREATED_FIELD,
        { "expires_at", FIELD_TIME, .about = "When the agent stops waiting." },
        { "decided_at", FIELD_TIME, .nullable = true, .about = "When it stopped being pending." }),
};

static const Shape list_query = {
    .fields = FIELDS({ STATUS_FIELD, .optional = true, .about = "Only these." }, PAGE_FIELDS),
};

static const Shape decision_input = {
    .fields = FIELDS({ "allow", FIELD_BOOLEAN, .about = "Whether the tool may run." },
                     { ALWAYS_FIELD, .fallback = "false" },
                     { REASON_FIELD, .optional = true, .max = 2000 }),
};

static void add_action(json_t *record)
{
    g_autofree char *action = approval_action(json_get_text(record, "tool"));
    json_object_set_new(record, "action", json_string(action));
}

static bool add_words(const Request *request, json_t *approval, GError **error)
{
    json_t *names = approval_names(request->db, request->user.text, json_get_text(approval, "tool"),
                                   json_object_get(approval, "arguments"), error);
    if (!names)
        return false;
    add_action(approval);
    json_object_set_new(approval, "names", names);
    return true;
}

static json_t *list_approvals(Request *request, GError **error)
{
    json_auto_t *page = page_fetch_records(
        request,
        "SELECT " APPROVAL_COLUMNS
        ", id AS _cursor FROM unnest(enum_range(NULL::approval_status)) wanted,"
        " LATERAL (SELECT * FROM approvals WHERE owner_id = $3 AND status = wanted"
        "  AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2) approvals"
        " WHERE wanted = coalesce($4, wanted) ORDER BY id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, request_text(request, "status")), error);
    const json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!add_words(request, json_array_get(items, i), error))
            return NULL;
    return g_steal_pointer(&page);
}

static json_t *get_approval(Request *request, GError **error)
{
    json_auto_t *approval = db_query_record(
        request->db, "SELECT " APPROVAL_COLUMNS " FROM approvals WHERE owner_id = $1 AND id = $2",
        DB_ARGS(request->user.text, request->id.text), "approval", error);
    return approval && add_words(request, approval, error) ? g_steal_pointer(&approval) : NULL;
}

static json_t *decide(Request *request, GError **error)
{
    const Decision decision = {
        .allow = json_get_bool(request->input, "allow"),
        .always = json_get_bool(request->input, "always"),
        .reason = request_text(request, "reason"),
    };
    if (!approval_decide(request->db, request->user.text, request->id.text, &decision, error))
        return NULL;
    return get_approval(request, error);
}

static json_t *list_grants(Request *request, GError **error)
{
    json_auto_t *chat = db_query_record(
        request->db,
        "SELECT (SELECT coalesce(json_agg(g), '[]') FROM (SELECT DISTINCT tool FROM approvals"
        " WHERE chat_id = $2 AND owner_id = $1 AND always ORDER BY tool) g) AS grants"
        " FROM chats c WHERE id = $2 AND may(c, $1, 'view')",
        DB_ARGS(request->user.text, request->id.text), "chat", error);
    json_t *grants = json_object_get(chat, "grants");
    for (size_t i = 0; i < json_array_size(grants); i++)
        add_action(json_array_get(grants, i));
    return chat ? page_whole(json_incref(grants)) : NULL;
}

static json_t *withdraw_grants(Request *request, GError **error)
{
    approval_forget_always(request->db, request->user.text, request->id.text);
    return list_grants(request, error);
}

const Operation approval_operations[] = {
    { "GET", "/api/chats/{id}/grants", "grants list", ACCESS_VIEWER, list_grants,
      "List the tools that a chat is always allowed",
      .output =
          SHAPE({ "tool", FIELD_TEXT, .about = "It runs here without asking." }, { ACTION_FIELD }),
      .list = true },
    { "DELETE", "/api/chats/{id}/grants", "grants withdraw", ACCESS_MEMBER, withdraw_grants,
      "Make a chat ask about those tools again", .transaction = true },
    { "GET", "/api/approvals", "approvals list", ACCESS_VIEWER, list_approvals,
      "List what your agents have asked to do", .query = &list_query, .output = &approval_shape,
      .list = true },
    { "GET", "/api/approvals/{id}", "approvals get", ACCESS_VIEWER, get_approval,
      "Show a request for approval", .output = &approval_shape },
    { "POST", "/api/approvals/{id}/decision", "approvals decide", ACCESS_MEMBER, decide,
      "Allow or refuse a tool call", .body = &decision_input, .output = &approval_shape,
      .transaction = true },
    { 0 },
};
