/* client.h - How a worker takes a sandboxed program's model calls and answers them.
 *
 * common/sandbox/relay.h has the protocol. Any thread may call; each call blocks.
 */
#pragma once

#include "common/json.h"
#include "common/sandbox/folder.h"
#include "common/sandbox/trip.h"

/* Whose calls, and who serves them. */
typedef struct {
    Folder folder;
    Id relay;
    const char *run_id;
    const char *lease;
} RelayLine;

/* Start with a zeroed one. Clearing it ends the call, as does this process's death. */
typedef struct {
    Id call;
    json_t *head; /* {method, target, headers} */
    GBytes *body;
    Trip *hold;
} RelayRequest;

void relay_request_clear(RelayRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RelayRequest, relay_request_clear)

/* Waits for a call, which the sandbox ends after max_ms. False if none came, for whatever reason.
 * cancel ends only the wait, but must outlive the request. */
bool sandbox_relay_take(const RelayLine *line, int64_t max_ms, Cancel *cancel,
                        RelayRequest *request);

/* Sends more of an HTTP response. False if the program no longer waits for it. */
bool sandbox_relay_send(const Folder *folder, const Id *call, const GString *bytes, Cancel *cancel);

/* Has calls refused until another lease takes one. If this fails, they time out instead. */
void sandbox_relay_close(const RelayLine *line);
