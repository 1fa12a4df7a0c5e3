#include "services/chat/coding/metering.h"

#include "services/chat/relay/relay.h"

void metering_start(Stint *stint)
{
    Turn *turn = stint->turn;
    const ModelRelayCall call = {
        .folder = turn->lineup->folder,
        .relay = stint->seat.id,
        .meter = turn_meter(turn, false),
        .candidate = turn_candidate(turn),
        .cancel = turn->cancel,
        .max_ms = turn_ms_left(turn),
    };
    if (preset_is_called(call.candidate->endpoint.preset))
        stint->relay = model_relay_start(&call);
}

bool metering_check(const Stint *stint, GError **error)
{
    const GError *refusal = stint->relay ? model_relay_refusal(stint->relay) : NULL;
    if (refusal)
        g_propagate_error(error, g_error_copy(refusal));
    return !refusal;
}

void metering_add_spend(Stint *stint, RunReport *report)
{
    Spend spend = { .unpriced = seat_has_login(stint->turn) };
    bool resumes = report->outcome == OUTCOME_PARKED || report->outcome == OUTCOME_INTERRUPTED;
    if (stint->relay && report->outcome == OUTCOME_CONTINUES)
        spend = model_relay_take_spend(stint->relay);
    else if (stint->relay)
        spend = model_relay_stop(g_steal_pointer(&stint->relay), resumes);
    /* As with a summary, these tokens do not tell how full the window is. */
    report->call = (ModelUse){ .id = id_new(), .is_summary = true, .spend = spend };
}

void metering_stop(Stint *stint)
{
    if (stint->relay)
        model_relay_stop(g_steal_pointer(&stint->relay), false);
}
