/* descriptor.h - A file descriptor that its scope closes: g_auto(Descriptor) fd = ... */
#pragma once

#include <glib.h>
#include <unistd.h>

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

static inline void descriptor_clear(Descriptor *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
