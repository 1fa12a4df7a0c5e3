/* findings.h - What checks have found, as a JSON array of finding_shape's records. */
#pragma once

#include "common/api/shape.h"

typedef enum { FINDING_OK, FINDING_SKIPPED, FINDING_WARNING, FINDING_FAILURE } FindingState;

extern const Shape finding_shape;

/* Where one check puts what it finds. */
typedef struct {
    json_t *list;
    const char *check;
    size_t first; /* of its own findings */
} Findings;

Findings findings_begin(json_t *list, const char *check);

/* advice says what to do; it may be NULL where nothing is wrong. */
void findings_add(Findings *findings, FindingState state, const char *advice, const char *format,
                  ...) G_GNUC_PRINTF(4, 5);

/* Says that all is well, unless the check has found something. */
void findings_conclude(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

int findings_count(const json_t *list, FindingState state);
