/* exposition.c - A survey in Prometheus's text format, version 0.0.4.
 *
 * Whatever a copy counts is labelled with its id, which is new at each start. So no series ever
 * goes down, whichever copies answer, and sum(rate(…)) is right across restarts.
 */
#include "common/metrics.h"
#include "services/storage/health/stuck.h"
#include "services/storage/health/survey.h"
#include "services/storage/operations.h"

#define MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define DURATIONS "covey_request_duration_seconds"

typedef struct {
    GString *out;
    const char *family;
    const json_t *copies;
} Page;

static void begin_family(Page *page, const char *family, const char *type, const char *help)
{
    page->family = family;
    g_string_append_printf(page->out, "# HELP %s %s\n# TYPE %s %s\n", family, help, family, type);
}

/* name="value" after the labels so far, which may be NULL. Caller frees. */
static char *with_label(const char *labels, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(value);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_replace(text, "\n", "\\n", 0);
    return g_strdup_printf("%s%s%s=\"%s\"", labels ?: "", labels ? "," : "", name, text->str);
}

static char *labels_of(const json_t *copy)
{
    g_autofree char *service = with_label(NULL, "service", json_get_text(copy, "service"));
    return with_label(service, "copy", json_get_text(copy, "id"));
}

static void add_sample(Page *page, const char *labels, double value)
{
    if (labels)
        g_string_append_printf(page->out, "%s{%s} %.15g\n", page->family, labels, value);
    else
        g_string_append_printf(page->out, "%s %.15g\n", page->family, value);
}

static void add_labelled(Page *page, const char *name, const char *value, int64_t number)
{
    g_autofree char *labels = with_label(NULL, name, value);
    add_sample(page, labels, (double)number);
}

/* Copies */

static void write_presence(Page *page, const Survey *survey)
{
    begin_family(page, "covey_copies", "gauge", "Copies of the service that answered.");
    for (size_t i = 0; i < N_SERVICES; i++)
        add_labelled(page, "service", service_names[i],
                     survey_count_copies(survey, service_names[i]));
    add_labelled(page, "service", "sandbox", survey_count_copies(survey, "sandbox"));

    begin_family(page, "covey_copies_silent", "gauge",
                 "Copies that are connected and did not answer.");
    add_sample(page, NULL, (double)survey->n_silent);
    begin_family(page, "covey_redis_up", "gauge",
                 "Whether Redis answers. Copies are found through it.");
    add_sample(page, NULL, !survey->redis_error);

    begin_family(page, "covey_copy_info", "gauge", "Where a copy runs, and its version.");
    for (size_t i = 0; i < json_array_size(page->copies); i++) {
        const json_t *copy = json_array_get(page->copies, i);
        g_autofree char *own = labels_of(copy);
        g_autofree char *placed = with_label(own, "host", json_get_text(copy, "host"));
        g_autofree char *labels = with_label(placed, "version", json_get_text(copy, "version"));
        add_sample(page, labels, 1);
    }
}

static void add_for_each_copy(Page *page, const char *member, double per_unit)
{
    for (size_t i = 0; i < json_array_size(page->copies); i++) {
        const json_t *copy = json_array_get(page->copies, i);
        g_autofree char *labels = labels_of(copy);
        add_sample(page, labels, (double)json_get_int(copy, member) / per_unit);
    }
}

static void write_processes(Page *page)
{
    begin_family(page, "process_start_time_seconds", "gauge", "When the copy started, since 1970.");
    add_for_each_copy(page, "started_ms", 1e3);
    begin_family(page, "process_cpu_seconds_total", "counter", "CPU time that the copy has used.");
    add_for_each_copy(page, "cpu_ms", 1e3);
    begin_family(page, "process_resident_memory_bytes", "gauge", "Memory that the copy holds.");
    add_for_each_copy(page, "memory_bytes", 1);
}

static void write_counter(Page *page, Counter counter)
{
    const CounterInfo *info = &counter_infos[counter];
    g_autofree char *key = metrics_key(counter);
    if (info->help)
        begin_family(page, info->family, "counter", info->help);

    for (size_t i = 0; i < json_array_size(page->copies); i++) {
        const json_t *copy = json_array_get(page->copies, i);
        const json_t *count = json_object_get(json_object_get(copy, "counters"), key);
        g_autofree char *own = labels_of(copy);
        g_autofree char *labels = g_strjoin(",", own, info->label, NULL);
        if (count)
            add_sample(page, labels, json_number_value(count) / MAX(info->per_unit, 1));
    }
}

/* Requests */

typedef void (*TallyWriter)(Page *page, const char *labels, const json_t *tally);

static void add_for_each_tally(Page *page, TallyWriter write)
{
    for (size_t i = 0; i < json_array_size(page->copies); i++) {
        const json_t *copy = json_array_get(page->copies, i);
        g_autofree char *own = labels_of(copy);
        json_t *requests = json_object_get(copy, "requests");
        for (void *at = json_object_iter(requests); at; at = json_object_iter_next(requests, at)) {
            g_autofree char *labels = with_label(own, "operation", json_object_iter_key(at));
            write(page, labels, json_object_iter_value(at));
        }
    }
}

static double count_at(const json_t *tally, const char *list, size_t index)
{
    return json_number_value(json_array_get(json_object_get(tally, list), index));
}

