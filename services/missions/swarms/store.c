#include "services/missions/swarms/store.h"

#include "common/hint.h"
#include "common/settings.h"
#include "services/missions/swarms/gate.h"
#include "services/missions/swarms/reconcile.h"

enum { MAX_SWARMS_EACH = 200, REPLAY_BATCH = 100 };

bool swarm_check_own(const Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT FROM swarms WHERE id = $1 AND owner_id = $2",
                     DB_ARGS(request->id.text, request->user.text), "swarm", error);
    return rows != NULL;
}

bool swarm_lock(const Request *request, Graph *graph, GError **error)
{
    return swarm_check_own(request, error) &&
           graph_lock(request->db, request->id.text, graph, error);
}

char *swarm_name(const Graph *graph, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(graph->db, "SELECT name FROM swarms WHERE id = $1",
                                            DB_ARGS(graph->id.text), "swarm", error);
    return rows ? g_strdup(row_text(rows, 0, "name")) : NULL;
}

static PGresult *read_swarm(const Graph *graph, GError **error)
{
    return db_query_one(
        graph->db,
        "SELECT name, project_id, rehearsal, seed_seq, seq, state FROM swarms WHERE id = $1",
        DB_ARGS(graph->id.text), "swarm", error);
}

static char *state_text(const SwarmState *state)
{
    json_auto_t *json = state_json(state);
    return json_format(json);
}

static json_t *declaration_of(const char *name, const char *project_id, bool rehearsal,
                              json_t *state)
{
    json_t *declaration =
        json_pack("{ss ss* sb}", "name", name, "project_id", project_id, "rehearsal", rehearsal);
    json_object_update(declaration, state);
    return declaration;
}

/* Rights */

typedef struct {
    Db *db;
    const char *person_id;
    json_t *found; /* ids, by what they were asked for as */
} Rights;

static void rights_clear(Rights *rights)
{
    json_decref(rights->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rights, rights_clear)

/* Of agents with one name, the person's own is meant. */
static bool look_up_agent(Rights *rights, const char *reference, GError **error)
{
    bool is_id = g_uuid_string_is_valid(reference);
    g_autoptr(PGresult) rows = db_query(
        rights->db,
        "SELECT id, owner_id = $1 AS is_own FROM agents a WHERE (id = $2 OR lower(name) = lower($3))"
        " AND may(a, $1, 'participate') ORDER BY is_own DESC LIMIT 2",
        DB_ARGS(rights->person_id, is_id ? reference : NULL, is_id ? NULL : reference), error);
    if (!rows)
        return false;
    if (PQntuples(rows) == 0)
        return fail(error, APP_ERROR_INVALID, "There is no agent %s that you may use.", reference);
    if (PQntuples(rows) > 1 && !row_bool(rows, 0, "is_own"))
        return fail(error, APP_ERROR_INVALID, "Several agents are named %s. Give an id.",
                    reference);

    json_auto_t *id = row_value(rows, 0, "id");
    json_object_set(rights->found, reference, id);
    json_object_set(rights->found, json_string_value(id), id);
    return true;
}

static bool find_agent(void *data, const char *reference, Id *id, GError **error)
{
    Rights *rights = data;
    if (!json_object_get(rights->found, reference) && !look_up_agent(rights, reference, error))
        return false;
    *id = id_from(json_get_text(rights->found, reference));
    return true;
}

static Gate gate_for(Rights *rights)
{
    return (Gate){ (size_t)settings.swarm_agents, find_agent, rights };
}

static bool check_project(Db *db, const char *person_id, const char *project_id, GError **error)
{
    if (!project_id)
        return true;
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT FROM projects p WHERE id = $2 AND may(p, $1, 'participate') FOR KEY SHARE",
        DB_ARGS(person_id, project_id), error);
    return rows && (PQntuples(rows) > 0 ||
                    fail(error, APP_ERROR_INVALID, "There is no project %s that you take part in.",
                         project_id));
}

/* Starting */

