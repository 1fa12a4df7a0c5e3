#include "cli/pull.h"

#include "cli/terminal.h"
#include "common/error.h"

enum { EVERY_MS = 500, PATIENCE_MS = 60 * 1000, LOGGED_PERCENT = 10 };

static json_t *fetch(Client *client, const json_t *pull, GError **error)
{
    g_autofree char *path =
        client_path("/api/providers/", json_get_text(pull, "provider_id") ?: "", "/pulls");
    json_auto_t *page = client_call(client, &(Request){ .method = "GET", .path = path }, error);
    const json_t *pulls = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(pulls); i++)
        if (json_equal(json_object_get(json_array_get(pulls, i), "id"),
                       json_object_get(pull, "id")))
            return json_incref(json_array_get(pulls, i));
    return page ? fail_null(error, APP_ERROR_CONFLICT, "The pull was cancelled.") : NULL;
}

/* A terminal has one line rewritten. A log gets a line now and then. */
static void show(const json_t *pull, GString *shown)
{
    bool is_live = terminal_takes_styles(stderr);
    int percent = (int)json_get_int(pull, "percent");
    g_autofree char *size = g_format_size((guint64)json_get_int(pull, "total_bytes"));
    g_autoptr(GString) line = g_string_new(json_get_text(pull, "stage") ?: "waiting");
    if (json_has_text(pull, "stage", "downloading"))
        g_string_append_printf(line, ": %d%% of %s",
                               is_live ? percent : percent - percent % LOGGED_PERCENT, size);
    if (g_string_equal(line, shown))
        return;
    if (is_live && shown->len > 0)
        fputs("\033[A\033[K", stderr);
    terminal_note("%s", line->str);
    g_string_assign(shown, line->str);
}

bool pull_follow(Client *client, const json_t *pull, GError **error)
{
    client->patience_ms = PATIENCE_MS;
    terminal_note("Ctrl-C leaves it running; `covey providers cancel-pull` stops it.");
    g_autoptr(GString) shown = g_string_new(NULL);
    for (;; g_usleep(EVERY_MS * G_TIME_SPAN_MILLISECOND)) {
        json_auto_t *now = fetch(client, pull, error);
        if (!now)
            return false;
        if (json_get_text(now, "error"))
            return fail(error, APP_ERROR_UPSTREAM, "%s", json_get_text(now, "error"));
        if (json_has_text(now, "status", "completed"))
            break;
        show(now, shown);
    }
    terminal_line(stdout, STYLE_PLAIN, "%s is ready.", json_get_text(pull, "model"));
    return true;
}
