/* request.h - The bytes of a request to a model. */
#pragma once

#include "services/chat/model/wire.h"

/* Writes the composer's prompt, less the extras that were rejected. */
GBytes *request_write(const Wire *wire, Composer *composer);
