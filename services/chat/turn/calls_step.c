/* calls_step.c - The step in which a reply's tool calls are made, in order, read-only ones
 * together. */
#include "common/chat/undone.h"
#include "common/log.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/chat/tools/gate.h"
#include "services/chat/turn/boundary.h"
#include "services/chat/turn/call.h"
#include "services/chat/turn/circles.h"
#include "services/chat/turn/hooked.h"
#include "services/chat/turn/pairing.h"

enum { MAX_AT_ONCE = 8 };

typedef struct {
    Turn *turn;
    const PromptMessage *reply;
    GPtrArray *calls; /* of Call: those without a stored result when the step began */
    size_t next;
    Boundaries boundaries;
} Step;

static Call *call_at(const Step *step, size_t index)
{
    return step->calls->pdata[index];
}

static bool is_repeatable(const Call *call)
{
    const Tool *tool = call->tool_call.tool;
    return tool->effect == TOOL_READS && tool->boundary != BOUNDARY_DURABLE_WAIT;
}

/* For a call that an earlier worker began: it looks again, has been waited out, or nobody knows. */
static void take_up(Call *call)
{
    const Tool *tool = call->tool_call.tool;
    call->is_admitted = tool->boundary == BOUNDARY_DURABLE_WAIT && !tool->woken;
    if (call->is_admitted)
        return;
    if (tool->boundary == BOUNDARY_DURABLE_WAIT)
        g_string_append(call->result.text, tool->woken);
    else
        fail(&call->error, APP_ERROR_CONFLICT, OUTCOME_UNKNOWN);
    call->is_settled = true;
}

/* Leaves the call admitted, settled, or neither if its person must be asked. */
static void admit(const Step *step, Call *call)
{
    const Turn *turn = step->turn;
    if (call->is_settled || call->is_admitted)
        return;
    if (g_str_equal(call->id, turn->run->progress.started_call)) {
        take_up(call);
        return;
    }
    GateVerdict verdict = gate_check(&call->tool_call, call->id, turn->is_resumed, &call->error);
    if (verdict != GATE_REFUSED && !hooked_before_tool(call))
        verdict = GATE_REFUSED;
    call->tool_call.max_ms = turn_ms_left(turn);
    if (verdict != GATE_REFUSED && call->tool_call.max_ms <= 0) {
        fail(&call->error, APP_ERROR_TOO_MANY, NOT_RUN ": the run's time is up.");
        verdict = GATE_REFUSED;
    }
    call->is_admitted = verdict == GATE_RUN;
    call->is_settled = verdict == GATE_REFUSED;
}

static bool can_share_batch(const Step *step, size_t index)
{
    Call *call = call_at(step, index);
    if (!call->is_settled && !is_repeatable(call))
        return false;
    admit(step, call);
    return call->is_settled || call->is_admitted;
}

static size_t end_of_batch(const Step *step)
{
    size_t end = step->next;
    while (end < MIN(step->calls->len, step->next + MAX_AT_ONCE) && can_share_batch(step, end))
        end++;
    return MAX(end, step->next + 1);
}

static void *run_call(void *data)
{
    Call *call = data;
    log_set_run(call->tool_call.run->id.text);
    call_run(call);
    return NULL;
}

/* The first call runs on this thread, and so does any for which there is none to be had. */
static void run_batch(const Step *step, size_t end)
{
    GThread *threads[MAX_AT_ONCE] = { 0 };
    for (size_t i = step->next + 1; i < end; i++)
        if (!call_at(step, i)->is_settled)
            threads[i - step->next] = g_thread_try_new("tool", run_call, call_at(step, i), NULL);
    for (size_t i = step->next; i < end; i++) {
        if (threads[i - step->next])
            g_thread_join(threads[i - step->next]);
        else if (!call_at(step, i)->is_settled)
            call_run(call_at(step, i));
    }
}

static bool ask_person(Turn *turn, const Call *call)
{
    const RunReport report = {
        .outcome = OUTCOME_PARKED,
        .wait = { WAIT_APPROVAL, settings.approval_ms, NULL },
        .approval = &(NewApproval){ call->id, call->name, call->arguments },
    };
    return turn_report(turn, &report);
}

/* Stores the intent, so that nobody makes the call a second time. With a wait, parks the run. */
static bool begin(Turn *turn, const Call *call, RunWait wait)
{
    RunProgress *progress = &turn->run->progress;
    g_strlcpy(progress->started_call, call->id, sizeof progress->started_call);
    /* An operation is entered in the audit log by the service that has it. */
    bool is_operation = ((const ToolEntry *)call->tool_call.tool)->path != NULL;
    const RunReport report = {
        .outcome = wait.kind ? OUTCOME_PARKED : OUTCOME_CONTINUES,
        .wait = wait,
        .begins_tool = wait.kind || is_operation ? NULL : call->name,
    };
    return turn_report(turn, &report);
}

/* Loops */

static bool polls(Db *db, const char *name)
{
    const ToolEntry *entry = mcp_is_tool_name(name) ? NULL : registry_find(db, name, NULL);
    return entry && entry->tool.polls;
}

