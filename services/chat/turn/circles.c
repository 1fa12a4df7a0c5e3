#include "services/chat/turn/circles.h"

#include <glib.h>

/* Each measure looks back from the last call. */
typedef size_t (*Measure)(const Footprint *calls, size_t n_calls);

static bool same_call(const Footprint *a, const Footprint *b)
{
    return g_str_equal(a->call_hash, b->call_hash);
}

static bool same_outcome(const Footprint *a, const Footprint *b)
{
    return same_call(a, b) && g_str_equal(a->result_hash, b->result_hash);
}

static size_t count_like_last(const Footprint *calls, size_t n_calls,
                              bool (*alike)(const Footprint *, const Footprint *))
{
    size_t count = 0;
    for (size_t i = 0; i < n_calls; i++)
        count += alike(&calls[i], &calls[n_calls - 1]);
    return count;
}

/* Running the tests again after an edit is progress, so the result must be the same too. */
static size_t repeats(const Footprint *calls, size_t n_calls)
{
    return calls[n_calls - 1].polls ? 0 : count_like_last(calls, n_calls, same_outcome);
}

static size_t repeats_whatever_the_result(const Footprint *calls, size_t n_calls)
{
    return count_like_last(calls, n_calls, same_call);
}

static size_t idle_polls(const Footprint *calls, size_t n_calls)
{
    const Footprint *last = &calls[n_calls - 1];
    size_t count = 0;
    while (last->polls && count < n_calls && same_outcome(last - count, last))
        count++;
    return count;
}

static bool same_result(const Footprint *a, const Footprint *b)
{
    return g_str_equal(a->result_hash, b->result_hash);
}

static bool brings_news(const Footprint *calls, size_t index)
{
    return count_like_last(calls, index + 1, same_result) == 1 && !calls[index].is_error;
}

/* In steps, since one may rightly read thirty files; and only those that brought nothing new, since
 * a shell alone can do a whole job. */
static size_t steps_on_one_tool(const Footprint *calls, size_t n_calls)
{
    const Footprint *last = &calls[n_calls - 1];
    size_t first = n_calls - 1;
    while (first > 0 && g_str_equal(calls[first - 1].tool, last->tool) &&
           !brings_news(calls, first))
        first--;
    return (size_t)(last->step - calls[first].step + 1);
}

static size_t alternations(const Footprint *calls, size_t n_calls)
{
    const Footprint *last = &calls[n_calls - 1];
    if (n_calls < 2 || same_call(last, last - 1))
        return 0;
    size_t length = 2;
    while (length < n_calls && same_outcome(last - length, last - length % 2))
        length++;
    return length / 2;
}

static size_t same_results_in_eight(const Footprint *calls, size_t n_calls)
{
    size_t window = MIN(n_calls, 8);
    return count_like_last(calls + n_calls - window, window, same_result);
}

static size_t errors_in_six(const Footprint *calls, size_t n_calls)
{
    size_t count = 0;
    for (size_t i = n_calls - MIN(n_calls, 6); i < n_calls; i++)
        count += calls[i].is_error;
    return calls[n_calls - 1].is_error ? count : 0;
}

static const struct {
    Measure measure;
    size_t warn;
    size_t stop;
    const char *pattern;
} rules[] = {
    { repeats, 3, 6, "repeated the same call with the same result" },
    { repeats_whatever_the_result, 12, 15, "repeated the same call" },
    { idle_polls, 4, 8, "kept checking on something that does not change" },
    { alternations, 3, 5, "gone back and forth between the same two calls" },
    { errors_in_six, 4, 5, "made one failing call after another" },
    { same_results_in_eight, 6, 8, "got the same result from call after call" },
    { steps_on_one_tool, 12, 25, "used one tool for many steps without learning anything" },
};

static Circling measure_all(const Footprint *calls, size_t n_calls)
{
    Circling circling = { 0 };
    for (size_t i = 0; n_calls > 0 && i < G_N_ELEMENTS(rules); i++) {
        size_t count = rules[i].measure(calls, n_calls);
        if (count >= rules[i].stop)
            return (Circling){ rules[i].pattern, true };
        if (count >= rules[i].warn && !circling.pattern)
            circling.pattern = rules[i].pattern;
    }
    return circling;
}

Circling circles_judge(const Footprint *calls, size_t n_calls)
{
    Circling circling = measure_all(calls, n_calls);
    size_t n_earlier = n_calls;
    while (n_earlier > 0 && calls[n_earlier - 1].step == calls[n_calls - 1].step)
        n_earlier--;
    circling.stops = circling.stops && measure_all(calls, n_earlier).pattern;
    return circling;
}
