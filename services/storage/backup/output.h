/* output.h - A new file that gets its name only once it is whole and on the disk. */
#pragma once

#include "common/error.h"

#define OUTPUT_PARTIAL ".partial"

typedef struct {
    int fd;
    int folder; /* -1 for standard output */
    char *name;
    char *partial; /* its name until then */
} Output;

/* "-" is standard output. Never replaces a file, and only its owner can read the new one. */
Output *output_open(const char *path, GError **error);

bool output_commit(Output *output, GError **error);

/* Removes it, unless it was committed. Safe in a signal handler. */
void output_abandon(const Output *output);

/* Abandons it too. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