static SwarmState *admit_seed(Db *db, const char *person_id, json_t *declaration, GArray *effects,
                              GError **error)
{
    g_auto(Rights) rights = { db, person_id, json_object() };
    const Gate gate = gate_for(&rights);
    g_autoptr(SwarmState) state = gate_admit_seed(&gate, declaration, effects, error);
    return state && check_project(db, person_id, json_get_text(declaration, "project_id"), error)
               ? g_steal_pointer(&state)
               : NULL;
}

json_t *swarm_check(Db *db, const char *person_id, json_t *declaration, GError **error)
{
    g_autoptr(GArray) effects = effects_new();
    g_autoptr(SwarmState) state = admit_seed(db, person_id, declaration, effects, error);
    if (!state)
        return NULL;
    json_auto_t *json = state_json(state);
    return declaration_of(json_get_text(declaration, "name"),
                          json_get_text(declaration, "project_id"),
                          json_get_bool(declaration, "rehearsal"), json);
}

/* The lock keeps requests that come together from all finding room. */
static bool check_room(Db *db, const char *person_id, GError **error)
{
    db_defer(db, "SELECT pg_advisory_xact_lock(hashtext('covey swarms ' || $1))",
             DB_ARGS(person_id), NULL);
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT count(*) FROM swarms WHERE owner_id = $1", DB_ARGS(person_id), error);
    if (rows && row_int(rows, 0, "count") >= MAX_SWARMS_EACH)
        return fail(error, APP_ERROR_TOO_MANY,
                    "A person may have at most %d swarms, rehearsals included. Delete one first.",
                    MAX_SWARMS_EACH);
    return rows != NULL;
}

bool swarm_create(Db *db, const char *person_id, json_t *declaration, Id *id, GError **error)
{
    if (!check_room(db, person_id, error))
        return false;

    g_autoptr(GArray) effects = effects_new();
    g_autoptr(SwarmState) state = admit_seed(db, person_id, declaration, effects, error);
    if (!state)
        return false;

    *id = id_new();
    const char *project_id = json_get_text(declaration, "project_id");
    const NewGraph new_graph = { id->text, person_id, ORIGIN_SWARM, .width = 1,
                                 .project_id = project_id };
    Graph graph;
    if (!graph_open(db, &new_graph, &graph, error))
        return false;

    g_autofree char *seed = state_text(state);
    db_defer(db,
             "INSERT INTO swarms (id, owner_id, name, project_id, rehearsal, seed, state, options)"
             " VALUES ($1, $2, $3, $4, $5, $6, $6, '{}')",
             DB_ARGS(id->text, person_id, json_get_text(declaration, "name"), project_id,
                     DB_BOOL(json_get_bool(declaration, "rehearsal")), seed),
             NULL);
    hint_after_commit(db, "swarm", person_id, id->text);
    return reconcile(&graph, &(Change){ project_id, .after = state, .effects = effects }, error);
}

/* The overlay */

static void append_to_log(const Graph *graph, int64_t last_seq, const json_t *ops,
                          const SwarmState *state)
{
    g_autofree char *list = json_format(ops);
    g_autofree char *text = state_text(state);
    db_defer(
        graph->db,
        "INSERT INTO swarm_overlay (swarm_id, seq, op, payload) SELECT $1, $2 + n, op ->> 'op',"
        " op -> 'payload' FROM json_array_elements($3) WITH ORDINALITY ops (op, n)",
        DB_ARGS(graph->id.text, DB_INT(last_seq), list), NULL);
    db_defer(graph->db, "UPDATE swarms SET seq = seq + $2, state = $3 WHERE id = $1",
             DB_ARGS(graph->id.text, DB_INT((int64_t)json_array_size(ops)), text), NULL);
    hint_after_commit(graph->db, "swarm", graph->owner.text, graph->id.text);
}

