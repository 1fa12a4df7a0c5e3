/* missions.c - Operations on missions. */
#include "common/api/page.h"
#include "common/destination.h"
#include "common/hint.h"
#include "services/missions/missions/operations.h"
#include "services/missions/missions/report.h"
#include "services/missions/waves/record.h"
#include "services/missions/waves/results.h"
#include "services/missions/waves/waves.h"

/* A running mission has no reason on record, but it may be held up. */
#define REASON_COLUMN                                                                                   \
    "CASE WHEN m.status <> 'running' THEN m.reason"                                                     \
    " WHEN m.next_at > now() AND m.failures > 0 THEN 'Its last turn failed, and it will try again'"     \
    "  || COALESCE('. ' || (SELECT error FROM runs WHERE chat_id = m.chat_id AND origin_id = m.id"      \
    "   ORDER BY turn DESC LIMIT 1), '.')"                                                              \
    " WHEN m.next_at > now() THEN 'The agent has done nothing for some turns, so it is backing off.'"   \
    " ELSE (SELECT CASE waiting_for WHEN 'approval' THEN 'It is waiting for your approval.'"            \
    "  WHEN 'workers' THEN 'It is waiting for its workers.'"                                            \
    "  WHEN 'terminals' THEN 'It is waiting for a terminal.'"                                           \
    "  WHEN 'answer' THEN 'It is waiting for your answer.' WHEN 'timer' THEN"                           \
    "  to_char(deadline AT TIME ZONE 'UTC', '\"It is waiting until\" YYYY-MM-DD HH24:MI \"UTC.\"') END" \
    "  FROM runs WHERE id = m.run_id) END AS reason"

#define SELECT_MISSIONS                                                                            \
    "SELECT m.id, m.owner_id, m.title, m.goal, m.criteria, m.check_command, m.report_seconds,"     \
    " m.conversation_id, m.chat_id, c.agent_id, c.project_id, m.status, " REASON_COLUMN            \
    ", " USE_COLUMNS ", " WAVES_COLUMN ", m.phase,"                                                \
    " m.changed_at, m.created_at, m.id AS _cursor FROM missions m JOIN chats c ON c.id = m.chat_id"

#define CAP_FIELD(name, type, least, most, text)                                                   \
    {                                                                                              \
        name, type, .optional = true, .nullable = true, .min = (least), .max = (most),             \
                    .about = (text)                                                                \
    }

const Shape caps_shape = {
    .name = "MissionCaps",
    .fields = FIELDS(
        CAP_FIELD("usd", FIELD_NUMBER, 0, 10000000, "US dollars."),
        CAP_FIELD("tokens", FIELD_INTEGER, 1, 2000000000,
                  "Input and output, over all its model calls."),
        CAP_FIELD("turns", FIELD_INTEGER, 1, 1000000, "Turns of the agent."),
        CAP_FIELD("seconds", FIELD_INTEGER, 1, 366 * 86400, "By the clock, while it is running.")),
};

static const Shape used_shape = {
    .name = "MissionUse",
    .fields = FIELDS({ "usd", FIELD_NUMBER, .about = "US dollars." },
                     { "tokens", FIELD_INTEGER, .about = "Input and output." },
                     { "turns", FIELD_INTEGER, .about = "Begun so far." },
                     { "seconds", FIELD_INTEGER, .about = "Spent running." },
                     { "unpriced", FIELD_BOOLEAN,
                       .about = "True if usd leaves out a model with no known price." }),
};

#define TITLE_FIELD "title", FIELD_LINE, .max = 80, .about = "By default, the start of the goal."
#define BUDGET_FIELD                                                                               \
    "budget", FIELD_RECORD,                                                                        \
        .shape = &caps_shape,                                                                      \
        .about = "Its caps; with none, $20, 50 turns and 24 hours. In a change, null removes one."
#define WAVES_FIELD                                                                                \
    "waves", FIELD_RECORD,                                                                         \
        .shape = &wave_settings_shape,                                                             \
        .about =                                                                                   \
            "Has workers do it, in audited waves; {} for the defaults. Its time is then 90 minutes unless budget says otherwise."
