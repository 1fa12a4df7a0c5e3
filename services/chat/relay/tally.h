/* tally.h - Reads what a response cost as it passes by, however its bytes are cut. No I/O.
 *
 * A Decoder would stop at the first thing that Covey's own loop cannot use, and miss the counts.
 */
#pragma once

#include "common/money/price.h"
#include "services/chat/relay/dialect.h"

typedef struct Tally Tally;

Tally *tally_new(const Dialect *dialect, bool is_event_stream);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

void tally_feed(Tally *tally, const char *bytes, size_t length);

/* Call once, last. Returns true with the provider's final counts, or else false with what it had
 * counted so far and an estimate of the output that had arrived. */
bool tally_finish(Tally *tally, Tokens *tokens);