bool swarm_apply(const Graph *graph, const json_t *ops, GError **error)
{
    g_autoptr(PGresult) swarm = read_swarm(graph, error);
    if (!swarm)
        return false;
    int64_t seq = row_int(swarm, 0, "seq");
    if (seq - row_int(swarm, 0, "seed_seq") + (int64_t)json_array_size(ops) > MAX_LOG_LENGTH)
        return fail(error, APP_ERROR_CONFLICT,
                    "A swarm's log holds at most %d operations. Make a checkpoint first.",
                    MAX_LOG_LENGTH);

    json_auto_t *stored = row_value(swarm, 0, "state");
    g_autoptr(SwarmState) before = state_new(stored);
    g_autoptr(SwarmState) after = state_new(stored);
    g_autoptr(GArray) effects = effects_new();
    g_auto(Rights) rights = { graph->db, graph->owner.text, json_object() };
    const Gate gate = gate_for(&rights);
    json_auto_t *admitted = gate_admit(&gate, after, ops, effects, error);
    if (!admitted)
        return false;

    append_to_log(graph, seq, admitted, after);
    return reconcile(graph, &(Change){ row_text(swarm, 0, "project_id"), before, after, effects },
                     error);
}

/* Snapshots */

static bool fold_batch(const Graph *graph, Fold *fold, int64_t after, int64_t through,
                       GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        graph->db,
        "SELECT op, payload FROM swarm_overlay WHERE swarm_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq",
        DB_ARGS(graph->id.text, DB_INT(after), DB_INT(through)), error);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_auto_t *payload = row_value(rows, row, "payload");
        if (!fold_apply(fold, row_text(rows, row, "op"), payload, error))
            return false;
    }
    return rows != NULL;
}

static json_t *replay(const Graph *graph, int64_t first, int64_t seq, GError **error)
{
    json_auto_t *row = db_query_record(graph->db, "SELECT seed FROM swarms WHERE id = $1",
                                       DB_ARGS(graph->id.text), "swarm", error);
    if (!row)
        return NULL;
    g_autoptr(SwarmState) state = state_new(json_object_get(row, "seed"));
    Fold fold = { state, .max_agents = SIZE_MAX };
    for (int64_t done = first; done < seq; done += REPLAY_BATCH)
        if (!fold_batch(graph, &fold, done, MIN(done + REPLAY_BATCH, seq), error))
            return NULL;
    return state_json(state);
}

static json_t *state_at(const Graph *graph, const PGresult *swarm, int64_t seq, GError **error)
{
    int64_t first = row_int(swarm, 0, "seed_seq");
    int64_t last = row_int(swarm, 0, "seq");
    if (seq == SEQ_LAST)
        return row_value(swarm, 0, "state");
    if (seq < first || seq > last)
        return fail_null(error, APP_ERROR_INVALID,
                         "seq must be from %" G_GINT64_FORMAT ", the seed, to %" G_GINT64_FORMAT
                         ".",
                         first, last);
    return replay(graph, first, seq, error);
}

json_t *swarm_snapshot(const Graph *graph, int64_t seq, GError **error)
{
    g_autoptr(PGresult) swarm = read_swarm(graph, error);
    json_auto_t *state = swarm ? state_at(graph, swarm, seq, error) : NULL;
    return state ? declaration_of(row_text(swarm, 0, "name"), row_text(swarm, 0, "project_id"),
                                  row_bool(swarm, 0, "rehearsal"), state)
                 : NULL;
}

bool swarm_checkpoint(const Graph *graph, int64_t seq, GError **error)
{
    g_autoptr(PGresult) swarm = read_swarm(graph, error);
    json_auto_t *state = swarm ? state_at(graph, swarm, seq, error) : NULL;
    if (!state)
        return false;

    g_autofree char *seed = json_format(state);
    db_defer(
        graph->db,
        "WITH dropped AS (DELETE FROM swarm_overlay WHERE swarm_id = $1 AND seq <= $2)"
        " UPDATE swarms SET seed_seq = $2, seed = $3 WHERE id = $1",
        DB_ARGS(graph->id.text, DB_INT(seq == SEQ_LAST ? row_int(swarm, 0, "seq") : seq), seed),
        NULL);
    hint_after_commit(graph->db, "swarm", graph->owner.text, graph->id.text);
    return true;
}