/* Zeros too, since Prometheus sees no increase in a series' first value. */
static void add_statuses(Page *page, const char *labels, const json_t *tally)
{
    for (size_t i = 0; i < N_STATUS_CLASSES; i++)
        g_string_append_printf(page->out, "%s{%s,status=\"%zuxx\"} %.0f\n", page->family, labels,
                               i + 2, count_at(tally, "statuses", i));
}

static void add_durations(Page *page, const char *labels, const json_t *tally)
{
    double count = 0;
    for (size_t i = 0; i < N_DURATION_BOUNDS; i++) {
        count += count_at(tally, "durations", i);
        g_string_append_printf(page->out, DURATIONS "_bucket{%s,le=\"%g\"} %.0f\n", labels,
                               (double)duration_bounds_us[i] / 1e6, count);
    }
    count += count_at(tally, "durations", N_DURATION_BOUNDS);
    g_string_append_printf(page->out, DURATIONS "_bucket{%s,le=\"+Inf\"} %.0f\n", labels, count);
    g_string_append_printf(page->out, DURATIONS "_sum{%s} %.6f\n", labels,
                           (double)json_get_int(tally, "microseconds") / 1e6);
    g_string_append_printf(page->out, DURATIONS "_count{%s} %.0f\n", labels, count);
}

static void write_requests(Page *page)
{
    begin_family(page, "covey_requests_total", "counter", "Requests that have been answered.");
    add_for_each_tally(page, add_statuses);
    begin_family(page, DURATIONS, "histogram", "Time to the answer, or to the start of a stream.");
    add_for_each_tally(page, add_durations);
}

/* The installation */

static void write_queues(Page *page, const json_t *queues, const json_t *stuck)
{
    static const char *const states[] = { "queued", "running", "waiting" };
    begin_family(page, "covey_queue_items", "gauge", "Work that has not ended.");
    for (size_t i = 0; i < json_array_size(queues); i++) {
        const json_t *queue = json_array_get(queues, i);
        g_autofree char *own = with_label(NULL, "queue", json_get_text(queue, "name"));
        for (size_t state = 0; state < G_N_ELEMENTS(states); state++) {
            g_autofree char *labels = with_label(own, "state", states[state]);
            add_sample(page, labels, (double)json_get_int(queue, states[state]));
        }
    }
    begin_family(page, "covey_queue_oldest_seconds", "gauge",
                 "How long the oldest queued item has waited.");
    for (size_t i = 0; i < json_array_size(queues); i++) {
        const json_t *queue = json_array_get(queues, i);
        add_labelled(page, "queue", json_get_text(queue, "name"),
                     json_get_int(queue, "oldest_seconds"));
    }
    begin_family(page, "covey_stuck_items", "gauge", "Work that should have moved on by now.");
    for (size_t i = 0; i < json_array_size(stuck); i++) {
        const json_t *kind = json_array_get(stuck, i);
        add_labelled(page, "kind", json_get_text(kind, "kind"), json_get_int(kind, "count"));
    }
}

static void add_if_known(Page *page, const Disk *disk, int64_t bytes)
{
    if (bytes >= 0)
        add_labelled(page, "store", disk->name, bytes);
}

static void write_disks(Page *page, const Survey *survey)
{
    const Disk *disks = survey->disks;
    begin_family(page, "covey_disk_used_bytes", "gauge", "What the store takes.");
    for (size_t i = 0; i < N_DISKS; i++)
        add_if_known(page, &disks[i], disks[i].used_bytes);
    begin_family(page, "covey_disk_free_bytes", "gauge", "Room left on the store's file system.");
    for (size_t i = 0; i < N_DISKS; i++)
        add_if_known(page, &disks[i], disks[i].free_bytes);
    begin_family(page, "covey_disk_size_bytes", "gauge", "The size of the store's file system.");
    for (size_t i = 0; i < N_DISKS; i++)
        add_if_known(page, &disks[i], disks[i].size_bytes);

    begin_family(page, "covey_last_backup_timestamp_seconds", "gauge",
                 "When the newest backup was made, since 1970; 0 if there is none.");
    if (survey->backup_seconds >= 0)
        add_sample(page, NULL, (double)survey->backup_seconds);
}

static json_t *show_metrics(Request *request, GError **error)
{
    g_auto(Survey) survey = { 0 };
    json_auto_t *stuck =
        survey_take(&survey, request->db, error) ? stuck_count(request->db, error) : NULL;
    if (!stuck)
        return NULL;

    g_autoptr(GString) out = g_string_new(NULL);
    Page page = { out, .copies = survey.copies };
    write_presence(&page, &survey);
    write_processes(&page);
    write_requests(&page);
    for (Counter counter = 0; counter < N_COUNTERS; counter++)
        write_counter(&page, counter);
    write_queues(&page, survey.queues, stuck);
    write_disks(&page, &survey);
    request_answer(request, 200, MEDIA_TYPE, out->str, out->len);
    return json_null();
}

const Operation metrics_operations[] = {
    { "GET", "/api/metrics", "metrics show", ACCESS_ADMIN, show_metrics,
      "Give Prometheus the metrics of every copy of every service", .media_type = "text/plain" },
    { 0 },
};
