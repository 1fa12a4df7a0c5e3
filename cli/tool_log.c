#include "cli/tool_log.h"

#include "cli/terminal.h"
#include "common/text.h"

enum { CALL_CHARS = 100, FAILURE_CHARS = 300, DIFF_LINES = 40, TAIL_LINES = 5 };

/* Showing */

static char *gist_of(const json_t *call)
{
    static const char *const telling[] = { "command", "pattern", "path", "url", "query", "title" };
    const json_t *arguments = json_object_get(call, "arguments");
    const char *method = json_get_text(arguments, "method");
    if (method && json_has_text(call, "name", "http_request")) {
        g_autofree char *request = g_strjoin(" ", method, json_get_text(arguments, "url"), NULL);
        return text_summary(request, CALL_CHARS);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++)
        if (json_get_text(arguments, telling[i]))
            return text_summary(json_get_text(arguments, telling[i]), CALL_CHARS);

    /* A question and a to-do list are shown whole in a moment. */
    if (json_has_text(call, "name", "ask_human") || json_has_text(call, "name", "write_todos"))
        return g_strdup("");
    g_autofree char *json = json_format(arguments);
    return text_summary(json, CALL_CHARS);
}

static void show_next_call(const ToolLog *log)
{
    const json_t *call = json_array_get(log->calls, log->n_answered);
    if (!call)
        return;
    g_autofree char *name = text_summary(json_get_text(call, "name"), CALL_CHARS);
    g_autofree char *gist = gist_of(call);
    terminal_line(log->out, STYLE_DIM, "• %s%s%s", name, *gist ? " " : "", gist);
}

static void show_diff(FILE *out, const char *diff)
{
    const char *first_hunk = strstr(diff, "\n@@");
    g_auto(GStrv) lines = g_strsplit(first_hunk ? first_hunk + 1 : diff, "\n", DIFF_LINES + 1);
    for (size_t i = 0; lines[i] && (*lines[i] || lines[i + 1]); i++) {
        if (i == DIFF_LINES)
            terminal_line(out, STYLE_DIM, "  … and more");
        else if (lines[i][0] == '+' || lines[i][0] == '-')
            terminal_line(out, lines[i][0] == '+' ? STYLE_GREEN : STYLE_RED, "  %s", lines[i]);
        else
            terminal_line(out, STYLE_DIM, "  %s", lines[i]);
    }
}

static void show_todos(FILE *out, const json_t *todos)
{
    for (size_t i = 0; i < json_array_size(todos); i++) {
        const json_t *todo = json_array_get(todos, i);
        const char *open = json_has_text(todo, "status", "doing") ? ">" : " ";
        terminal_line(out, STYLE_DIM, "  [%s] %s",
                      json_has_text(todo, "status", "done") ? "x" : open,
                      json_get_text(todo, "text"));
    }
}

static void show_files(FILE *out, const json_t *files)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        terminal_line(out, STYLE_PLAIN, "  %s: covey attachments download %s",
                      json_get_text(file, "name"), json_get_text(file, "id"));
    }
}

/* The last lines that a command wrote, without colours or what a carriage return wrote over. */
static void show_tail(FILE *out, const char *result)
{
    const char *ending = g_strrstr(result, "[Exit code ");
    g_autofree char *output = g_strndup(result, ending ? (size_t)(ending - result) : 0);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    g_autoptr(GRegex) unseen = g_regex_new("\\e\\[[0-?]*[@-~]|^[^\\n]*\\r(?!\\z)", 0, 0, NULL);
    size_t n_lines = g_strv_length(lines);
    for (size_t i = n_lines - MIN(n_lines, TAIL_LINES); i < n_lines; i++) {
        g_autofree char *seen = g_regex_replace_literal(unseen, lines[i], -1, 0, "", 0, NULL);
        g_autofree char *line = text_summary(seen ?: "", FAILURE_CHARS);
        terminal_line(out, STYLE_DIM, "  %s", line);
    }
}

static void show_result(FILE *out, const json_t *message)
{
    const json_t *details = json_object_get(message, "details");
    int exit_code = (int)json_get_int(details, "exit_code");
    const char *limit = json_get_text(details, "limit");
    if (limit) {
        terminal_line(out, STYLE_RED, "  ✗ %s", limit);
    } else if (exit_code != 0) {
        show_tail(out, json_get_text(message, "text") ?: "");
        terminal_line(out, STYLE_RED, "  ✗ Exit status %d", exit_code);
    } else if (json_get_bool(message, "is_error")) {
        g_autofree char *cause = text_summary(json_get_text(message, "text") ?: "", FAILURE_CHARS);
        terminal_line(out, STYLE_RED, "  ✗ %s", cause);
    }
    show_diff(out, json_get_text(details, "diff") ?: "");
    show_todos(out, json_object_get(details, "todos"));
    show_files(out, json_object_get(message, "attachments"));
}

/* Keeping */

/* Arguments that are not JSON are kept as the text that the model wrote. */
static json_t *call_record(const json_t *call)
{
    const char *name = json_get_text(call, "name") ?: "";
    const char *text = json_get_text(call, "arguments") ?: "";
    json_auto_t *parsed = json_parse(text, strlen(text), NULL) ?: json_string(text);
    bool is_wrapped = g_str_equal(name, "use_tool") && json_get_text(parsed, "name");
    json_t *inner = is_wrapped ? json_object_get(parsed, "arguments") : parsed;

    return json_pack("{s:s?, s:s, s:o, s:n, s:n, s:n}", "id", json_get_text(call, "id"), "name",
                     is_wrapped ? json_get_text(parsed, "name") : name, "arguments",
                     json_incref(inner) ?: json_object(), "result", "is_error", "details");
}

static void take_calls(ToolLog *log, const json_t *calls)
{
    if (!log->calls)
        log->calls = json_array();
    log->n_answered = json_array_size(log->calls); /* any still open were stopped */
    for (size_t i = 0; i < json_array_size(calls); i++)
        json_array_append_new(log->calls, call_record(json_array_get(calls, i)));
    show_next_call(log);
}

static void take_result(ToolLog *log, const json_t *message)
{
    json_t *call = json_array_get(log->calls, log->n_answered);
    show_result(log->out, message);
    if (!json_has_text(call, "id", json_get_text(message, "call_id") ?: ""))
        return; /* it was made before this log began */

    json_object_set(call, "result", json_object_get(message, "text"));
    json_object_set(call, "is_error", json_object_get(message, "is_error"));
    json_object_set(call, "details", json_object_get(message, "details"));
    log->n_answered++;
    show_next_call(log);
}

void tool_log_take(ToolLog *log, const json_t *message)
{
    const json_t *calls = json_object_get(message, "tool_calls");
    if (json_has_text(message, "role", "tool"))
        take_result(log, message);
    else if (json_array_size(calls) > 0)
        take_calls(log, calls);
}

void tool_log_clear(ToolLog *log)
{
    json_decref(log->calls);
}
