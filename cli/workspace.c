#include "cli/workspace.h"

#include "cli/terminal.h"
#include "common/error.h"
#include "common/json.h"

/* A pipe gets it exactly, as it gets a download. */
static void print_text(const json_t *answer, const char *name)
{
    const char *text = json_get_text(answer, name) ?: "";
    if (!terminal_is(stdout)) {
        fputs(text, stdout);
        fflush(stdout);
        return;
    }
    terminal_write(stdout, text);
    if (*text && !g_str_has_suffix(text, "\n"))
        terminal_write(stdout, "\n");
}

static bool print_diff(const json_t *answer, GError **error)
{
    print_text(answer, "diff");
    return !json_get_bool(answer, "truncated") ||
           fail(error, APP_ERROR_CONFLICT, "The diff is cut at 1 MiB. Ask for less, with --path.");
}

static void print_output(const json_t *log)
{
    if (json_get_int(log, "dropped_bytes") > 0)
        terminal_note("%" G_GINT64_FORMAT " earlier bytes are left out.",
                      json_get_int(log, "dropped_bytes"));
    print_text(log, "text");
}

static bool print_log(const json_t *log, GError **error G_GNUC_UNUSED)
{
    print_output(log);
    int64_t next = json_get_int(log, "next_offset");
    if (json_has_text(log, "status", "running") || next < json_get_int(log, "total_bytes"))
        terminal_note("Go on with --offset %" G_GINT64_FORMAT ".", next);
    return true;
}

static bool print_run(const json_t *log, GError **error)
{
    print_output(log);
    const json_t *result = json_object_get(log, "result");
    if (!json_is_object(result))
        return fail(error, APP_ERROR_CONFLICT,
                    "It has not ended yet, and goes on. `covey terminals wait` waits for it.");
    if (json_has_text(result, "by", "lost"))
        return fail(error, APP_ERROR_CONFLICT, "The sandbox restarted while it ran.");
    int exit_code = (int)json_get_int(result, "exit_code");
    return exit_code == 0 || fail(error, APP_ERROR_CONFLICT, "It exited with code %d.", exit_code);
}

static void print_changes(const json_t *files, const char *side, const char *heading)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *change = json_get_text(file, side);
        if (!change)
            continue;
        if (heading)
            terminal_line(stdout, STYLE_BOLD, "%s", g_steal_pointer(&heading));
        const char *former =
            g_str_equal(change, "renamed") ? json_get_text(file, "old_path") : NULL;
        terminal_line(stdout, STYLE_PLAIN, "  %-10s  %s%s%s", change, former ?: "",
                      former ? " → " : "", json_get_text(file, "path"));
    }
}

static bool print_status(const json_t *status, GError **error)
{
    if (!json_get_bool(status, "is_repository"))
        return fail(error, APP_ERROR_CONFLICT,
                    "This project has no repository. See `covey git clone` and `covey git init`.");

    g_autoptr(GString) place = g_string_new("On ");
    g_string_append(place, json_get_text(status, "branch") ?: json_get_text(status, "commit") ?: "");
    if (json_get_text(status, "upstream"))
        g_string_append_printf(
            place, ", %d ahead of %s and %d behind", (int)json_get_int(status, "ahead"),
            json_get_text(status, "upstream"), (int)json_get_int(status, "behind"));
    terminal_line(stdout, STYLE_PLAIN, "%s.", place->str);

    const json_t *files = json_object_get(status, "files");
    print_changes(files, "staged", "Staged:");
    print_changes(files, "unstaged", "Not staged:");
    int64_t n_unlisted = json_get_int(status, "n_files") - (int64_t)json_array_size(files);
    if (n_unlisted > 0)
        terminal_line(stdout, STYLE_PLAIN, "And %" G_GINT64_FORMAT " more files.", n_unlisted);
    else if (json_array_size(files) == 0)
        terminal_line(stdout, STYLE_PLAIN, "Nothing has changed.");
    return true;
}

static bool print_left(const json_t *answer, GError **error G_GNUC_UNUSED)
{
    const json_t *left = json_object_get(answer, "left");
    for (size_t i = 0; i < json_array_size(left); i++)
        terminal_line(stdout, STYLE_PLAIN, "Left as it is: %s",
                      json_string_value(json_array_get(left, i)) ?: "");
    if (terminal_is(stdout))
        terminal_note("Done.");
    return true;
}

WorkspacePrinter workspace_printer(const char *command)
{
    static const struct {
        const char *command;
        WorkspacePrinter print;
    } printers[] = {
        { "edits redo", print_left },   { "edits undo", print_left },
        { "git diff", print_diff },     { "tasks diff", print_diff },
        { "git status", print_status }, { "terminals log", print_log },
        { "terminals run", print_run },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(printers); i++)
        if (g_str_equal(printers[i].command, command))
            return printers[i].print;
    return NULL;
}
