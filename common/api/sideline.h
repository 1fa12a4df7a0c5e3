/* sideline.h - Lets a handler wait for something slow without holding up other requests.
 *
 * Its thread steps aside: another takes its place among those that accept requests, and the handler
 * goes on as straight-line code.
 */
#pragma once

#include "common/api/request.h"
#include "common/cancel.h"

/* For a handler, outside any transaction; a second call changes nothing. Returns what is triggered
 * when the service is stopping, which lasts as long as the request. Fails with APP_ERROR_TOO_MANY
 * if too many of the person's requests, or of all, are waiting. */
Cancel *sideline_begin(Request *request, GError **error);

/* The same for a request that ends what others wait for, which has some room past the limits. */
Cancel *sideline_begin_relief(Request *request, GError **error);

/* For the dispatcher, after any request's handler. error may hold its failure. */
void sideline_end(Request *request, GError **error);

/* Calls off every wait, now and from now on. */
void sideline_cancel_all(void);
