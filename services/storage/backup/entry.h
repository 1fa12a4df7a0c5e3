/* entry.h - One member of an archive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Extended attributes: the true name, where the header has a stand-in, and has_twins. */
#define ENTRY_NAME "user.covey.name"
#define ENTRY_TWINS "user.covey.twins"

typedef struct {
    const char *name; /* any bytes, with slashes between its parts */
    mode_t mode;      /* that of a regular file, a folder or a link */
    struct timespec modified;
    int64_t size;       /* a file's */
    const char *target; /* a link's */
    const char *twin;   /* if it is a hard link: the earlier file that it is another name for */
    bool has_twins;     /* later entries may name this file so */
} Entry;

/* A stretch of a file that is not a hole. */
typedef struct {
    int64_t start;
    int64_t end;
} Extent;
