#include "services/sandbox/coding/action.h"

#include "common/sandbox/sandbox.h"
#include "common/text.h"

#define TODOS "todos" /* no field of ACP's, so no update can set it */

enum {
    MAX_TEXT_BYTES = 1024 * 1024,
    MAX_DIFF_BYTES = 64 * 1024,
    MAX_TODOS = 100,
    TITLE_CHARS = 500,
    MAX_INPUT_DEPTH = JSON_MAX_DEPTH / 2, /* leaves room for whatever carries it */
    CONTEXT_LINES = 3,
};

void action_update(json_t *action, const json_t *update)
{
    static const char *const fields[] = { "title",     "kind",     "status",   "content",
                                          "locations", "rawInput", "rawOutput" };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const json_t *value = json_object_get(update, fields[i]);
        if (value && !json_is_null(value))
            json_object_set_new(action, fields[i], json_deep_copy(value));
    }
}

json_t *action_from_plan(const json_t *plan)
{
    const json_t *entries = json_object_get(plan, "entries");
    json_t *todos = json_array();
    for (size_t i = 0; i < MIN(json_array_size(entries), MAX_TODOS); i++) {
        const json_t *entry = json_array_get(entries, i);
        g_autofree char *text = text_summary(json_get_text(entry, "content") ?: "", TITLE_CHARS);
        const char *open = json_has_text(entry, "status", "in_progress") ? "doing" : "pending";
        json_array_append_new(
            todos, json_pack("{s:s, s:s}", "text", text, "status",
                             json_has_text(entry, "status", "completed") ? "done" : open));
    }
    return json_pack("{s:s, s:o}", "status", "completed", TODOS, todos);
}

bool action_is_ripe(const json_t *action)
{
    return json_object_size(json_object_get(action, "rawInput")) > 0 ||
           json_has_text(action, "status", "in_progress");
}

bool action_is_done(const json_t *action)
{
    return json_has_text(action, "status", "completed") ||
           json_has_text(action, "status", "failed");
}

bool action_writes(const json_t *action)
{
    static const char *const kinds[] = { "edit", "delete", "move", "execute", NULL };
    return g_strv_contains(kinds, json_get_text(action, "kind") ?: "");
}

const char *action_name(const json_t *action)
{
    static const char *const names[] = {
        "coding_read",    "coding_edit",  "coding_delete", "coding_move",        "coding_search",
        "coding_execute", "coding_think", "coding_fetch",  "coding_switch_mode",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (json_has_text(action, "kind", names[i] + strlen("coding_")))
            return names[i];
    return json_object_get(action, TODOS) ? "write_todos" : "coding_other";
}

static const char *in_folder(const char *path)
{
    return path && g_str_has_prefix(path, SANDBOX_FOLDER "/") ? path + strlen(SANDBOX_FOLDER "/")
                                                              : path;
}

/* Changes */

static GStrv split_lines(const char *text, size_t *count)
{
    GStrv lines = g_strsplit(text ?: "", "\n", -1);
    *count = g_strv_length(lines);
    if (*count > 0 && !*lines[*count - 1])
        --*count;
    return lines;
}

static void append_lines(GString *diff, char sign, char *const *lines, size_t from, size_t to)
{
    for (size_t i = from; i < to && diff->len < MAX_DIFF_BYTES; i++)
        g_string_append_printf(diff, "%c%s\n", sign, lines[i]);
}

/* One hunk, from the first line that differs to the last. Agents mostly send just the passage. */
static void append_diff(GString *diff, const json_t *change)
{
    size_t n_old = 0;
    size_t n_new = 0;
    g_auto(GStrv) old = split_lines(json_get_text(change, "oldText"), &n_old);
    g_auto(GStrv) new = split_lines(json_get_text(change, "newText"), &n_new);
    size_t head = 0;
    while (head < MIN(n_old, n_new) && g_str_equal(old[head], new[head]))
        head++;
    size_t tail = 0;
    while (head + tail < MIN(n_old, n_new) &&
           g_str_equal(old[n_old - 1 - tail], new[n_new - 1 - tail]))
        tail++;

    size_t first = head - MIN(head, CONTEXT_LINES);
    size_t unseen = tail - MIN(tail, CONTEXT_LINES);
    g_autofree char *path =
        text_summary(in_folder(json_get_text(change, "path")) ?: "", TITLE_CHARS);
    g_string_append_printf(diff, "--- a/%s\n+++ b/%s\n@@ -%zu,%zu +%zu,%zu @@\n", path, path,
                           first + (n_old > 0), n_old - first - unseen, first + (n_new > 0),
                           n_new - first - unseen);
    append_lines(diff, ' ', old, first, head);
    append_lines(diff, '-', old, head, n_old - tail);
    append_lines(diff, '+', new, head, n_new - tail);
    append_lines(diff, ' ', old, n_old - tail, n_old - unseen);
}

/* NULL if it changes no file. */
static json_t *diff_of(const json_t *action)
{
    const json_t *content = json_object_get(action, "content");
    g_autoptr(GString) diff = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(content) && diff->len < MAX_DIFF_BYTES; i++)
        if (json_has_text(json_array_get(content, i), "type", "diff"))
            append_diff(diff, json_array_get(content, i));
    if (diff->len >= MAX_DIFF_BYTES) {
        g_string_truncate(diff, text_fit(diff->str, MAX_DIFF_BYTES));
        g_string_append(diff, "\n\\ The rest is left out\n");
    }
    return diff->len > 0 ? json_string(diff->str) : NULL;
}

