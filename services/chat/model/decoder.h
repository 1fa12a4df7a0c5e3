/* decoder.h - Turns the body of a successful response into a Reply, however its bytes are cut.
 *
 * The body may be an event stream, lines of JSON, or JSON from a server that did not stream.
 */
#pragma once

#include "services/chat/model/model.h"

typedef struct Decoder Decoder;

/* Both arguments must outlive the decoder. */
Decoder *decoder_new(const Endpoint *endpoint, Reply *reply);

/* Has calls to the prompt's tools recognised in the text too. The prompt must outlive the decoder.
 */
void decoder_offer_tools(Decoder *decoder, const Prompt *prompt);

/* Returns false once more bytes would change nothing. */
bool decoder_feed(Decoder *decoder, const char *bytes, size_t length);

/* Call once, last. broken is the HTTP client's error, or NULL if the body just ended. Returns true
 * only if the provider ended the reply properly. */
bool decoder_finish(Decoder *decoder, const GError *broken, GError **error);

void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)
