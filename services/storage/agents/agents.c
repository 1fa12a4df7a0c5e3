/* agents.c - The agents, agent_models and agent_tools tables. */
#include "common/api/page.h"
#include "common/coding_agent.h"
#include "common/heartbeat/settings.h"
#include "common/sharing.h"
#include "services/storage/agents/versions.h"
#include "services/storage/operations.h"

/* Those that `users me` may see. */
#define SELECT_AGENTS                                                                                   \
    "SELECT a.id, a.owner_id, a.name, a.description, a.personality, a.instructions,"                    \
    " " SQL_VISIBILITY ", access_of(a.id, a.owner_id, a.team_access, me.id) AS access,"                 \
    " m.provider_id, m.model, (SELECT coalesce(json_agg(f), '[]') FROM (SELECT provider_id, model"      \
    "  FROM agent_models WHERE agent_id = a.id AND position > 0 ORDER BY position) f) AS fallbacks,"    \
    " (SELECT coalesce(json_object_agg(tool, policy), '{}') FROM agent_tools WHERE agent_id = a.id)"    \
    "  AS tools, a.network, a.max_steps, a.max_seconds, a.max_workers,"                                 \
    " (SELECT id FROM agents lead WHERE id = a.reports_to AND may(lead, me.id, 'view')) AS reports_to," \
    " (SELECT to_json(s) FROM (SELECT " HEARTBEAT_COLUMNS " FROM heartbeats h"                          \
    "  WHERE h.id = a.id AND h.owner_id = me.id) s) AS heartbeat,"                                      \
    " a.reasoning, a.max_output_tokens, a.created_at, a.updated_at, a.id AS _cursor"                    \
    " FROM agents a JOIN agent_models m ON m.agent_id = a.id AND m.position = 0"                        \
    " JOIN users me ON may(a, me.id, 'view')"

#define MODEL_FIELDS                                                                               \
    { "provider_id", FIELD_ID, .about = "The provider that serves the model." },                   \
    {                                                                                              \
        "model", FIELD_LINE, .max = 300, .about = "The provider's name for the model."             \
    }

static const Shape fallback_shape = { .name = "Fallback", .fields = FIELDS(MODEL_FIELDS) };

#define CONFIGURATION_FIELDS                                                                        \
    { "name", FIELD_LINE, .max = 100,                                                               \
      .about = "What people call it, and its `model` under /v1." },                                 \
        MODEL_FIELDS,                                                                               \
        { "description", FIELD_TEXT, .max = 500, .fallback = "\"\"",                                \
          .about = "Tells people what it is for." },                                                \
        { "personality", FIELD_TEXT, .max = 10000, .fallback = "\"\"",                              \
          .about = "Its manner and voice." },                                                       \
        { "instructions", FIELD_TEXT, .max = 200000, .fallback = "\"\"",                            \
          .about = "What it should do, and how." },                                                 \
        { "fallbacks",                                                                              \
          FIELD_RECORD,                                                                             \
          .shape = &fallback_shape,                                                                 \
          .list = true,                                                                             \
          .max_items = 5,                                                                           \
          .fallback = "[]",                                                                         \
          .about = "Models to try, in order, when its own fails." },                                \
        { "tools",                                                                                  \
          FIELD_TEXT,                                                                               \
          .map = true,                                                                              \
          .choices = "allow ask off",                                                               \
          .fallback = "{}",                                                                         \
          .about = "Departures from each tool's default, by its name; /api/tools lists them." },    \
        { "network", FIELD_BOOLEAN, .fallback = "false",                                            \
          .about =                                                                                  \
              "Lets its commands reach the public internet. They then ask first, by default." },    \
        { "max_steps", FIELD_INTEGER,     .min = 1,                                                 \
          .max = 5000, .fallback = "300", .about = "The most model calls in one run." },            \
        { "max_seconds",      FIELD_INTEGER,                                                        \
          .min = 1,           .max = 86400,                                                         \
          .fallback = "3600", .about = "The longest that one run may work, not counting waits." },  \
        { "max_workers", FIELD_INTEGER,   .min = 1,                                                 \
          .max = 32,     .fallback = "4", .about = "How many of one chat's workers run at once." }, \
        { "reasoning", FIELD_TEXT, .choices = "default low medium high",                            \
          .fallback = "\"default\"", .about = "How hard a reasoning model should think." },         \
    {                                                                                               \
        "max_output_tokens", FIELD_INTEGER,                                                         \
            .nullable = true, .min = 1, .max = 10000000, .fallback = "null",                        \
            .about = "The longest reply; null leaves it to the model."                              \
    }

