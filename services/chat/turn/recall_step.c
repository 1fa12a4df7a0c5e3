/* recall_step.c - Brings memories, documents and pages into the prompt of a turn's next call. */
#include "services/chat/cost.h"
#include "services/chat/memory/recall.h"
#include "services/chat/turn/turn_state.h"

enum { MAX_BYTES = 5000, MIN_BYTES = 1200, WINDOW_SHARE = 5 /* percent */ };

static size_t room(const Turn *turn)
{
    int64_t bytes = turn_window(turn) * WINDOW_SHARE / 100 * BYTES_PER_TOKEN;
    return bytes == 0 ? MAX_BYTES : (size_t)CLAMP(bytes, MIN_BYTES, MAX_BYTES);
}

static bool recall_once(Turn *turn, GError **error)
{
    const Lineup *lineup = turn->lineup;
    const Run *run = turn->run;
    /* Once the model has replied, adding to the message would change a prompt that it has seen. */
    if (turn->has_recalled || run->progress.steps > 0 || run->compacts)
        return true;
    turn->has_recalled = true;

    const Recall recall = {
        .db = turn->db,
        .run = run,
        .cancel = turn->cancel,
        .project_id = lineup->project_id,
        .without_private = lineup->shared || lineup->is_borrowed,
        .max_bytes = room(turn),
    };
    return recall_for_turn(&recall, run->standalone ? run->turn : lineup->summary.through_turn + 1,
                           error);
}

bool turn_recall(Turn *turn, GError **error)
{
    const Lineup *lineup = turn->lineup;
    if (!lineup->can_recall || history_length(turn->history) == 0)
        return true;
    if (!recall_once(turn, error))
        return false;

    g_autoptr(Recalled) recalled = recalled_load(
        turn->db, turn->run, history_place(turn->history, 0).turn, lineup->is_borrowed, error);
    if (recalled)
        history_add_recalled(turn->history, recalled);
    return recalled != NULL;
}
