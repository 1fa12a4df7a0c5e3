/* peer.h - A process that speaks JSON-RPC, and the requests that wait for its answers.
 *
 * Any thread may call. A thread of its own follows the process.
 */
#pragma once

#include "common/mcp/handshake.h"
#include "common/sandbox/folder.h"

typedef struct Peer Peer;

/* launch is {person, server, argv, variables, network, bundle?, key?, title?, read_only?, home?,
 * relay?, may_ask?}; title is what errors call it. Does not wait for the start, whose failure the
 * first request reports. */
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

/* The notification that brings a line of services/sandbox/questions.h, from a launch that may ask.
 */
#define PEER_QUESTION "covey/question"

/* Hears the process's own requests and notifications, and returns whether it will see to them. It
 * is called with the peer locked, so it must not call the peer. */
typedef bool (*PeerListener)(json_t *message, void *data);

/* Once this returns, the listener before is not called again. listener may be NULL. */
void peer_listen(Peer *peer, PeerListener listener, void *data);

/* Sends a notification or a response, without waiting. */
void peer_tell(Peer *peer, const json_t *message);

/* An object in which those who use the peer, one at a time, keep what they know of it. */
json_t *peer_notes(Peer *peer);

/* Closes its input, which asks it to exit. */
void peer_retire(Peer *peer);

/* Ends it without asking. */
void peer_kill(Peer *peer);

/* True until there has been room for it to start. */
bool peer_is_waiting(Peer *peer);

/* False once it has been retired, or has ended. */
bool peer_is_usable(Peer *peer);
bool peer_has_ended(Peer *peer);
