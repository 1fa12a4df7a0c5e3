/* cell.h - What a command can see: bubblewrap's arguments, and starting it. */
#pragma once

#include "common/sandbox/sandbox.h"

/* The far ends of the service's channels to a cell. */
typedef struct {
    int output;
    int errors;
    int control; /* see inside/init.h */
    int input;   /* -1 for the command's own */
} CellChannels;

/* Call once, before the rest. */
bool cell_prepare(GError **error);

/* Returns bubblewrap's process id, or -1. The cell dies with the calling thread. */
pid_t cell_spawn(const SandboxCommand *command, const CellChannels *channels, GError **error);
