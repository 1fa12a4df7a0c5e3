/* brief.h - The templates from which a worker's brief is written. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The choices and the description of a field that names one. */
#define BRIEF_TEMPLATES "single audit multi_commit fleet_member"
#define BRIEF_TEMPLATE_ABOUT                                                                       \
    "How to go about it. single: one deliverable. audit: a report, with nothing changed."          \
    " multi_commit: ordered steps, each verified and committed. fleet_member: one of several"      \
    " working side by side."

typedef struct {
    const char *objective;
    const char *template; /* from here on, all may be NULL or ""; this one then means "single" */
    const char *context;  /* what the work is part of */
    const char *scope;    /* what it may touch */
    const char *check;    /* how the result will be judged */
} Brief;

/* Caller frees. */
char *brief_write(const Brief *brief);

/* Every brief tells its worker how to say that it cannot go on. */
bool brief_result_is_blocked(const char *result);
