#include "services/chat/coding/step.h"

#include "common/sandbox/parcel.h"
#include "common/sandbox/sandbox.h"
#include "common/settings.h"
#include "services/chat/coding/metering.h"
#include "services/chat/coding/order.h"
#include "services/chat/coding/permission.h"
#include "services/chat/tools/edits.h"
#include "services/chat/tools/swarm_msg.h"
#include "services/chat/turn/hooked.h"

#define CHANGED                                                                                    \
    "The coding agent was stopped, because the chat's mode or sharing, or the agent's settings, "  \
    "changed while it worked. Send a message to let it go on."

enum {
    CHECK_MS = 1000,          /* how often its limits, budget and rights are looked at */
    KEEP_MS = 30 * 60 * 1000, /* how long the sandbox waits for the next worker */
    SANDBOX_PATIENCE_MS = 15 * 1000,
    SANDBOX_RETRY_MS = 250,
};

bool coding_has_begun(const Run *run)
{
    return g_str_has_prefix(run->progress.started_call, CODING_MARK);
}

static bool is_coding(const Candidate *candidate)
{
    return candidate->coding_agent && !candidate->unusable;
}

bool coding_is_due(const Turn *turn)
{
    return is_coding(turn_candidate(turn)) && !turn->run->compacts;
}

/* The sandbox */

/* A reading may be repeated, so it waits out a short outage. Consumes the label. */
static json_t *ask(const Turn *turn, const char *verb, json_t *label, Cancel *cancel,
                   GError **error)
{
    json_auto_t *sent = label;
    json_object_set_new(sent, "run", json_string(turn->run->id.text));
    parcel_name_tree(sent, &turn->lineup->folder);
    for (int64_t until = time_after_ms(SANDBOX_PATIENCE_MS);;) {
        g_autoptr(GError) cause = NULL;
        json_t *answer = sandbox_ask_coding(&turn->lineup->folder, verb, sent, cancel, &cause);
        if (answer)
            return answer;
        bool is_away = error_is(cause, APP_ERROR_UNAVAILABLE);
        if (!is_away || !g_str_equal(verb, "read") || time_left_ms(until) <= 0)
            return fail_null(error, is_away ? APP_ERROR_UPSTREAM : cause->code, "%s",
                             cause->message);
        if (!cancel_sleep(cancel, SANDBOX_RETRY_MS, error))
            return NULL;
    }
}

static json_t *reading(const Stint *stint, int64_t wait_ms, int64_t keep_ms)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "number", (json_int_t)stint->n_stored, "text_at",
                     (json_int_t)stint->text->len, "reasoning_at",
                     (json_int_t)stint->reasoning->len, "wait_ms", (json_int_t)wait_ms, "keep_ms",
                     (json_int_t)MIN(keep_ms, G_MAXINT));
}

static void stop_watching(Stint *stint)
{
    if (stint->is_watched)
        edits_end(&stint->as_call);
    stint->is_watched = false;
}

/* Returns once the agent can change nothing more. */
static void end_errand(Stint *stint)
{
    if (coding_has_begun(stint->turn->run))
        json_decref(ask(stint->turn, "end", json_object(), NULL, NULL));
    stop_watching(stint);
}

/* Endings. Like all that follows, they return whether the stint goes on. */

static bool give_up(Stint *stint, const GError *cause)
{
    RunReport report = { .outcome = OUTCOME_INTERRUPTED };
    if (stint->scrubber)
        scrubber_apply(stint->scrubber, stint->text);
    report.partial_text = hooked_holds_replies(stint->turn) ? NULL : stint->text->str;
    if (error_is(cause, APP_ERROR_UNAVAILABLE))
        return turn_abandon(stint->turn, cause);
    if (error_is(cause, APP_ERROR_CANCELLED))
        return stint_report(stint, &report);

    end_errand(stint);
    g_autoptr(GString) words = g_string_new(cause->message);
    if (stint->scrubber)
        scrubber_apply(stint->scrubber, words);
    report.outcome = OUTCOME_FAILED;
    report.cause = words->str;
    report.budget_refusal = error_budget_refusal(cause);
    return stint_report(stint, &report);
}

