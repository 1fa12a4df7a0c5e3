/* entry.h - One member of an archive. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    const char *name; /* any bytes, with slashes between its parts */
    mode_t mode;      /* that of a regular file, a folder or a link */
    struct timespec modified;
    int64_t size;       /* a file's */
    const char *target; /* a link's */
} Entry;