static Footprint footprint_of_row(Db *db, const PGresult *rows, int row)
{
    return (Footprint){
        .step = row_int(rows, row, "step"),
        .tool = row_text(rows, row, "tool"),
        .call_hash = row_text(rows, row, "call_hash"),
        .result_hash = row_text(rows, row, "result_hash"),
        .is_error = row_bool(rows, row, "is_error"),
        .polls = !row_bool(rows, row, "is_error") && polls(db, row_text(rows, row, "tool")),
    };
}

/* Judges the run's calls, the unstored ones included. */
static Circling look_for_circles(const Step *step)
{
    const Run *run = step->turn->run;
    g_autoptr(PGresult) rows = db_query(
        step->turn->db,
        "SELECT * FROM (SELECT tool, call_hash, result_hash, is_error, version,"
        "  count(*) FILTER (WHERE role = 'assistant') OVER (ORDER BY version) AS step"
        "  FROM messages WHERE chat_id = $1 AND turn = $2) m WHERE call_hash IS NOT NULL ORDER BY version",
        DB_ARGS(run->chat.text, DB_INT(run->turn)), NULL);

    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(Footprint));
    for (int row = 0; row < PQntuples(rows); row++) {
        const Footprint footprint = footprint_of_row(step->turn->db, rows, row);
        g_array_append_val(trail, footprint);
    }
    for (size_t i = step->next; i < step->calls->len; i++) {
        const Call *call = call_at(step, i);
        const Footprint footprint = {
            run->progress.steps, call->name,          call->call_hash,
            call->result_hash,   call->error != NULL, !call->error && call->tool_call.tool->polls
        };
        g_array_append_val(trail, footprint);
    }
    return circles_judge((const Footprint *)trail->data, trail->len);
}

/* Decides, as the last results are about to be stored, how the loop goes on. */
static char *close_step(Step *step, RunReport *report)
{
    const Circling circling = look_for_circles(step);
    step->turn->must_compact |= step->boundaries.compacts;
    step->turn->lineup->can_recall |= step->boundaries.remembers;

    if (circling.stops) {
        report->outcome = OUTCOME_FAILED;
        return g_strdup_printf(
            "The agent was stopped because it has %s, despite a warning. Tell it how to go on.",
            circling.pattern);
    }
    if (circling.pattern)
        g_string_append_printf(
            call_at(step, step->calls->len - 1)->shown,
            "\n\n[Warning: you have %s. Change your approach, or stop and say what is in the way.]",
            circling.pattern);
    /* A heartbeat's alert and a mission's outcome are read from a reply that calls nothing. */
    bool has_answer =
        origin_converses(step->turn->run->origin) && !text_is_blank(step->reply->text);
    if (boundaries_end_turn(&step->boundaries, has_answer))
        report->outcome = OUTCOME_COMPLETED;
    return NULL;
}

static bool store_results(Step *step, size_t end)
{
    for (size_t i = step->next; i < end; i++) {
        Call *call = call_at(step, i);
        call_seal(call);
        boundaries_add(&step->boundaries, call->tool_call.tool, !call->error);
    }

    NewMessage results[MAX_AT_ONCE];
    RunReport report = { .outcome = OUTCOME_CONTINUES, .messages = results };
    g_autofree char *cause = end == step->calls->len ? close_step(step, &report) : NULL;
    report.cause = cause;
    for (size_t i = step->next; i < end; i++)
        results[report.n_messages++] = call_message(call_at(step, i));

    bool goes_on = turn_report(step->turn, &report);
    for (; step->next < end; step->next++)
        g_clear_pointer(&step->calls->pdata[step->next], call_free);
    return goes_on;
}

/* An error that says nothing about the call, and must not become its result. */
static const GError *find_interruption(const Step *step, size_t end)
{
    for (size_t i = step->next; i < end; i++) {
        const Call *call = call_at(step, i);
        if (error_is(call->error, APP_ERROR_CANCELLED) ||
            (error_is(call->error, APP_ERROR_UNAVAILABLE) && !call->is_admitted))
            return call->error;
    }
    return NULL;
}

static bool advance(Step *step)
{
    Turn *turn = step->turn;
    Call *first = call_at(step, step->next);
    g_autoptr(GError) cancelled = NULL;
    if (!cancel_sleep(turn->cancel, 0, &cancelled))
        return turn_abandon(turn, cancelled);

    admit(step, first);
    if (!first->is_settled && !first->is_admitted)
        return ask_person(turn, first);
    if (!first->is_settled && first->tool_call.tool->effect != TOOL_READS &&
        !begin(turn, first, (RunWait){ 0 }))
        return false;

    size_t end = end_of_batch(step);
    run_batch(step, end);
    const GError *interruption = find_interruption(step, end);
    if (interruption)
        return turn_abandon(turn, interruption);
    if (first->result.wait.kind && !first->error)
        return begin(turn, first, first->result.wait);
    return store_results(step, end);
}

bool calls_step(Turn *turn, const PromptMessage *reply, size_t n_answered)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(call_free);
    for (size_t i = n_answered; i < json_array_size(reply->tool_calls); i++)
        g_ptr_array_add(calls, call_new(turn, json_array_get(reply->tool_calls, i)));

    Step step = {
        .turn = turn, .reply = reply, .calls = calls, .boundaries.needs_model = n_answered > 0
    };
    while (step.next < calls->len)
        if (!advance(&step))
            return false;
    return true;
}
