/* syscalls.h - The system calls that commands may not make. */
#pragma once

#include <glib.h>

/* Returns a seccomp program, as bubblewrap reads it. */
GBytes *syscalls_filter(GError **error);
