/* roster.h - The running peers, started on demand and stopped when idle.
 *
 * Any thread may call.
 */
#pragma once

#include "services/sandbox/servers/peer.h"

/* Returns the folder's peer with the launch's key, or with none, which is not idle until it is
 * given back. One that was launched in another way is replaced. */
Peer *roster_borrow(const Folder *folder, json_t *launch, GError **error);
void roster_give_back(Peer *peer);

/* Stops every process of this server. */
void roster_stop(const char *server_id);
