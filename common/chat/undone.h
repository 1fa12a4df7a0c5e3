/* undone.h - How the result of a tool call begins if the call was not carried out.
 *
 * The model reads these words. Clients go by details.undone, which message_add() takes from them,
 * so that a result made in another service or in the sandbox needs no channel but its text.
 */
#pragma once

#define NOT_RUN "Not run"
#define NOT_DONE "Not done"
#define UNDONE_REFUSED NOT_RUN ": the person refused"
#define UNDONE_EXPIRED NOT_RUN ": the request for approval expired"
#define UNDONE_SKIPPED NOT_DONE ": the person sent a new message first."
#define UNDONE_STOPPED NOT_DONE ": the person stopped the run."
#define UNDONE_MIDWAY "Stopped: "

/* "refused", "expired", "skipped", "stopped" or "not_run"; NULL for a call that simply failed. */
const char *undone_kind(const char *result);
