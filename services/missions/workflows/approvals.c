/* approvals.c - Steps that wait for their person. None of these is a tool, so no agent decides. */
#include "common/api/page.h"
#include "common/text.h"
#include "services/missions/workflows/frame.h"
#include "services/missions/workflows/operations.h"
#include "services/missions/workflows/runs.h"

#define SELECT_APPROVALS                                                                           \
    "SELECT a.id, a.run_id, r.name AS workflow, a.step, a.question, a.started_at AS created_at,"   \
    " a.id AS _cursor FROM workflow_approvals a JOIN workflow_runs r ON r.id = a.run_id"

static const Shape approval_shape = {
    .name = "WorkflowApproval",
    .columns = "id workflow step question",
    .fields = FIELDS(ID_FIELD, { "run_id", FIELD_ID, .about = "The run that waits." },
                     { "workflow", FIELD_TEXT, .about = "Its workflow's name." },
                     { "step", FIELD_TEXT, .about = "The step's id in the definition." },
                     { "question", FIELD_TEXT, .about = "What is to be approved, as Markdown." },
                     CREATED_FIELD),
};

static const Shape decision_input = {
    .fields = FIELDS({ "note", FIELD_TEXT, .max = 4000, .fallback = "\"\"",
                       .about = "It becomes part of the step's result." }),
};

static json_t *list_approvals(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_APPROVALS " WHERE a.owner_id = $3 AND a.id > " SQL_AFTER_CURSOR
                                       " ORDER BY a.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_approval(Request *request, GError **error)
{
    return db_query_record(request->db, SELECT_APPROVALS " WHERE a.id = $1 AND a.owner_id = $2",
                           DB_ARGS(request->id.text, request->user.text), "approval", error);
}

static Node *lock_waiting(Request *request, Graph *graph, GError **error)
{
    g_autoptr(PGresult) own = db_query_one(
        request->db,
        "SELECT graph_id FROM nodes WHERE id = $1 AND owner_id = $2 AND data ? 'asks_person'",
        DB_ARGS(request->id.text, request->user.text), "approval", error);
    if (!own || !graph_lock(request->db, row_text(own, 0, "graph_id"), graph, error))
        return NULL;
    g_autoptr(Node) node = node_read(graph, request->id.text, error);
    if (node && !node_is(node, "waiting"))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "That was already decided, or its run has ended.");
    return g_steal_pointer(&node);
}

static json_t *decide(Request *request, bool approves, GError **error)
{
    Graph graph;
    g_auto(Frame) frame = { 0 };
    g_autoptr(Node) node = lock_waiting(request, &graph, error);
    if (!node || !frame_load(&graph, node, &frame, error))
        return NULL;

    const char *note = request_text(request, "note");
    g_autofree char *verdict = g_strjoin(": ", approves ? "Approved" : "Rejected",
                                         text_is_blank(note) ? NULL : note, NULL);
    bool is_taken = approves || json_get_bool(frame.step, "goes_on")
                        ? node_complete(&graph, node->id, verdict, error)
                        : node_fail(&graph, node->id, "refused", verdict, error);
    return is_taken ? workflow_run_answer(request, &graph, error) : NULL;
}

static json_t *approve(Request *request, GError **error)
{
    return decide(request, true, error);
}

static json_t *reject(Request *request, GError **error)
{
    return decide(request, false, error);
}

const Operation workflow_approval_operations[] = {
    { "GET", "/api/workflow-approvals", "workflow-approvals list", ACCESS_VIEWER, list_approvals,
      "List the workflows' steps that wait for you", .query = &page_query,
      .output = &approval_shape, .list = true },
    { "GET", "/api/workflow-approvals/{id}", "workflow-approvals get", ACCESS_VIEWER, get_approval,
      "Show one, with its whole question", .output = &approval_shape },
    { "POST", "/api/workflow-approvals/{id}/approve", "workflow-approvals approve", ACCESS_MEMBER,
      approve, "Approve a step, so that its run goes on", .body = &decision_input,
      .output = &workflow_run_shape, .transaction = true },
    { "POST", "/api/workflow-approvals/{id}/reject", "workflow-approvals reject", ACCESS_MEMBER,
      reject, "Reject a step, which fails its run unless the step says otherwise",
      .body = &decision_input, .output = &workflow_run_shape, .transaction = true },
    { 0 },
};
