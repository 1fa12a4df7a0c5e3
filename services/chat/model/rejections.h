/* rejections.h - Remembers which extras a model has rejected, so that it costs one request to find
 * out and not one each turn.
 *
 * The memory is the process's and lasts a while only, since servers get fixed. Any thread may call.
 */
#pragma once

#include "services/chat/model/composer.h"

unsigned rejections_recall(const Endpoint *endpoint, const Prompt *prompt);

/* Call only once a request without the extras has been accepted. */
void rejections_note(const Endpoint *endpoint, const Prompt *prompt, unsigned extras);