#define AGENT_FIELDS                                                                               \
    CONFIGURATION_FIELDS,                                                                          \
        { "reports_to", FIELD_ID, .nullable = true, .fallback = "null",                            \
          .about = "Another of its owner's agents, which may send it as a worker." },              \
        { "heartbeat",                                                                             \
          FIELD_RECORD,                                                                            \
          .shape = &heartbeat_settings,                                                            \
          .nullable = true,                                                                        \
          .fallback = "null",                                                                      \
          .about = "What it checks by itself, and when. Only its owner sees this." },              \
    {                                                                                              \
        "visibility", FIELD_TEXT,                                                                  \
            .choices = "private team", .fallback = "\"private\"",                                  \
            .about = "Who may chat with it. Their chats stay private either way."                  \
    }

static const Shape agent_input = { .fields = FIELDS(AGENT_FIELDS) };

static const Shape agent_shape = {
    .name = "Agent",
    .columns = "id name model visibility description",
    .whole = true,
    .fields = FIELDS(ID_FIELD, OWNER_FIELD, { ACCESS_FIELD }, AGENT_FIELDS, CREATED_FIELD,
                     { "updated_at", FIELD_TIME, .about = "When it was last changed." }),
};

static const Shape configuration_shape = {
    .name = "AgentConfiguration",
    .whole = true,
    .fields = FIELDS(CONFIGURATION_FIELDS),
};

static const Shape version_shape = {
    .name = "AgentVersion",
    .columns = "version created_at changed restored_from by_agent",
    .fields =
        FIELDS({ "version", FIELD_INTEGER, .about = "Counts from 1. The highest is in use." },
               CREATED_FIELD,
               { "changed", FIELD_TEXT, .list = true,
                 .about = "The fields that differ from the version before." },
               { "restored_from", FIELD_INTEGER, .nullable = true,
                 .about = "The version that it went back to." },
               { "by_agent", FIELD_BOOLEAN, .about = "Whether an agent made it, for the owner." },
               { "configuration", FIELD_RECORD, .shape = &configuration_shape }),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_AGENTS " WHERE me.id = $1 AND a.id = $2",
                           DB_ARGS(request->user.text, id), "agent", error);
}

static bool store_model(Request *request, const char *id, size_t position, const json_t *choice,
                        GError **error)
{
    g_autoptr(PGresult) stored =
        db_query_one(request->db,
                     "INSERT INTO agent_models SELECT $2, $3, p.id, btrim($5) FROM providers p"
                     " WHERE p.id = $4 AND may_use(p, $1) FOR KEY SHARE RETURNING"
                     " (SELECT is_trusted(p) OR (a.team_access <> 'participate' AND NOT EXISTS ("
                     "   SELECT FROM shares WHERE subject_id = a.id AND access = 'participate'))"
                     "  FROM agents a, providers p WHERE a.id = $2 AND p.id = $4) AS allowed",
                     DB_ARGS(request->user.text, id, DB_INT((int64_t)position),
                             json_get_text(choice, "provider_id"), json_get_text(choice, "model")),
                     "provider", error);
    if (stored && !row_bool(stored, 0, "allowed"))
        return fail(error, APP_ERROR_INVALID,
                    "An agent that others chat with must use the team's providers.");
    return stored != NULL;
}

/* A misspelt name would leave the tool that was meant to be off still on. */
static bool store_tools(Db *db, const char *id, const json_t *tools, GError **error)
{
    g_autofree char *policies = json_format(tools);
    g_autoptr(PGresult) unknown = db_query(
        db,
        "SELECT left(key, 80) AS name FROM json_object_keys($2) key WHERE key NOT IN (SELECT name FROM tools)"
        " AND key <> ALL (" CODING_POLICIES ")"
        " AND NOT EXISTS (SELECT FROM mcp_servers s, agents a WHERE a.id = $1"
        "  AND (s.scope = 'team' OR s.owner_id = a.owner_id) AND starts_with(key, 'mcp_' || s.name || '_'))"
        " AND key NOT IN (SELECT tool FROM agent_tools WHERE agent_id = $1) LIMIT 1",
        DB_ARGS(id, policies), error);
    if (!unknown)
        return false;
    if (PQntuples(unknown) > 0)
        return fail(error, APP_ERROR_INVALID, "tools.%s is not a tool; /api/tools lists them.",
                    row_text(unknown, 0, "name"));

    db_defer(db, "DELETE FROM agent_tools WHERE agent_id = $1", DB_ARGS(id), NULL);
    db_defer(db,
             "INSERT INTO agent_tools SELECT $1, key, value::tool_policy FROM json_each_text($2)",
             DB_ARGS(id, policies), NULL);
    return true;
}