#define BRIEF_FIELDS                                                                                \
    { "goal", FIELD_TEXT, .min = 1, .max = MAX_GOAL_CHARS, .about = "What is to be done." },        \
        { "criteria", FIELD_TEXT, .max = MAX_GOAL_CHARS, .fallback = "\"\"",                        \
          .about = "What must be true in the end. A separate evaluation must agree." },             \
        { "check_command", FIELD_TEXT, .max = 4000, .fallback = "\"\"",                             \
          .about =                                                                                  \
              "A shell command that must exit with 0 in its folder, in place of the evaluation." }, \
    {                                                                                               \
        "report_seconds", FIELD_INTEGER,                                                            \
            .nullable = true, .min = 1, .max = 366 * 86400, .fallback = "null",                     \
            .about = "How often it reports; null for only at the end."                              \
    }
#define CHANGEABLE_FIELDS                                                                          \
    BRIEF_FIELDS, { TITLE_FIELD, .optional = true }, { WAVES_FIELD, .optional = true },            \
    {                                                                                              \
        BUDGET_FIELD, .optional = true                                                             \
    }
#define STATUS_FIELD                                                                               \
    "status", FIELD_TEXT,                                                                          \
        .choices = "draft running paused completed failed cancelled budget_exhausted"

static const Shape mission_input = {
    .fields = FIELDS(
        { "agent_id", FIELD_ID, .about = "The agent that does it." }, CHANGEABLE_FIELDS,
        { "project_id", FIELD_ID, .optional = true,
          .about = "The folder that it works in; by default, your own." },
        { CONVERSATION_FIELD, .optional = true },
        { "draft", FIELD_BOOLEAN, .fallback = "false", .about = "Save it without starting it." }),
};

static const Shape mission_shape = {
    .name = "Mission",
    .columns = "id title status reason",
    .whole = true,
    .fields =
        FIELDS(ID_FIELD, OWNER_FIELD, { TITLE_FIELD }, BRIEF_FIELDS,
               { CONVERSATION_FIELD, .nullable = true },
               { "chat_id", FIELD_ID, .about = "Its root chat, where you can still talk." },
               { "agent_id", FIELD_ID, .nullable = true, .about = "That chat's agent." },
               { "project_id", FIELD_ID, .nullable = true, .about = "That chat's project." },
               { STATUS_FIELD, .about = "Completed, failed and cancelled are final." },
               { "reason", FIELD_TEXT, .nullable = true,
                 .about = "Why it is not running, or what it is waiting for." },
               { BUDGET_FIELD }, { "used", FIELD_RECORD, .shape = &used_shape },
               { WAVES_FIELD, .nullable = true },
               { "phase", FIELD_TEXT, .nullable = true,
                 .choices = "between working auditing asking answered",
                 .about = "Where a mission in waves stands. When asking, it waits for you." },
               { "changed_at", FIELD_TIME, .about = "When it got its status." }, CREATED_FIELD),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_MISSIONS " WHERE m.owner_id = $1 AND m.id = $2",
                           DB_ARGS(request->user.text, id), "mission", error);
}

/* Each mission has caps of its own, so one that started another would have none. */
static bool check_starter(Request *request, GError **error)
{
    if (!request->by_agent)
        return true;
    g_autoptr(PGresult) run = db_query_one(request->db, "SELECT autonomous FROM runs WHERE id = $1",
                                           DB_ARGS(request->run.text), "run", error);
    if (run && row_bool(run, 0, "autonomous"))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Only a person, or a run that answers one, may start a mission.");
    return run != NULL;
}

/* Each shared chat that has no project works in a folder of its own. */
static bool check_folder(const Request *request, const NewChat *chat, GError **error)
{
    return !json_object_get(request->input, "waves") || !chat->shared || chat->project_id ||
           fail(
               error, APP_ERROR_INVALID,
               "A mission in waves that reports to a group needs a project, whose files its workers share.");
}

