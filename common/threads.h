/* threads.h - Gives work to a GThreadPool, even while the system has no thread to spare. */
#pragma once

#include <glib.h>

/* If no thread can be started, the task waits in the pool and the main loop keeps trying. So the
 * pool must never be freed. Any thread may call. */
void threads_push(GThreadPool *pool, void *task);
