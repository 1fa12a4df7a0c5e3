/* aside.h - Serves a request about terminals on a thread of its own, since it may have to wait. */
#pragma once

#include "common/api/operation.h"
#include "services/chat/terminals/records.h"

/* Returns as a handler does. */
typedef json_t *(*AsideWork)(const TerminalUser *user, const json_t *subject, const json_t *input,
                             GError **error);

/* For a handler to return, once it has checked the caller's rights. The subject is a record, or a
 * list of them. No output is given to a caller who has lost the right to it meanwhile. */
json_t *aside_serve(Request *request, json_t *subject, AsideWork work, GError **error);

/* Ends every wait, and returns when each has been answered. */
void aside_drain(void);
