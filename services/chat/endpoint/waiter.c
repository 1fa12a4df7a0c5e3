#include "services/chat/endpoint/waiter.h"

#include "services/chat/live/frames.h"

#define ASK_AGAIN "Call get_reply with this run_id to wait for the reply."

const Shape reply_shape = {
    .fields = FIELDS(
        { "status", FIELD_TEXT, .choices = "queued running waiting completed failed cancelled",
          .about = "How the run stands." },
        { "text", FIELD_TEXT, .about = "The agent's reply or question, or why there is none." },
        { "chat_id", FIELD_ID, .about = "Give it to ask_agent to continue." },
        { "run_id", FIELD_ID, .about = "Give it to get_reply." }),
};

typedef struct {
    Caller caller;
    Watch *watch;
    json_t *run;
    char *text;
    json_t *progress_token; /* NULL unless the client wants to hear of progress */
    int n_progress;
    guint seconds;
    guint timer;
} Waiter;

static bool has_failed(const json_t *run)
{
    return json_has_text(run, "status", "failed") || json_has_text(run, "status", "cancelled");
}

bool waiter_is_done(const json_t *run)
{
    return has_failed(run) || json_has_text(run, "status", "completed") ||
           json_has_text(run, "waiting_for", "answer");
}

static const char *explain(const json_t *run, const char *text)
{
    if (json_has_text(run, "status", "completed"))
        return text ?: "";
    if (has_failed(run))
        return json_get_text(run, "error") ?: "The run was cancelled.";
    if (json_has_text(run, "waiting_for", "answer"))
        return json_get_text(run, "notice");
    if (json_has_text(run, "waiting_for", "approval"))
        return "The agent needs an approval, which a person gives in Covey's inbox. " ASK_AGAIN;
    return "The agent has not finished. " ASK_AGAIN;
}

json_t *waiter_outcome(const json_t *run, const char *text)
{
    json_t *reply = json_pack("{s:s, s:s, s:s}", "status", json_get_text(run, "status"), "chat_id",
                              json_get_text(run, "chat_id"), "run_id", json_get_text(run, "id"));
    const char *said = explain(run, text);
    json_t *outcome = tool_outcome(said, has_failed(run));

    /* Many clients show their model only the content. */
    g_autofree char *ids = json_format(reply);
    json_array_append_new(json_object_get(outcome, "content"),
                          json_pack("{s:s, s:s}", "type", "text", "text", ids));
    json_object_set_new(reply, "text", json_string(said));
    json_object_set_new(outcome, "structuredContent", reply);
    return outcome;
}

static void answer(Stream *stream, const Waiter *waiter, json_t *outcome)
{
    json_auto_t *response = caller_response(&waiter->caller, outcome);
    frames_event(stream, NULL, NULL, response);
}

/* Progress also stops some clients from timing out. */
static void keep_alive(Stream *stream, void *data)
{
    Waiter *waiter = data;
    if (!waiter->progress_token) {
        frames_keep_alive(stream);
        return;
    }
    json_auto_t *progress = mcp_notification(
        "notifications/progress",
        json_pack("{s:O, s:i, s:s}", "progressToken", waiter->progress_token, "progress",
                  ++waiter->n_progress, "message", json_get_text(waiter->run, "status")));
    frames_event(stream, NULL, NULL, progress);
}

static gboolean on_time_up(void *data)
{
    Waiter *waiter = data;
    waiter->timer = 0;
    watch_cut_off(waiter->watch, APP_ERROR_UNAVAILABLE, "The wait is over.");
    return G_SOURCE_REMOVE;
}

static void begin(Stream *stream, const Cursor *cursor G_GNUC_UNUSED, void *data)
{
    Waiter *waiter = data;
    frames_begin(stream);
    keep_alive(stream, waiter);
    waiter->timer = g_timeout_add(waiter->seconds * 1000, on_time_up, waiter);
}

static bool take_run(Stream *stream, Waiter *waiter, const json_t *run)
{
    json_decref(waiter->run);
    waiter->run = json_incref((json_t *)run);
    if (!waiter_is_done(run) && !json_has_text(run, "waiting_for", "approval"))
        return true;
    answer(stream, waiter, waiter_outcome(run, waiter->text));
    return false;
}

static bool take_event(Stream *stream, const char *name, const json_t *event,
                       const Cursor *cursor G_GNUC_UNUSED, void *data)
{
    Waiter *waiter = data;
    const char *run_id = json_get_text(waiter->run, "id");
    if (g_str_equal(name, "run") && json_has_text(event, "id", run_id))
        return take_run(stream, waiter, event);

    if (g_str_equal(name, "message") && json_has_text(event, "run_id", run_id) &&
        json_has_text(event, "role", "assistant") && !json_has_text(event, "text", "")) {
        g_free(waiter->text);
        waiter->text = g_strdup(json_get_text(event, "text"));
    }
    return true;
}

/* After a restart, as when the time is up, the run goes on and can be asked about again. */
static void cut_off(Stream *stream, const GError *reason, void *data)
{
    const Waiter *waiter = data;
    answer(stream, waiter,
           error_is(reason, APP_ERROR_UNAVAILABLE) ? waiter_outcome(waiter->run, NULL)
                                                   : tool_outcome(error_detail(reason), true));
}

static void waiter_free(void *data)
{
    Waiter *waiter = data;
    if (waiter->timer)
        g_source_remove(waiter->timer);
    caller_clear(&waiter->caller);
    json_decref(waiter->run);
    json_decref(waiter->progress_token);
    g_free(waiter->text);
    g_free(waiter);
}

static const Renderer renderer = { begin, take_event, keep_alive, cut_off, waiter_free };

void waiter_start(Request *request, const Caller *caller, Watch *watch, const Wait *wait)
{
    const json_t *meta = json_object_get(json_object_get(request->input, "params"), "_meta");
    Waiter *waiter = g_new(Waiter, 1);
    *waiter = (Waiter){
        .caller = caller_copy(caller),
        .watch = watch,
        .run = json_incref((json_t *)wait->run),
        .text = g_strdup(wait->text),
        .progress_token = json_incref(json_object_get(meta, "progressToken")),
        .seconds = (guint)wait->seconds,
    };
    const Listener listener = {
        .stream = request_detach(request),
        .renderer = &renderer,
        .data = waiter,
        .cursor = { .version = wait->version },
    };
    watch_start(watch, &listener);
}
