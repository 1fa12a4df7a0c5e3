/* swarms.c - Operations that start, show, pause and delete swarms. */
#include "common/api/page.h"
#include "common/hint.h"
#include "common/text.h"
#include "services/missions/graph/command.h"
#include "services/missions/swarms/declaration.h"
#include "services/missions/swarms/operations.h"
#include "services/missions/swarms/store.h"

#define SUMMARY_COLUMNS                                                                            \
    "s.id, s.owner_id, s.name, CASE WHEN g.paused THEN 'paused' ELSE 'running' END AS status,"     \
    " s.rehearsal, s.project_id, s.created_at"

#define SUMMARY_FIELDS                                                                             \
    ID_FIELD, OWNER_FIELD, { SWARM_NAME_FIELD },                                                   \
        { "status", FIELD_TEXT, .choices = "running paused",                                       \
          .about = "While it is paused, messages wait." },                                         \
        { "rehearsal", FIELD_BOOLEAN, .about = "Whether its agents' replies are scripted." },      \
        { PROJECT_FIELD, .nullable = true }, CREATED_FIELD

static const Shape summary_shape = {
    .name = "SwarmSummary",
    .columns = "id name status rehearsal n_agents n_objects",
    .fields = FIELDS(SUMMARY_FIELDS, { "n_agents", FIELD_INTEGER, .about = "How many it has." },
                     { "n_objects", FIELD_INTEGER, .about = "How many it has." }),
};

static const Shape agent_shape = {
    .name = "SwarmAgent",
    .fields = FIELDS({ MEMBER_NAME_FIELD("name", "How the other members address it.") },
                     { "agent_id", FIELD_ID, .about = "The agent that plays this part." },
                     { "config", FIELD_RECORD, .shape = &any_shape, .about = "Its settings." }),
};

const Shape swarm_shape = {
    .name = "Swarm",
    .fields = FIELDS(
        SUMMARY_FIELDS, { HELD_UP_FIELD },
        { "seq", FIELD_INTEGER, .about = "The number of its last operation; 0 before the first." },
        { "seed_seq", FIELD_INTEGER, .about = "The last that a checkpoint took into its seed." },
        { "agents", FIELD_RECORD, .shape = &agent_shape, .list = true,
          .about = "As they are now." },
        { "objects", FIELD_RECORD, .shape = &swarm_object_shape, .list = true,
          .about = "As they are now." },
        { EDGES_FIELD("topology") },
        { "options", FIELD_RECORD, .shape = &any_shape, .about = "Those that have been set." }),
};

json_t *swarm_fetch(Request *request, const char *id, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT " SUMMARY_COLUMNS ", s.seq, s.seed_seq, s.state AS _state, " HELD_UP_COLUMN(
            "s.id") " FROM swarms s JOIN graphs g USING (id) WHERE s.owner_id = $1 AND id = $2",
        DB_ARGS(request->user.text, id), "swarm", error);
    if (!rows)
        return NULL;
    json_t *swarm = row_json(rows, 0);
    json_object_update_new(swarm, row_value(rows, 0, "_state"));
    return swarm;
}

static json_t *start(Request *request, json_t *declaration, GError **error)
{
    Id id;
    return declaration && swarm_create(request->db, request->user.text, declaration, &id, error)
               ? swarm_fetch(request, id.text, error)
               : NULL;
}

static json_t *create_swarm(Request *request, GError **error)
{
    return start(request, request->input, error);
}

static json_t *read_upload(const Request *request, GError **error)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(request->upload, &length);
    return declaration_read(bytes, length, error);
}

static json_t *declare_swarm(Request *request, GError **error)
{
    json_auto_t *declaration = read_upload(request, error);
    if (declaration && json_get_bool(request->input, "rehearsal"))
        json_object_set_new(declaration, "rehearsal", json_true());
    return start(request, declaration, error);
}

static json_t *validate_swarm(Request *request, GError **error)
{
    json_auto_t *declaration = read_upload(request, error);
    return declaration ? swarm_check(request->db, request->user.text, declaration, error) : NULL;
}