static bool check_lead(Request *request, const char *id, const char *lead_id, GError **error)
{
    /* Two changes at once could each miss the cycle that they make together. */
    db_defer(request->db, "SELECT pg_advisory_xact_lock(hashtext('reports_to'), hashtext($1))",
             DB_ARGS(request->user.text), NULL);
    g_autoptr(PGresult) lead = db_query_one(
        request->db,
        "WITH RECURSIVE line (id) AS (SELECT $2::uuid UNION SELECT reports_to FROM line JOIN agents USING (id))"
        " SELECT name, owner_id = $1 AS is_own, $3 IN (TABLE line) AS is_cycle FROM agents a"
        " WHERE id = $2 AND may(a, $1, 'view') FOR KEY SHARE OF a",
        DB_ARGS(request->user.text, lead_id, id), "agent", error);
    if (lead && !row_bool(lead, 0, "is_own"))
        return fail(error, APP_ERROR_INVALID, "An agent may report only to another of your own.");
    if (lead && row_bool(lead, 0, "is_cycle"))
        return fail(error, APP_ERROR_INVALID, "It cannot report to “%s”: that would make a cycle.",
                    row_text(lead, 0, "name"));
    return lead != NULL;
}

/* A heartbeat is no part of a version, and is left alone unless the request names it. */
static bool store_heartbeat(Request *request, const char *id, GError **error)
{
    const json_t *settings = json_object_get(request->input, "heartbeat");
    if (json_is_object(settings))
        return heartbeat_set(request->db, request->user.text, id, settings, error);
    return !settings || heartbeat_remove(request->db, request->user.text, id, error);
}

/* Nor is the reporting line. It stays among one person's agents, since it hands on their rights. */
static bool store_lead(Request *request, const char *id, GError **error)
{
    if (!json_object_get(request->input, "reports_to"))
        return true;
    const char *lead_id = request_text(request, "reports_to");
    if (lead_id && !check_lead(request, id, lead_id, error))
        return false;
    db_defer(request->db, "UPDATE agents SET reports_to = $2 WHERE id = $1", DB_ARGS(id, lead_id),
             NULL);
    return true;
}

static bool keep_version(Request *request, const json_t *agent, GError **error)
{
    json_auto_t *configuration = json_object();
    for (const Field *field = configuration_shape.fields; field->name; field++)
        json_object_set(configuration, field->name, json_object_get(agent, field->name));

    const NewVersion version = {
        .agent_id = json_get_text(agent, "id"),
        .configuration = configuration,
        .restored_from = json_get_int(request->input, "version"), /* only a rollback has one */
        .by_agent = request->by_agent,
    };
    return version_add(request->db, &version, error);
}

/* Writes a whole agent, new or not, as a version too, and returns its record. */
static json_t *store(Request *request, const char *id, const json_t *agent, GError **error)
{
    db_defer(
        request->db,
        "INSERT INTO agents (id, owner_id, name, description, personality, instructions,"
        " team_access, reasoning, max_output_tokens, network, max_steps, max_seconds, max_workers)"
        " VALUES ($1, $2, btrim($3), $4, $5, $6, access_for($7, 'none'), $8,"
        "  nullif($9::integer, 0), $10, $11, $12, $13)"
        " ON CONFLICT (id) DO UPDATE SET name = btrim($3), description = $4, personality = $5,"
        " instructions = $6, team_access = access_for($7, agents.team_access), reasoning = $8,"
        " network = $10, max_steps = $11, max_seconds = $12, max_workers = $13,"
        " max_output_tokens = excluded.max_output_tokens, updated_at = now()",
        DB_ARGS(id, request->user.text, json_get_text(agent, "name"),
                json_get_text(agent, "description"), json_get_text(agent, "personality"),
                json_get_text(agent, "instructions"), json_get_text(agent, "visibility"),
                json_get_text(agent, "reasoning"), DB_INT(json_get_int(agent, "max_output_tokens")),
                DB_BOOL(json_get_bool(agent, "network")), DB_INT(json_get_int(agent, "max_steps")),
                DB_INT(json_get_int(agent, "max_seconds")),
                DB_INT(json_get_int(agent, "max_workers"))),
        NULL);
    db_defer(request->db, "DELETE FROM agent_models WHERE agent_id = $1", DB_ARGS(id), NULL);

    const json_t *fallbacks = json_object_get(agent, "fallbacks");
    for (size_t position = 0; position <= json_array_size(fallbacks); position++) {
        const json_t *choice = position == 0 ? agent : json_array_get(fallbacks, position - 1);
        if (!store_model(request, id, position, choice, error))
            return NULL;
    }
    if (!store_tools(request->db, id, json_object_get(agent, "tools"), error) ||
        !store_heartbeat(request, id, error) || !store_lead(request, id, error))
        return NULL;

    json_auto_t *stored = fetch(request, id, error);
    return stored && keep_version(request, stored, error) ? g_steal_pointer(&stored) : NULL;
}

