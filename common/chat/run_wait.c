/* run_wait.c - How a parked run's wait ends, and what becomes of calls that a run leaves open. */
#include "common/chat/run_state.h"
#include "common/chat/undone.h"
#include "common/event.h"
#include "common/text.h"

#define OVERTAKEN UNDONE_SKIPPED " It follows."
#define STOPPED_MIDWAY                                                                             \
    UNDONE_MIDWAY "the call was interrupted, outcome unknown. Check before you repeat it."

enum { QUOTED_CHARS = 4000 };

void run_wake(Db *db, RunState *state)
{
    state->chat.version++;
    db_defer(db,
             "UPDATE runs r SET status = 'queued', waiting_for = NULL, notice = NULL, version = $2,"
             " deadline = in_ms($3) WHERE id = $1" RETURNING_RUN,
             DB_ARGS(state->id.text, DB_INT(state->chat.version), PICKUP_MS), run_announce);
}

/* Gives its open calls the result why_not; the first gets answer instead, if there is one. */
static bool close_calls(Db *db, RunState *state, const char *why_not, const char *answer,
                        GError **error)
{
    g_autoptr(PGresult) calls = db_query(
        db,
        "SELECT call->>'id' AS id, call->>'name' AS name FROM (SELECT version, tool_calls FROM messages"
        "  WHERE chat_id = $1 AND turn = $2 AND role = 'assistant' ORDER BY version DESC LIMIT 1) step,"
        " json_array_elements(tool_calls) WITH ORDINALITY c (call, position)"
        " WHERE NOT EXISTS (SELECT FROM messages"
        "  WHERE chat_id = $1 AND version > step.version AND call_id = call->>'id')"
        " ORDER BY position",
        DB_ARGS(state->chat.id.text, DB_INT(state->turn)), error);

    for (int row = 0; row < PQntuples(calls); row++) {
        const char *id = row_text(calls, row, "id");
        bool is_answered = answer && row == 0;
        bool had_begun = !run_is(state, "waiting") && g_str_equal(id, state->progress.started_call);
        const char *failure = had_begun ? STOPPED_MIDWAY : why_not;
        const NewMessage result = {
            .run_id = state->id.text,
            .turn = state->turn,
            .role = "tool",
            .text = is_answered ? answer : failure,
            .call_id = id,
            .tool = row_text(calls, row, "name"),
            .is_error = !is_answered,
        };
        message_add(db, &state->chat, &result);
    }
    return calls != NULL;
}

void run_dismiss_coding_agent(Db *db, const RunState *state)
{
    if (g_str_has_prefix(state->progress.started_call, CODING_MARK))
        chat_abandon_runs(db, &state->chat, state->id.text);
}

bool run_overtake(Db *db, RunState *state, GError **error)
{
    run_dismiss_coding_agent(db, state);
    return close_calls(db, state, OVERTAKEN, NULL, error);
}

bool run_withdraw(Db *db, RunState *state, GError **error)
{
    if (state->progress.steps == 0)
        return true;
    approval_close(db, &state->chat, "withdrawn");
    return close_calls(db, state, UNDONE_STOPPED, NULL, error);
}

static void mark_completed(Db *db, RunState *state)
{
    state->chat.version++;
    db_defer(db,
             "UPDATE runs r SET status = 'completed', finished_at = now(), waiting_for = NULL,"
             " notice = NULL, deadline = NULL, version = $2 WHERE id = $1" RETURNING_RUN,
             DB_ARGS(state->id.text, DB_INT(state->chat.version)), run_announce);
}

static void complete(Db *db, RunState *state)
{
    mark_completed(db, state);
    event_runs_ended(db, state->chat.id.text, state->chat.version - 1);
    approval_close(db, &state->chat, "withdrawn");
    if (state->others_open)
        run_advance(db, &state->chat);
}

void run_answer(Db *db, RunState *state, const char *text)
{
    const NewMessage reply = {
        .run_id = state->id.text, .turn = state->turn, .role = "assistant", .text = text
    };
    message_add(db, &state->chat, &reply);
    run_deliver_message(db, state, &reply);
    mark_completed(db, state);
    chat_save(db, &state->chat);
}

bool run_hear(Db *db, RunState *state, const char *answer, GError **error)
{
    g_autofree char *quoted = answer ? text_summary(answer, QUOTED_CHARS) : NULL;
    g_autofree char *result = answer ? g_strconcat("The person answered: ", quoted, NULL) : NULL;
    if (answer ? !close_calls(db, state, OVERTAKEN, result, error)
               : !run_overtake(db, state, error))
        return false;

    if (answer)
        run_wake(db, state);
    else
        complete(db, state);
    return true;
}

bool run_end_wait_for_workers(Db *db, const char *id, GError **error)
{
    RunState state;
    if (!run_lock(db, NULL, id, &state, error))
        return false;
    if (state.wants_workers) {
        run_wake(db, &state);
        chat_save(db, &state.chat);
    }
    return true;
}

static bool try_wake(Db *db, void *id, GError **error)
{
    RunState state;
    if (!run_lock(db, NULL, id, &state, error))
        return false;
    if (run_is(&state, "waiting") && state.overdue) {
        approval_close(db, &state.chat, "expired");
        run_wake(db, &state);
        chat_save(db, &state.chat);
    }
    return true;
}

bool run_wake_due(Db *db, GError **error)
{
    return run_sweep(db, "SELECT id FROM runs WHERE status = 'waiting' AND deadline < now()",
                     try_wake, error);
}
