#include "cli/output.h"

#include "cli/render.h"
#include "cli/terminal.h"
#include "common/error.h"

static void print_rendered(char *owned)
{
    fputs(owned, stdout);
    fflush(stdout);
    g_free(owned);
}

static void print_list(const char *name, const json_t *list, const json_t *columns)
{
    /* A page may bring other lists with it, such as the runs behind its messages. */
    if (!g_str_equal(name, "items")) {
        g_autofree char *heading = g_strdup_printf("\n%s:\n", name);
        terminal_write(stdout, heading);
    }
    print_rendered(render_table(list, json_object_get(columns, name), terminal_columns()));
}

static void note_extent(const json_t *page)
{
    if (json_array_size(json_object_get(page, "items")) == 0)
        terminal_note("Nothing to list.");
    if (json_get_text(page, "note"))
        terminal_note("%s", json_get_text(page, "note"));
    if (json_get_text(page, "next"))
        terminal_note("There is more: add --all, or --cursor %s", json_get_text(page, "next"));
}

static void print_page(json_t *page, const json_t *columns)
{
    for (void *at = json_object_iter(page); at; at = json_object_iter_next(page, at))
        if (json_array_size(json_object_iter_value(at)) > 0)
            print_list(json_object_iter_key(at), json_object_iter_value(at), columns);
    note_extent(page);
}

void output_whole(const json_t *page)
{
    const json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        print_rendered(render_record(json_array_get(items, i), terminal_columns()));
    }
    note_extent(page);
}

/* A timing's occurrences are shown in its own zone, so that they agree with its words. */
static void print_timing(const json_t *timing)
{
    const char *zone_name = json_get_text(timing, "time_zone");
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name) ?: g_time_zone_new_utc();
    g_autoptr(GString) out = g_string_new(json_get_text(timing, "description"));
    const json_t *times = json_object_get(timing, "items");
    for (size_t i = 0; i < json_array_size(times); i++) {
        const char *text = json_string_value(json_array_get(times, i)) ?: "";
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
        g_autoptr(GDateTime) local = time ? g_date_time_to_timezone(time, zone) : NULL;
        g_autofree char *shown = local ? g_date_time_format(local, "%a %F %T %Z") : NULL;
        g_string_append_printf(out, "\n  %s", shown ? shown : text);
    }
    terminal_write(stdout, g_string_append_c(out, '\n')->str);
    note_extent(timing);
}

void output_answer(json_t *answer, const json_t *columns, bool as_json)
{
    const json_t *items = json_object_get(answer, "items");
    if (json_is_null(answer)) {
        if (terminal_is(stdout))
            terminal_note("Done.");
    } else if (as_json || !json_is_object(answer)) {
        print_rendered(render_json(answer, true));
    } else if (json_is_array(items) && json_get_text(answer, "time_zone")) {
        print_timing(answer);
    } else if (json_is_array(items)) {
        print_page(answer, columns);
    } else {
        print_rendered(render_record(answer, terminal_columns()));
    }
}

static json_t *event_value(const SseEvent *event)
{
    json_t *value = json_parse(event->data, event->length, NULL);
    return value ? value : json_from_string(event->data);
}

static bool print_event(const SseEvent *event, void *data G_GNUC_UNUSED)
{
    json_auto_t *value = event_value(event);
    g_autofree char *json = render_json(value, false);
    g_autofree char *line = g_strconcat(event->name, *event->name ? " " : "", json, NULL);
    terminal_write(stdout, line);
    return !ferror(stdout);
}

static bool print_event_as_json(const SseEvent *event, void *data G_GNUC_UNUSED)
{
    json_auto_t *line = json_pack("{s:o, s:o, s:o}", "event", json_from_string(event->name), "id",
                                  json_from_string(event->id), "data", event_value(event));
    print_rendered(render_json(line, false));
    return !ferror(stdout);
}

bool output_events(Response *response, bool as_json, GError **error)
{
    return response_read_events(response, as_json ? print_event_as_json : print_event, NULL, error);
}

bool output_download(Response *response, GError **error)
{
    GString *body = response->body;
    bool on_terminal = terminal_is(stdout);
    gssize length = 0;
    do {
        if (!on_terminal) {
            fwrite(body->str, 1, body->len, stdout);
            g_string_truncate(body, 0);
        }
    } while (!ferror(stdout) && (length = response_read(response, error)) > 0);
    if (length < 0)
        return false;

    if (!g_utf8_validate_len(body->str, body->len, NULL))
        return fail(error, APP_ERROR_INVALID, "This file is not text. Add `> FILE` to save it.");
    terminal_write(stdout, body->str);
    return true;
}
