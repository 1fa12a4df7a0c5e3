/* filter.h - Takes reasoning and markers (see markers.h) out of an answer while it streams.
 *
 * Text is held back only while it may yet turn out to be a marker. The result does not depend on
 * where the pieces were cut, and an answer without markers passes through byte for byte.
 */
#pragma once

#include "services/chat/model/model.h"

typedef struct Filter Filter;

/* The filter appends to both strings, which must outlive it. */
Filter *filter_new(GString *text, GString *reasoning);

/* Also takes out written calls to the prompt's tools (see written.h), and appends them to calls
 * when it finishes. From the first on, all text is held back until then. Both must outlive the
 * filter. */
void filter_take_calls(Filter *filter, const Prompt *prompt, json_t *calls);

/* Takes the next piece, which is whole characters. */
void filter_feed(Filter *filter, const char *piece, size_t length);

/* Settles what was held back. Skip it for an answer that broke off: half a marker stays unseen.
 * Returns whether the answer held a signal to the runtime, such as NO_MESSAGE. */
bool filter_finish(Filter *filter);

void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)
