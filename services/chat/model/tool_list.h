/* tool_list.h - The list of tools in a request.
 *
 * It is most of a short request and hardly ever changes, so each entry is written once and kept.
 * Any thread may call this.
 */
#pragma once

#include "services/chat/model/wire.h"

/* Appends the prompt's tools as a JSON array. */
void tool_list_append(GString *out, const Wire *wire, Composer *composer);
