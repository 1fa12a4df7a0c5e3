/* fetch_guard.h - Keeps a page or a file from having an agent carry off what it knows in an
 * address.
 *
 * An address that a person wrote, or that came from the web, holds nothing that the model has put
 * there. Any other may, so once the model has read words that are not its person's, they
 * are asked.
 */
#pragma once

#include "services/chat/tools/tool.h"

/* Whether the model had read outside text as it made the call. Its own step's results are not. */
bool fetch_guard_has_read(const ToolCall *call, bool *has_read, GError **error);

/* For a call of web_fetch. */
bool fetch_guard_check(const ToolCall *call, bool *must_ask, GError **error);
