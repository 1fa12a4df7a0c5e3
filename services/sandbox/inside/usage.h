/* usage.h - Measures a sandbox from within, where /proc shows only its own processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t memory; /* bytes, in processes and in files that are kept in memory */
    int64_t tasks;  /* processes and threads */
} Usage;

/* Leaves the caller out. Unless exact, which is slower, a page counts once for each process that
 * shares it. */
Usage usage_measure(bool exact);

/* The bytes that the processes have written to disks, those that have ended included. */
int64_t usage_written(void);

typedef struct {
    int64_t bytes;
    int64_t files;
} FreeDisk;

FreeDisk usage_free_disk(void);
