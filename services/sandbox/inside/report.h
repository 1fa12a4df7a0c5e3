/* report.h - What a sandbox's first process tells the service. */
#pragma once

#include <stdbool.h>

typedef enum {
    LIMIT_NONE,
    LIMIT_TIME,
    LIMIT_OUTPUT,
    LIMIT_MEMORY,
    LIMIT_PROCESSES,
    LIMIT_FILE_SIZE,
    LIMIT_DISK,
    LIMIT_STOPPED, /* no limit of its own: somebody ended it */
} Limit;

typedef struct {
    Limit limit;
    int listener; /* a socket in the sandbox's network to accept on, a pty's master, or -1 */
} Report;

bool report_send(int fd, Report report);

/* The receiver owns the listener. */
bool report_receive(int fd, Report *report);