static json_t *create_mission(Request *request, GError **error)
{
    const char *user_id = request->user.text;
    const char *conversation_id = request_text(request, "conversation_id");
    NewChat new_chat = {
        .owner_id = user_id,
        .agent_id = request_text(request, "agent_id"),
        .project_id = request_text(request, "project_id"),
    };
    Chat chat;
    if (!check_starter(request, error) ||
        !destination_check(request->db, user_id, conversation_id, NULL, &new_chat.shared, error) ||
        !check_folder(request, &new_chat, error) ||
        !chat_create(request->db, &new_chat, &chat, error))
        return NULL;

    const NewMission mission = {
        .owner_id = user_id,
        .chat_id = chat.id.text,
        .goal = request_text(request, "goal"),
        .title = request_text(request, "title"),
        .criteria = request_text(request, "criteria"),
        .check_command = request_text(request, "check_command"),
        .conversation_id = conversation_id,
        .report_seconds = json_get_int(request->input, "report_seconds"),
        .budget = json_object_get(request->input, "budget"),
        .waves = json_object_get(request->input, "waves"),
        .draft = json_get_bool(request->input, "draft"),
    };
    Id id;
    return mission_create(request->db, &mission, &id, error) ? fetch(request, id.text, error)
                                                             : NULL;
}

static json_t *list_missions(Request *request, GError **error)
{
    return page_fetch(
        request,
        SELECT_MISSIONS
        " WHERE m.owner_id = $3 AND m.status = coalesce($4, m.status)"
        " AND m.chat_id = coalesce($5, m.chat_id)"
        " AND m.id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY m.id DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text, request_text(request, "status"),
                request_text(request, "chat_id")),
        error);
}

static json_t *get_mission(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static bool has_ended(const Mission *mission)
{
    return mission_is(mission, "completed") || mission_is(mission, "failed") ||
           mission_is(mission, "cancelled");
}

static bool lock_unended(Request *request, Mission *mission, GError **error)
{
    *mission = (Mission){ .db = request->db, .id = request->id.text };
    if (!mission_lock(mission, request->user.text, error))
        return false;
    return !has_ended(mission) ||
           fail(error, APP_ERROR_CONFLICT, "That mission has ended as %s. Start a new one.",
                mission_text(mission, "status"));
}

static bool changes_what_is_checked(const Request *request, const Mission *mission)
{
    static const char *const fields[] = { "goal", "criteria", "check_command" };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const char *given = request_text(request, fields[i]);
        if (given && !g_str_equal(given, mission_text(mission, fields[i])))
            return true;
    }
    return false;
}

static bool change_waves(const Mission *mission, const json_t *waves, GError **error)
{
    if (waves && !mission_is_in_waves(mission))
        return fail(error, APP_ERROR_CONFLICT, "Only a new mission can be made to run in waves.");
    return !waves || mission_set_waves(mission->db, mission->id, waves, error);
}

static json_t *update_mission(Request *request, GError **error)
{
    g_auto(Mission) mission = { 0 };
    if (!lock_unended(request, &mission, error) ||
        !change_waves(&mission, json_object_get(request->input, "waves"), error) ||
        (changes_what_is_checked(request, &mission) && !mission_void_check(&mission, error)))
        return NULL;

    const json_t *report = json_object_get(request->input, "report_seconds");
    const json_t *caps = json_object_get(request->input, "budget");
    db_defer(
        request->db,
        "UPDATE missions SET title = coalesce($2, title), goal = coalesce($3, goal),"
        " criteria = coalesce($4, criteria), check_command = coalesce($5, check_command),"
        " report_seconds = CASE WHEN $6 THEN nullif($7::integer, 0) ELSE report_seconds END,"
        " report_at = CASE WHEN $6 THEN now() + nullif($7, 0) * interval '1 s' ELSE report_at END"
        " WHERE id = $1" RETURNING_MISSION,
        DB_ARGS(mission.id, request_text(request, "title"), request_text(request, "goal"),
                request_text(request, "criteria"), request_text(request, "check_command"),
                DB_BOOL(report != NULL), DB_INT(json_integer_value(report))),
        mission_announce);
    if (caps)
        mission_set_caps(request->db, mission.id, caps);

    json_auto_t *changed = get_mission(request, error);
    if (changed && !mission_has_cap(json_object_get(changed, "budget")))
        return fail_null(error, APP_ERROR_INVALID, "budget must keep at least one cap.");
    return g_steal_pointer(&changed);
}

