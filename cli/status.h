/* status.h - Exit statuses, and which failure leads to which. */
#pragma once

#include "common/error.h"

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNREACHABLE = 3,
    STATUS_NO_WORKSPACE = 4,
    STATUS_INTERRUPTED = 130,
} Status;

/* The domain of one error: the chat or agent to work in does not exist. */
#define WORKSPACE_ERROR (g_quark_from_static_string("covey-workspace-error"))

/* error may be NULL. */
Status status_of(const GError *error);