/* An approval for one chat must not turn into rights for good. */
static bool check_rights_given(const Request *request, bool is_new, GError **error)
{
    const json_t *tools = json_object_get(request->input, "tools");
    bool sets_tools = is_new ? json_object_size(tools) > 0 : tools != NULL;
    if (request->by_agent && (sets_tools || json_get_bool(request->input, "network")))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Only a person may set an agent's tools or network.");

    const json_t *heartbeat = json_object_get(request->input, "heartbeat");
    if (request->by_agent && (is_new ? json_is_object(heartbeat) : heartbeat != NULL))
        return fail(error, APP_ERROR_FORBIDDEN, "Only a person may set an agent's heartbeat.");
    if (request->by_agent && request_text(request, "reports_to"))
        return fail(error, APP_ERROR_FORBIDDEN, "Only a person may say whom an agent reports to.");
    return true;
}

static json_t *create_agent(Request *request, GError **error)
{
    Id id = id_new();
    return check_rights_given(request, true, error) ? store(request, id.text, request->input, error)
                                                    : NULL;
}

static json_t *list_agents(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_AGENTS " WHERE me.id = $3 AND a.id > " SQL_AFTER_CURSOR
                                    " ORDER BY a.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_agent(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

/* Locks the agent and returns its record, if it is the caller's. */
static json_t *fetch_to_change(Request *request, GError **error)
{
    db_defer(request->db, "SELECT FROM agents WHERE owner_id = $1 AND id = $2 FOR NO KEY UPDATE",
             DB_ARGS(request->user.text, request->id.text), NULL);
    json_auto_t *agent = get_agent(request, error);
    if (agent && !json_has_text(agent, "owner_id", request->user.text))
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only an agent's owner may change it.");
    return g_steal_pointer(&agent);
}

static json_t *update_agent(Request *request, GError **error)
{
    json_auto_t *agent = fetch_to_change(request, error);
    if (!agent || !check_rights_given(request, false, error))
        return NULL;
    json_object_update(agent, request->input);
    return store(request, request->id.text, agent, error);
}

static json_t *list_versions(Request *request, GError **error)
{
    json_auto_t *agent = get_agent(request, error);
    if (agent && !json_has_text(agent, "owner_id", request->user.text))
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only an agent's owner may see its versions.");
    return agent ? version_list(request, error) : NULL;
}

static json_t *roll_back(Request *request, GError **error)
{
    int version = (int)json_get_int(request->input, "version");
    json_auto_t *agent = fetch_to_change(request, error);
    json_auto_t *earlier =
        agent ? version_configuration(request->db, request->id.text, version, error) : NULL;
    if (!earlier)
        return NULL;

    g_autoptr(GError) cause = NULL;
    json_object_update(agent, earlier);
    json_t *restored = store(request, request->id.text, agent, &cause);
    if (error_is(cause, APP_ERROR_NOT_FOUND))
        fail(error, APP_ERROR_CONFLICT,
             "Version %d uses a provider that was removed, or is no longer the team's.", version);
    else if (cause)
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "Version %d cannot be restored. ", version);
    return restored;
}

static json_t *delete_agent(Request *request, GError **error)
{
    json_auto_t *agent = fetch_to_change(request, error);
    if (!agent || !heartbeat_remove(request->db, request->user.text, request->id.text, error))
        return NULL;
    db_defer(request->db, "DELETE FROM agents WHERE id = $1", DB_ARGS(request->id.text), NULL);
    return g_steal_pointer(&agent);
}

const Operation agent_operations[] = {
    { "POST", "/api/agents", "agents create", ACCESS_MEMBER, create_agent, "Make an agent",
      .body = &agent_input, .output = &agent_shape, .status = 201, .transaction = true,
      .tool = true },
    { "GET", "/api/agents", "agents list", ACCESS_VIEWER, list_agents,
      "List your agents and the team's", .query = &page_query, .output = &agent_shape, .list = true,
      .tool = true },
    { "GET", "/api/agents/{id}", "agents get", ACCESS_VIEWER, get_agent, "Show an agent",
      .output = &agent_shape, .tool = true },
    { "PATCH", "/api/agents/{id}", "agents update", ACCESS_MEMBER, update_agent, "Change an agent",
      .body = &agent_input, .output = &agent_shape, .transaction = true, .tool = true },
    { "GET", "/api/agents/{id}/versions", "agents versions", ACCESS_VIEWER, list_versions,
      "List the configurations that your agent has had, newest first", .query = &page_query,
      .output = &version_shape, .list = true },
    { "POST", "/api/agents/{id}/rollback", "agents rollback", ACCESS_MEMBER, roll_back,
      "Give an agent an earlier configuration again",
      .body = SHAPE({ "version", FIELD_INTEGER, .min = 1, .max = G_MAXINT,
                      .about = "The version to go back to." }),
      .output = &agent_shape, .transaction = true },
    { "DELETE", "/api/agents/{id}", "agents delete", ACCESS_MEMBER, delete_agent,
      "Delete an agent; its chats stay", .transaction = true },
    { 0 },
};
