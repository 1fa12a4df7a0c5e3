/* metrics.h - What this process has counted since it started.
 *
 * Any thread may count: that is an atomic addition in memory. Nothing is sent anywhere until
 * somebody asks (see copy.h).
 */
#pragma once

#include "common/json.h"

/* Counters of one family are neighbours. */
typedef enum {
    COUNT_RUNS_COMPLETED,
    COUNT_RUNS_FAILED,
    COUNT_RUNS_CANCELLED,
    COUNT_CALLS_ANSWERED,
    COUNT_CALLS_UNFINISHED,
    COUNT_CALL_MS,
    COUNT_INPUT_TOKENS,
    COUNT_OUTPUT_TOKENS,
    COUNT_NANO_USD,
    COUNT_DELIVERIES_SENT,
    COUNT_DELIVERIES_POSTPONED,
    COUNT_DELIVERIES_FAILED,
    N_COUNTERS,
} Counter;

typedef struct {
    const char *family;  /* its name for Prometheus */
    const char *label;   /* name="value", or NULL */
    const char *service; /* the one that reports it even while it is zero */
    const char *help;    /* on the first of a family */
    double per_unit;     /* how many counts make one of the family's units; 0 for one */
} CounterInfo;

extern const CounterInfo counter_infos[N_COUNTERS];

void metrics_count(Counter counter, int64_t amount);

/* Requests are counted by their status's class, and by the first of these bounds that they meet. */
enum { N_STATUS_CLASSES = 4, N_DURATION_BOUNDS = 8 };
extern const int64_t duration_bounds_us[N_DURATION_BOUNDS];

typedef struct RequestTally RequestTally;

/* Call before any request. operation is borrowed for good. */
RequestTally *metrics_add_operation(const char *operation);
void metrics_count_request(RequestTally *tally, int status, int64_t microseconds);

/* Adds to report what has been counted:
 *   counters: {"FAMILY{LABEL}": count}, under metrics_key()
 *   requests: {OPERATION: {statuses: [2xx … 5xx], durations: [by bound … slower], microseconds}} */
void metrics_report(json_t *report, const char *service);

/* A name that stays the same from one version to the next. Caller frees. */
char *metrics_key(Counter counter);