static bool explain_end(const Stint *stint, const json_t *end, GError **error)
{
    const CodingAgent *agent = turn_candidate(stint->turn)->coding_agent;
    const char *problem = json_get_text(end, "error");
    if (problem && !json_get_bool(end, "has_started") && agent->install)
        return fail(error, APP_ERROR_UPSTREAM,
                    "%s\nIf it is not installed, an admin can run this where the sandbox is: %s",
                    problem, agent->install);
    if (problem)
        return fail(error, APP_ERROR_UPSTREAM, "%s", problem);
    if (json_has_text(end, "reason", "refusal"))
        return fail(error, APP_ERROR_UPSTREAM, "%s refused to go on.", agent->label);
    if (json_has_text(end, "reason", "cancelled"))
        return fail(error, APP_ERROR_UPSTREAM, "%s gave the turn up.", agent->label);
    return true;
}

static bool conclude(Stint *stint, const json_t *end)
{
    /* To the program, a cap is an error of its provider's, which it may have put into a reply. */
    g_autoptr(GError) cause = NULL;
    if (!metering_check(stint, &cause) || !explain_end(stint, end, &cause))
        return give_up(stint, cause);

    RunReport report = { .outcome = OUTCOME_COMPLETED };
    if (json_has_text(end, "reason", "max_turn_requests")) {
        report.outcome = OUTCOME_FAILED;
        report.cause = "The coding agent reached its own limit of steps. Send a message to let it "
                       "go on.";
    }
    stop_watching(stint);
    stint_store_last(stint, json_has_text(end, "reason", "max_tokens"), &report);
    return false;
}

static bool park(Stint *stint, const json_t *question, json_t *decision)
{
    g_autoptr(GError) cause = NULL;
    json_t *label = reading(stint, 0, (int64_t)settings.approval_ms + KEEP_MS);
    json_object_update(label, decision);
    json_auto_t *kept = ask(stint->turn, "read", label, stint->turn->cancel, &cause);
    if (!kept)
        return give_up(stint, cause);

    if (stint->is_watched && json_get_bool(kept, "is_writing"))
        edits_note_gap(&stint->as_call);
    stop_watching(stint);
    RunReport report = {
        .outcome = OUTCOME_PARKED,
        .wait = { WAIT_APPROVAL, settings.approval_ms, NULL },
        .approval = &(NewApproval){ json_get_text(question, "id"), json_get_text(question, "name"),
                                    json_object_get(question, "arguments") },
    };
    return stint_report(stint, &report);
}

/* Following */

/* Puts the decision into the next request. */
static bool decide(Stint *stint, const json_t *question, json_t *decision)
{
    g_autoptr(GError) refusal = NULL;
    stint_scrub(stint, json_object_get(question, "arguments"));
    if (permission_check(stint->turn, question, &refusal) == GATE_ASK)
        return park(stint, question, decision);
    if (error_is(refusal, APP_ERROR_UNAVAILABLE) || error_is(refusal, APP_ERROR_CANCELLED))
        return give_up(stint, refusal);
    json_object_update_new(decision,
                           json_pack("{s:s?, s:s*}", "decides", json_get_text(question, "id"),
                                     "refusal", refusal ? error_detail(refusal) : NULL));
    return true;
}

/* The same for what a swarm's member asks with swarm-msg. */
static void answer_command(const Stint *stint, const json_t *question, json_t *decision)
{
    SwarmCommand command = { &stint->as_call, time_after_ms(turn_ms_left(stint->turn)) };
    g_autofree char *answer = sandbox_find_answer(swarm_msg_answer, &command, question);
    json_object_set_new(decision, "answer", json_string(answer));
}

/* A process's folder and network are fixed as it starts, so it cannot go on under others. */
static bool check_seat(Stint *stint, GError **error)
{
    Turn *turn = stint->turn;
    if (time_left_ms(stint->checked_at) > -CHECK_MS)
        return true;
    stint->checked_at = g_get_monotonic_time();
    if (!lineup_refresh_rights(turn->lineup, turn->db, turn->run, error))
        return false;
    const Seat now = seat_of(turn);
    return g_str_equal(now.mark, stint->seat.mark) ? seat_check(turn, error)
                                                   : fail(error, APP_ERROR_CONFLICT, CHANGED);
}

static bool follow(Stint *stint, json_t *decision)
{
    Turn *turn = stint->turn;
    g_autoptr(GError) cause = NULL;
    if (!metering_check(stint, &cause) || !turn_check_limits(turn, &cause) ||
        !check_seat(stint, &cause))
        return give_up(stint, cause);

    json_t *label = reading(stint, CHECK_MS, KEEP_MS);
    json_object_update(label, decision);
    json_object_clear(decision);
    json_auto_t *news = ask(turn, "read", label, turn->cancel, &cause);
    if (!news)
        return give_up(stint, cause);

    if (!stint->replay && json_get_text(news, "session")) {
        json_auto_t *replay = json_pack("{s:O}", "session", json_object_get(news, "session"));
        stint->replay = json_format(replay);
    }
    if (json_object_get(news, "command_question"))
        answer_command(stint, json_object_get(news, "command_question"), decision);
    if (json_object_get(news, "records"))
        return stint_store(stint, json_object_get(news, "records"));
    stint_show(stint, news);
    if (json_object_get(news, "end"))
        return conclude(stint, json_object_get(news, "end"));
    if (json_object_get(news, "question"))
        return decide(stint, json_object_get(news, "question"), decision);
    return true;
}

