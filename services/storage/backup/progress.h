/* progress.h - Tells a person how a long job is going, and lets a service call it off. */
#pragma once

#include "common/cancel.h"
#include "common/error.h"

typedef struct {
    bool shown;     /* on stderr */
    Cancel *cancel; /* may be NULL */
    const char *stage;
    int64_t bytes;
    int64_t next_line_at;
} Progress;

/* Ends the stage before, and begins this one unless it is NULL. */
void progress_stage(Progress *progress, const char *stage);

/* Fails if the job has been called off. */
bool progress_add(Progress *progress, size_t bytes, GError **error);
