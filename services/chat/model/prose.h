/* prose.h - Follows Markdown a byte at a time, to tell where its text is meant literally. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A row of backticks or tildes. */
typedef struct {
    char mark;
    size_t length;
    bool opens_line;
} ProseRun;

/* Starts zeroed. */
typedef struct {
    char last;         /* the latest byte, or NUL */
    char last_visible; /* the latest that was not white space, or NUL */
    size_t indent;
    bool line_visible;  /* the line has more than white space */
    bool line_has_text; /* and more than list and quote marks */
    bool quoted;        /* the line has an odd number of double quotes */
    bool fenced;        /* the open code has outlived the line that opened it */
    ProseRun run;       /* the one being read */
    ProseRun code;      /* the one that opened the present code */
} Prose;

void prose_add(Prose *prose, char byte);

/* Whether the next byte, which is no backtick or tilde, would be in code or between quotes. */
bool prose_is_literal(Prose *prose);
