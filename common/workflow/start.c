#include "common/workflow/start.h"

#include "common/hint.h"

/* The lock has a statement of its own. One that waited for it would judge the version that was
 * there before, and another that nobody has accepted would then be run. */
static PGresult *find_runnable(Db *db, const char *workflow_id, const char *person_id,
                               const char *agent_id, GError **error)
{
    db_defer(db, "SELECT FROM workflows w WHERE id = $1 AND may_see(w, $2) FOR SHARE",
             DB_ARGS(workflow_id, person_id), NULL);
    g_autoptr(PGresult) rows = db_query_one(
        db,
        "SELECT name, workflow_problem(id, $2, $3) AS problem, EXISTS (TABLE emergency_stop) AS is_stopped"
        " FROM workflows w WHERE id = $1 AND may_see(w, $2)",
        DB_ARGS(workflow_id, person_id, agent_id), "workflow", error);
    if (rows && row_text(rows, 0, "problem"))
        return fail_null(error, APP_ERROR_CONFLICT, "%s", row_text(rows, 0, "problem"));
    return g_steal_pointer(&rows);
}

bool workflow_check(Db *db, const char *workflow_id, const char *person_id, const char *agent_id,
                    GError **error)
{
    g_autoptr(PGresult) workflow = find_runnable(db, workflow_id, person_id, agent_id, error);
    return workflow != NULL;
}

/* The workflow is still locked, so this is the version that was checked. */
static void store(const Graph *graph, const NewWorkflowRun *run)
{
    db_defer(
        graph->db,
        "INSERT INTO workflow_runs (id, owner_id, workflow_id, version, name, definition, plan,"
        " outline, source, input, agent_ids)"
        " SELECT $1, $2, id, version, name, definition, plan->'steps', outline, $4, $5,"
        " (SELECT coalesce(jsonb_object_agg(wanted, workflow_agent(wanted, $2, $6)), '{}')"
        "  FROM jsonb_object_keys(plan->'agents') wanted) FROM workflows WHERE id = $3",
        DB_ARGS(graph->id.text, graph->owner.text, run->workflow_id, run->source, run->input ?: "",
                run->agent_id),
        NULL);
    hint_after_commit(graph->db, "workflow", graph->owner.text, graph->id.text);
}

bool workflow_start(Db *db, const NewWorkflowRun *run, Graph *graph, GError **error)
{
    if (run->input && g_utf8_strlen(run->input, -1) > MAX_WORKFLOW_INPUT_CHARS)
        return fail(error, APP_ERROR_INVALID,
                    "A workflow's input may be at most %d characters long.",
                    MAX_WORKFLOW_INPUT_CHARS);

    const char *person_id = run->origin->person.text;
    g_autoptr(PGresult) workflow =
        find_runnable(db, run->workflow_id, person_id, run->agent_id, error);
    if (!workflow)
        return false;
    if (row_bool(workflow, 0, "is_stopped"))
        return fail(error, APP_ERROR_CONFLICT,
                    "No workflow can start until an admin lifts the emergency stop.");

    Id id = id_new();
    const NewGraph new_graph = { id.text, person_id, ORIGIN_WORKFLOW, .width = WORKFLOW_WIDTH };
    if (!graph_open(db, &new_graph, graph, error))
        return false;
    store(graph, run);

    json_auto_t *frame = json_pack("{s:s, s:s}", "step", "", "scope", "");
    const NewNode whole = { run->origin, row_text(workflow, 0, "name"), .data = frame };
    return node_add(graph, &whole, &(Id){ 0 }, error);
}
