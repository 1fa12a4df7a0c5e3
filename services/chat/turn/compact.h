/* compact.h - Makes room in the window by summarising older messages, which stay stored.
 *
 * The run's own instruction is never summarised away, and a summary is used only once it has been
 * checked.
 */
#pragma once

#include "services/chat/turn/turn_state.h"

typedef struct {
    size_t length; /* how many of the history's messages the summary will stand for */
    int64_t freed; /* the tokens that they take */
    int64_t source_bytes;
} Cut;

/* Whether to compact before the next model call, and how much. */
bool compact_is_due(Turn *turn, Cut *cut);

bool compact_step(Turn *turn, const Cut *cut);

/* Ends a run whose only job was to compact. */
bool compact_finish(Turn *turn);

/* Takes note that the prompt did not fit. Returns whether compacting could help. */
bool compact_after_overflow(Turn *turn);

/* Appends the sizes of what no summary can shrink. */
void compact_explain_overflow(const Turn *turn, GString *out);
