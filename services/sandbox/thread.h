/* thread.h - Starts a thread that nobody joins. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* This may well fail, since commands draw on the same user's allowance of threads. */
static inline bool thread_start(const char *name, GThreadFunc run, void *data)
{
    g_autoptr(GThread) thread = g_thread_try_new(name, run, data, NULL);
    return thread != NULL;
}
