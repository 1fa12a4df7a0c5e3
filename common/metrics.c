#include "common/metrics.h"

#include <stdatomic.h>

const CounterInfo counter_infos[N_COUNTERS] = {
    [COUNT_RUNS_COMPLETED] = { "covey_runs_total", "status=\"completed\"", "chat",
                               .help = "Runs that have ended." },
    [COUNT_RUNS_FAILED] = { "covey_runs_total", "status=\"failed\"", .service = "chat" },
    [COUNT_RUNS_CANCELLED] = { "covey_runs_total", "status=\"cancelled\"", .service = "chat" },
    [COUNT_CALLS_ANSWERED] = { "covey_model_calls_total", "outcome=\"answered\"", "chat",
                               .help = "Calls to models." },
    [COUNT_CALLS_UNFINISHED] = { "covey_model_calls_total", "outcome=\"unfinished\"",
                                 .service = "chat" },
    [COUNT_CALL_MS] = { "covey_model_call_seconds_total", NULL, "chat",
                        "Time spent in calls to models.", 1e3 },
    [COUNT_INPUT_TOKENS] = { "covey_model_tokens_total", "kind=\"input\"", "chat",
                             .help = "Tokens that models have read and written." },
    [COUNT_OUTPUT_TOKENS] = { "covey_model_tokens_total", "kind=\"output\"", .service = "chat" },
    [COUNT_NANO_USD] = { "covey_model_usd_total", NULL, "chat",
                         "US dollars spent on models whose prices are known.", 1e9 },
    [COUNT_DELIVERIES_SENT] = { "covey_deliveries_total", "outcome=\"sent\"", "connectors",
                                .help = "Tries at sending to a chat platform or a subscriber." },
    [COUNT_DELIVERIES_POSTPONED] = { "covey_deliveries_total", "outcome=\"postponed\"",
                                     .service = "connectors" },
    [COUNT_DELIVERIES_FAILED] = { "covey_deliveries_total", "outcome=\"failed\"",
                                  .service = "connectors" },
};

const int64_t duration_bounds_us[N_DURATION_BOUNDS] = { 1000,   5000,    25000,   100000,
                                                        250000, 1000000, 2500000, 10000000 };

struct RequestTally {
    const char *operation;
    RequestTally *next;
    _Atomic int64_t statuses[N_STATUS_CLASSES];
    _Atomic int64_t durations[N_DURATION_BOUNDS + 1];
    _Atomic int64_t microseconds;
};

static _Atomic int64_t counts[N_COUNTERS];
static RequestTally *tallies;

void metrics_count(Counter counter, int64_t amount)
{
    counts[counter] += amount;
}

RequestTally *metrics_add_operation(const char *operation)
{
    RequestTally *tally = g_new0(RequestTally, 1);
    tally->operation = operation;
    tally->next = tallies;
    return tallies = tally;
}

void metrics_count_request(RequestTally *tally, int status, int64_t microseconds)
{
    size_t bound = 0;
    while (bound < N_DURATION_BOUNDS && microseconds > duration_bounds_us[bound])
        bound++;
    tally->microseconds += microseconds;
    tally->durations[bound]++;
    tally->statuses[CLAMP(status / 100, 2, 5) - 2]++;
}

char *metrics_key(Counter counter)
{
    return g_strdup_printf("%s{%s}", counter_infos[counter].family,
                           counter_infos[counter].label ?: "");
}

static json_t *report_counters(const char *service)
{
    json_t *counters = json_object();
    for (Counter counter = 0; counter < N_COUNTERS; counter++) {
        g_autofree char *key = metrics_key(counter);
        if (counts[counter] > 0 || g_str_equal(counter_infos[counter].service, service))
            json_object_set_new(counters, key, json_integer(counts[counter]));
    }
    return counters;
}

static json_t *list_counts(const _Atomic int64_t *values, size_t n_values)
{
    json_t *list = json_array();
    for (size_t i = 0; i < n_values; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

static json_t *report_requests(void)
{
    json_t *requests = json_object();
    for (const RequestTally *tally = tallies; tally; tally = tally->next)
        if (tally->microseconds > 0)
            json_object_set_new(requests, tally->operation,
                                json_pack("{s:o, s:o, s:I}", "statuses",
                                          list_counts(tally->statuses, N_STATUS_CLASSES),
                                          "durations",
                                          list_counts(tally->durations, N_DURATION_BOUNDS + 1),
                                          "microseconds", (json_int_t)tally->microseconds));
    return requests;
}

void metrics_report(json_t *report, const char *service)
{
    json_object_set_new(report, "counters", report_counters(service));
    json_object_set_new(report, "requests", report_requests());
}