static const char *cap_in_the_way(const Mission *mission)
{
    if (mission_has(mission, "is_out_of_time"))
        return "seconds";
    if (mission_is(mission, "budget_exhausted") && waves_are_spent(mission))
        return "waves";
    return mission_has(mission, "is_out_of_turns") ? "turns"
                                                   : mission_text(mission, "refusing_cap");
}

static json_t *start_mission(Request *request, GError **error)
{
    g_auto(Mission) mission = { 0 };
    if (!lock_unended(request, &mission, error))
        return NULL;
    if (mission_is(&mission, "running"))
        return get_mission(request, error);

    if (mission_has(&mission, "is_stopped"))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "No mission can start until an admin lifts the emergency stop.");
    const char *cap = cap_in_the_way(&mission);
    if (cap)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Its cap on %s leaves no room for another turn. Raise that first.", cap);
    if (mission_is(&mission, "budget_exhausted") && waves_are(&mission, "working") &&
        !results_resume(&mission, error))
        return NULL;
    mission_start(&mission);
    return get_mission(request, error);
}

static json_t *pause_mission(Request *request, GError **error)
{
    g_auto(Mission) mission = { 0 };
    if (!lock_unended(request, &mission, error) ||
        (mission_is(&mission, "running") &&
         !mission_pause(&mission, "You paused it.", false, error)))
        return NULL;
    return get_mission(request, error);
}

static json_t *cancel_mission(Request *request, GError **error)
{
    g_auto(Mission) mission = { 0 };
    if (!lock_unended(request, &mission, error))
        return NULL;
    return mission_end(&mission, "cancelled", "You cancelled it.", error)
               ? get_mission(request, error)
               : NULL;
}

static json_t *delete_mission(Request *request, GError **error)
{
    g_auto(Mission) mission = { .db = request->db, .id = request->id.text };
    if (!mission_lock(&mission, request->user.text, error) ||
        (mission_is(&mission, "running") &&
         !mission_pause(&mission, "It was deleted.", false, error)))
        return NULL;
    db_defer(request->db, "DELETE FROM missions WHERE id = $1", DB_ARGS(mission.id), NULL);
    hint_after_commit(request->db, "mission", request->user.text, mission.id);
    return json_null();
}

static const Shape list_query = {
    .fields = FIELDS({ STATUS_FIELD, .optional = true, .about = "Only these." },
                     { "chat_id", FIELD_ID, .optional = true, .about = "Only this chat's." },
                     PAGE_FIELDS),
};

const Operation mission_operations[] = {
    { "POST", "/api/missions", "missions create", ACCESS_MEMBER, create_mission,
      "Have an agent work on its own towards a goal, within caps", .body = &mission_input,
      .output = &mission_shape, .status = 201, .transaction = true, .tool = true },
    { "GET", "/api/missions", "missions list", ACCESS_VIEWER, list_missions,
      "List your missions, the newest first", .query = &list_query, .output = &mission_shape,
      .list = true, .tool = true, .guarded = true },
    { "GET", "/api/missions/{id}", "missions get", ACCESS_VIEWER, get_mission, "Show a mission",
      .output = &mission_shape },
    { "PATCH", "/api/missions/{id}", "missions update", ACCESS_MEMBER, update_mission,
      "Change a mission, or raise its caps", .body = SHAPE(CHANGEABLE_FIELDS),
      .output = &mission_shape, .transaction = true },
    { "POST", "/api/missions/{id}/start", "missions start", ACCESS_MEMBER, start_mission,
      "Start a draft, or resume a mission", .output = &mission_shape, .transaction = true },
    { "POST", "/api/missions/{id}/pause", "missions pause", ACCESS_MEMBER, pause_mission,
      "Stop a mission's turn, and its clock", .output = &mission_shape, .transaction = true },
    { "POST", "/api/missions/{id}/cancel", "missions cancel", ACCESS_MEMBER, cancel_mission,
      "End a mission for good", .output = &mission_shape, .transaction = true },
    { "DELETE", "/api/missions/{id}", "missions delete", ACCESS_MEMBER, delete_mission,
      "Delete a mission with its log and reports; its chat stays", .transaction = true },
    { 0 },
};
