/* line.h - Where one process's model calls wait for the worker that follows it.
 *
 * A call waits with only its head read, so one that nobody takes holds next to no memory. It is
 * given only to the run during which it was made. Any thread may call.
 */
#pragma once

#include "common/sandbox/folder.h"
#include "services/sandbox/proxy/proxy.h"
#include "services/sandbox/relay/call.h"

typedef struct Line Line;

/* Queues the calls that come to the listener, which it takes. Returns NULL if it cannot. */
Proxy *line_listen(int listener, const Folder *folder, const Id *relay);

/* Made on first use, since the worker may come before the process. NULL if that fails. */
Line *line_find(const Folder *folder, const Id *relay);

void line_unref(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_unref)

/* Waits for a call. Returns NULL after some minutes, or once the peer of caller_fd has gone. */
RelayCall *line_take(Line *line, const Id *run, const Id *lease, int caller_fd);

/* The holder of this lease takes no more, so calls are refused until another does. */
void line_close(Line *line, const Id *lease);