json_t *action_arguments(const json_t *action, bool shows_changes)
{
    json_t *todos = json_object_get(action, TODOS);
    if (todos)
        return json_pack("{s:O}", "items", todos);

    json_t *input = json_object_get(action, "rawInput");
    json_t *arguments = json_object();
    if (input && !json_fits_depth(input, MAX_INPUT_DEPTH)) {
        g_autofree char *flat = json_format(input);
        json_object_set_new(arguments, "input", json_string(flat));
    } else if (json_is_object(input)) {
        json_object_update(arguments, input);
    } else if (input) {
        json_object_set(arguments, "input", input);
    }

    g_autofree char *title = text_summary(json_get_text(action, "title") ?: "", TITLE_CHARS);
    const json_t *place = json_array_get(json_object_get(action, "locations"), 0);
    json_object_update_missing_new(arguments,
                                   json_pack("{s:s*, s:s*, s:o*}", "title", *title ? title : NULL,
                                             "path", in_folder(json_get_text(place, "path")),
                                             "changes", shows_changes ? diff_of(action) : NULL));
    return arguments;
}

/* Results */

static void append_output(GString *text, const json_t *action)
{
    const json_t *content = json_object_get(action, "content");
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *block = json_object_get(json_array_get(content, i), "content");
        const char *part = json_get_text(block, "text")
                               ?: json_get_text(json_object_get(block, "resource"), "text");
        if (part)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", part);
    }
    const json_t *raw = json_object_get(action, "rawOutput");
    if (text->len == 0 && json_is_string(raw))
        g_string_append(text, json_string_value(raw));
    else if (text->len == 0 && raw)
        json_append(text, raw);
}

json_t *action_result(const json_t *action)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_output(text, action);
    if (text->len > MAX_TEXT_BYTES) {
        g_string_truncate(text, text_fit(text->str, MAX_TEXT_BYTES));
        g_string_append(text, "\n[The rest is left out.]");
    }
    bool has_failed = json_has_text(action, "status", "failed");
    const char *verdict = has_failed ? "It failed." : "Done.";
    return json_pack("{s:b, s:s, s:b, s:{s:o*, s:O*}}", "writes", action_writes(action), "text",
                     text_is_blank(text->str) ? verdict : text->str, "is_error", has_failed,
                     "details", "diff", has_failed ? NULL : diff_of(action), TODOS,
                     json_object_get(action, TODOS));
}
