/* peer.h - One MCP server's process, and the requests that wait for its answers.
 *
 * Any thread may call. A thread of its own follows the process.
 */
#pragma once

#include "common/mcp/handshake.h"
#include "common/sandbox/folder.h"

typedef struct Peer Peer;

/* launch is {person, server, argv, variables, network, bundle?}. Does not wait for the start, whose
 * failure the first request reports. */
Peer *peer_new(const Folder *folder, json_t *launch, GError **error);
Peer *peer_ref(Peer *peer);
void peer_unref(Peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_unref)

/* Asking ends at the deadline, or once the peer of caller_fd goes; the server is told of both. */
typedef struct {
    Peer *peer;
    int64_t deadline;
    int caller_fd;
} Asker;

/* Returns the version agreed with the process, which only its first asker has to find out. If that
 * fails, the process is of no use, and is stopped; those who waited get APP_ERROR_CONFLICT. */
const char *peer_greet(Asker *asker, const char *remembered, GError **error);

/* Returns the response. What is the server's fault is APP_ERROR_UPSTREAM, with its last errors. */
json_t *peer_ask(Asker *asker, json_t *request, GError **error);

/* Closes its input, which asks it to exit. */
void peer_retire(Peer *peer);

/* Ends it without asking. */
void peer_kill(Peer *peer);

/* False once it has been retired, or has ended. */
bool peer_is_usable(Peer *peer);
bool peer_has_ended(Peer *peer);