static json_t *rehearse_swarm(Request *request, GError **error)
{
    Graph graph;
    json_auto_t *copy =
        swarm_lock(request, &graph, error) ? swarm_snapshot(&graph, SEQ_LAST, error) : NULL;
    if (!copy)
        return NULL;
    g_autofree char *name = text_summary(json_get_text(copy, "name"), 68);
    json_object_set_new(copy, "name", json_sprintf("%s (rehearsal)", name));
    json_object_set_new(copy, "rehearsal", json_true());
    return start(request, copy, error);
}

static json_t *list_swarms(Request *request, GError **error)
{
    return page_fetch(
        request,
        "SELECT " SUMMARY_COLUMNS ", m.*, s.id AS _cursor FROM swarms s JOIN graphs g USING (id),"
        " LATERAL (SELECT count(agent_id) AS n_agents, count(*) - count(agent_id) AS n_objects"
        "  FROM swarm_members WHERE swarm_id = s.id) m WHERE s.owner_id = $3"
        " AND s.id < coalesce($1::uuid, 'ffffffff-ffff-ffff-ffff-ffffffffffff') ORDER BY s.id DESC LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_swarm(Request *request, GError **error)
{
    return swarm_fetch(request, request->id.text, error);
}

static json_t *set_paused(Request *request, bool paused, GError **error)
{
    Graph graph;
    if (!swarm_lock(request, &graph, error))
        return NULL;
    graph_set_paused(&graph, paused);
    hint_after_commit(request->db, "swarm", request->user.text, graph.id.text);
    return get_swarm(request, error);
}

static json_t *pause_swarm(Request *request, GError **error)
{
    return set_paused(request, true, error);
}

static json_t *resume_swarm(Request *request, GError **error)
{
    return set_paused(request, false, error);
}

static json_t *delete_swarm(Request *request, GError **error)
{
    Graph graph;
    if (!swarm_lock(request, &graph, error))
        return NULL;
    graph_delete(&graph);
    hint_after_commit(request->db, "swarm", request->user.text, graph.id.text);
    return json_null();
}

const Operation swarm_operations[] = {
    { "POST", "/api/swarms", "swarms create", ACCESS_MEMBER, create_swarm,
      "Start a swarm of agents and objects", .body = &declaration_shape, .output = &swarm_shape,
      .status = 201, .transaction = true },
    { "POST", "/api/swarms/declare", "swarms declare", ACCESS_MEMBER, declare_swarm,
      "Start a swarm from a file of YAML or JSON", .upload = true,
      .query = SHAPE({ "rehearsal", FIELD_BOOLEAN, .fallback = "false",
                       .about = "Have the scripted provider stand in for every model." }),
      .output = &swarm_shape, .status = 201, .transaction = true },
    { "POST", "/api/swarms/validate", "swarms validate", ACCESS_MEMBER, validate_swarm,
      "Check such a file, and start nothing", .upload = true, .output = &declaration_shape,
      .audit = AUDIT_NEVER },
    { "GET", "/api/swarms", "swarms list", ACCESS_VIEWER, list_swarms,
      "List your swarms, the newest first", .query = &page_query, .output = &summary_shape,
      .list = true, .tool = true },
    { "GET", "/api/swarms/{id}", "swarms get", ACCESS_VIEWER, get_swarm,
      "Show a swarm as it is now", .output = &swarm_shape, .tool = true },
    { "POST", "/api/swarms/{id}/pause", "swarms pause", ACCESS_MEMBER, pause_swarm,
      "Let work under way finish, and start no more", .output = &swarm_shape, .transaction = true },
    { "POST", "/api/swarms/{id}/resume", "swarms resume", ACCESS_MEMBER, resume_swarm,
      "Go on with the messages that have waited", .output = &swarm_shape, .transaction = true },
    { "POST", "/api/swarms/{id}/rehearse", "swarms rehearse", ACCESS_MEMBER, rehearse_swarm,
      "Start a copy that calls no model and spends nothing", .output = &swarm_shape, .status = 201,
      .transaction = true },
    { "DELETE", "/api/swarms/{id}", "swarms delete", ACCESS_MEMBER, delete_swarm,
      "Stop a swarm, and delete it with its messages and chats", .transaction = true },
    { 0 },
};
