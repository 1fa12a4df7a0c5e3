#include "cli/reply.h"

#include "cli/terminal.h"
#include "common/error.h"

void reply_begin(Reply *reply, const char *run_id)
{
    g_free(reply->run_id);
    reply->run_id = g_strdup(run_id);
    reply->shown = reply->shown ? g_string_truncate(reply->shown, 0) : g_string_new(NULL);
    reply->tools.out = reply->notes;
}

void reply_end_line(Reply *reply)
{
    markdown_end(&reply->markdown, reply->screen);
    if (reply->open_line)
        terminal_write(g_steal_pointer(&reply->open_line), "\n");
}

static void reply_note(Reply *reply, const char *note)
{
    reply_end_line(reply);
    terminal_line(reply->notes, STYLE_DIM, "%s", note);
}

static void show(Reply *reply, const char *text, bool is_reasoning)
{
    FILE *out = is_reasoning ? reply->notes : reply->screen;
    if (!reply->screen || !out || !text || !*text)
        return;
    if (is_reasoning != reply->reasoning)
        reply_end_line(reply);

    if (is_reasoning) {
        if (!reply->reasoning)
            terminal_write_styled(out, STYLE_DIM, "Thinking: ");
        terminal_write_styled(out, STYLE_DIM, text);
    } else {
        markdown_write(&reply->markdown, out, text);
        g_string_append(reply->shown, text);
    }
    reply->reasoning = is_reasoning;
    reply->open_line = g_str_has_suffix(text, "\n") ? NULL : out;
}

static void start_again(Reply *reply)
{
    if (reply->shown->len > 0)
        reply_note(reply, "That reply was cut off, and starts again.");
    reply_end_line(reply);
    g_string_truncate(reply->shown, 0);
}

/* The message is the truth, whichever deltas were missed. */
static void take_reply(Reply *reply, json_t *message)
{
    const char *text = json_get_text(message, "text");
    json_decref(reply->message);
    reply->message = json_incref(message);

    if (!g_str_has_prefix(text, reply->shown->str))
        start_again(reply);
    show(reply, text + reply->shown->len, false);
    if (json_get_bool(message, "truncated"))
        reply_note(reply, "The reply reached the model's output limit.");
    else if (!*text && json_array_size(json_object_get(message, "tool_calls")) == 0)
        reply_note(reply, "The agent chose not to answer.");

    reply_end_line(reply);
    g_string_truncate(reply->shown, 0);
    reply->reasoning = false;
}

static void take_message(Reply *reply, json_t *message)
{
    if (json_has_text(message, "role", "assistant") && json_get_text(message, "text"))
        take_reply(reply, message);
    reply->is_cut_short = json_get_bool(message, "is_error");
    tool_log_take(&reply->tools, message);
}

static void note_timer(Reply *reply, const json_t *run)
{
    g_autoptr(GDateTime) utc =
        g_date_time_new_from_iso8601(json_get_text(run, "wakes_at") ?: "", NULL);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
    g_autofree char *time = local ? g_date_time_format(local, "%F %T") : NULL;
    terminal_line(reply->notes, STYLE_DIM, "  Waiting until %s. %s", time ?: "later",
                  json_get_text(run, "notice") ?: "");
}

static void take_run(Reply *reply, json_t *run)
{
    const char *notice = json_get_text(run, "notice");
    if (json_has_text(run, "waiting_for", "timer"))
        note_timer(reply, run);
    else if (json_has_text(run, "waiting_for", "workers") ||
             json_has_text(run, "waiting_for", "terminals"))
        terminal_line(reply->notes, STYLE_DIM, "  %s", notice ?: "");
    else if (json_get_text(run, "waiting_for"))
        reply->needs_person = true;
    else if (notice && !json_has_text(reply->run, "notice", notice) &&
             !json_has_text(run, "status", "cancelled"))
        reply_note(reply, notice);
    json_decref(reply->run);
    reply->run = json_incref(run);
}

void reply_take(Reply *reply, const char *event, json_t *data)
{
    bool is_run = g_str_equal(event, "run");
    if (!json_has_text(data, is_run ? "id" : "run_id", reply->run_id))
        return;

    if (is_run)
        take_run(reply, data);
    else if (g_str_equal(event, "message"))
        take_message(reply, data);
    else if (g_str_equal(event, "reset"))
        start_again(reply);
    else if (g_str_equal(event, "delta") || g_str_equal(event, "reasoning"))
        show(reply, json_get_text(data, "text"), g_str_equal(event, "reasoning"));
}

static bool has_status(const Reply *reply, const char *status)
{
    return json_has_text(reply->run, "status", status);
}

bool reply_has_ended(const Reply *reply)
{
    return (has_status(reply, "completed") && reply->message) || has_status(reply, "failed") ||
           has_status(reply, "cancelled");
}

bool reply_check(const Reply *reply, GError **error)
{
    if (has_status(reply, "completed"))
        return !reply->is_cut_short ||
               fail(error, APP_ERROR_CONFLICT, "A message from somewhere else ended the wait.");
    const char *why = json_get_text(reply->run, "notice");
    if (has_status(reply, "cancelled"))
        return fail(error, APP_ERROR_CONFLICT, "The reply was stopped from somewhere else.%s%s",
                    why ? " " : "", why ?: "");
    const char *cause = json_get_text(reply->run, "error");
    return fail(error, APP_ERROR_UPSTREAM, "%s", cause ? cause : "The run failed.");
}

void reply_clear(Reply *reply)
{
    g_free(reply->markdown.held);
    g_free(reply->run_id);
    json_decref(reply->run);
    json_decref(reply->message);
    tool_log_clear(&reply->tools);
    if (reply->shown)
        g_string_free(reply->shown, true);
}