/* Beginning */

/* The mark is stored first, so that nobody hands the turn over a second time. */
static bool hand_over(Stint *stint)
{
    Turn *turn = stint->turn;
    g_autoptr(GError) cause = NULL;
    json_auto_t *order = order_make(turn, &stint->seat, &cause);
    if (!order)
        return give_up(stint, cause);
    RunProgress *progress = &turn->run->progress;
    g_strlcpy(progress->started_call, stint->seat.mark, sizeof progress->started_call);
    if (!stint_report(stint, &(RunReport){ .outcome = OUTCOME_CONTINUES }))
        return false;

    json_object_update_new(
        order, json_pack("{s:I, s:i}", "first", (json_int_t)stint->n_stored, "keep_ms", KEEP_MS));
    json_auto_t *begun = ask(turn, "begin", json_incref(order), NULL, &cause);
    return begun || give_up(stint, cause);
}

/* Moves the turn to the model whose seat the run was handed to. */
static bool find_seat(Turn *turn, Seat *seat)
{
    for (size_t i = 0; i < turn->lineup->n_candidates; i++) {
        if (!is_coding(&turn->lineup->candidates[i]))
            continue;
        turn->position = i;
        *seat = seat_of(turn);
        if (g_str_equal(seat->mark, turn->run->progress.started_call))
            return true;
    }
    return false;
}

static int64_t count_stored(const Turn *turn)
{
    int64_t count = 0;
    for (size_t i = 0; i < history_length(turn->history); i++)
        count += history_place(turn->history, i).turn == turn->run->turn &&
                 history_message(turn->history, i)->role != PROMPT_USER;
    return count;
}

static bool take_seat(Stint *stint)
{
    Turn *turn = stint->turn;
    g_autoptr(GError) cause = NULL;
    if (!coding_has_begun(turn->run))
        stint->seat = seat_of(turn);
    else if (!find_seat(turn, &stint->seat))
        fail(&cause, APP_ERROR_CONFLICT, CHANGED);
    if (cause || !seat_check(turn, &cause))
        return give_up(stint, cause);

    const char *login = seat_has_login(turn) ? turn_candidate(turn)->endpoint.api_key : NULL;
    if (login) {
        stint->scrubber = scrubber_new();
        scrubber_add(stint->scrubber, "login", login);
    }
    stint->session_key = order_session_key(turn, &stint->seat);
    stint->is_watched = !stint->seat.read_only && edits_begin(&stint->as_call, turn_ms_left(turn));
    metering_start(stint);
    return coding_has_begun(turn->run) || hand_over(stint);
}

/* A report does not say why a run is no longer ours. If it goes on, its agent must too. */
static bool has_ended(const Turn *turn)
{
    g_autoptr(PGresult) open =
        db_query(turn->db, "SELECT FROM runs WHERE id = $1 AND finished_at IS NULL",
                 DB_ARGS(turn->run->id.text), NULL);
    return open && PQntuples(open) == 0;
}

static void stint_clear(Stint *stint)
{
    metering_stop(stint);
    g_clear_pointer(&stint->draft, draft_free);
    g_clear_pointer(&stint->scrubber, scrubber_free);
    g_string_free(stint->text, true);
    g_string_free(stint->reasoning, true);
    g_free(stint->session_key);
    g_free(stint->replay);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stint, stint_clear)

bool coding_step(Turn *turn)
{
    const Lineup *lineup = turn->lineup;
    g_auto(Stint) stint = {
        .turn = turn,
        .checked_at = g_get_monotonic_time(),
        .as_call = { .run = turn->run,
                     .db = turn->db,
                     .cancel = turn->cancel,
                     .project_id = lineup->project_id,
                     .folder = lineup->folder },
        .n_stored = count_stored(turn),
        .text = g_string_new(NULL),
        .reasoning = g_string_new(NULL),
    };
    json_auto_t *decision = json_object();
    for (bool goes_on = take_seat(&stint); goes_on;)
        goes_on = follow(&stint, decision);
    if (has_ended(turn))
        end_errand(&stint);
    return false;
}
