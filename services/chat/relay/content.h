/* content.h - Looks through a request's messages and tools for what its size does not pay for. */
#pragma once

#include "services/chat/cost.h"
#include "services/chat/relay/dialect.h"

/* Refuses tools that the provider runs, content that it would have to fetch, and sound and video.
 * Takes the longer, dearer life off cache marks. Counts the files into size, whose bytes are set.
 */
bool content_check(const Dialect *dialect, json_t *body, RequestSize *size, GError **error);
