#include "services/sandbox/coding/session.h"

#include "common/sandbox/sandbox.h"
#include "common/text.h"

enum {
    PROTOCOL_VERSION = 1,
    AUTHENTICATION_REQUIRED = -32000,
    PATIENCE_MS = SANDBOX_QUEUE_MS + 60 * 1000, /* for room, and then for a slow start */
    QUOTED_CHARS = 1000,
};

static const char *title_of(const json_t *order)
{
    return json_get_text(json_object_get(order, "launch"), "title");
}

static void explain(const json_t *order, const json_t *problem, GError **error)
{
    g_autoptr(GString) words = g_string_new(json_get_text(problem, "message"));
    const json_t *data = json_object_get(problem, "data");
    if (data && !json_is_null(data))
        json_append(g_string_append_c(words, ' '), data);
    g_autofree char *quoted = text_summary(words->str, QUOTED_CHARS);
    bool wants_login = json_get_int(problem, "code") == AUTHENTICATION_REQUIRED;
    fail(error, APP_ERROR_UPSTREAM, "%s %s: %s", title_of(order),
         wants_login ? "did not accept its provider's key or login" : "reported an error", quoted);
}

/* Consumes the request, and returns the result. */
static json_t *ask_until(Peer *peer, const json_t *order, json_t *request, int64_t deadline,
                         GError **error)
{
    json_auto_t *sent = request;
    json_auto_t *response = peer_ask(&(Asker){ peer, deadline, -1 }, sent, error);
    json_t *result = json_object_get(response, "result");
    if (response && !result)
        explain(order, json_object_get(response, "error"), error);
    return json_incref(result);
}

static json_t *ask(Peer *peer, const json_t *order, const char *method, json_t *params,
                   GError **error)
{
    return ask_until(peer, order, mcp_request(0, method, params), time_after_ms(PATIENCE_MS),
                     error);
}

static bool tell(Peer *peer, const json_t *order, const char *method, json_t *params,
                 GError **error)
{
    json_auto_t *result = ask(peer, order, method, params, error);
    return result != NULL;
}

static const json_t *abilities(Peer *peer)
{
    return json_object_get(json_object_get(peer_notes(peer), "greeting"), "agentCapabilities");
}

/* It is offered neither files nor terminals of ours: it has its own, in the same sandbox. */
bool session_greet(Peer *peer, const json_t *order, GError **error)
{
    if (json_object_get(peer_notes(peer), "greeting"))
        return true;
    json_auto_t *greeting = ask(peer, order, "initialize",
                                json_pack("{s:i, s:{}, s:o}", "protocolVersion", PROTOCOL_VERSION,
                                          "clientCapabilities", "clientInfo", mcp_implementation()),
                                error);
    if (!greeting)
        return false;
    if (json_get_int(greeting, "protocolVersion") != PROTOCOL_VERSION)
        return fail(error, APP_ERROR_UPSTREAM,
                    "%s does not speak version %d of the Agent Client Protocol.", title_of(order),
                    PROTOCOL_VERSION);

    json_object_set(peer_notes(peer), "greeting", greeting);
    const char *method = json_get_text(order, "auth");
    return !method ||
           tell(peer, order, "authenticate", json_pack("{s:s}", "methodId", method), error);
}

/* id may be NULL. */
static json_t *setting(const char *id)
{
    return json_pack("{s:s*, s:s, s:[]}", "sessionId", id, "cwd", SANDBOX_FOLDER, "mcpServers");
}

/* Resuming spares the replay that comes with loading. */
static bool restore(Peer *peer, const json_t *order, const char *id)
{
    const json_t *can = abilities(peer);
    if (json_is_object(json_object_get(json_object_get(can, "sessionCapabilities"), "resume")))
        return tell(peer, order, "session/resume", setting(id), NULL);
    return json_get_bool(can, "loadSession") &&
           tell(peer, order, "session/load", setting(id), NULL);
}

static char *create(Peer *peer, const json_t *order, GError **error)
{
    json_auto_t *made = ask(peer, order, "session/new", setting(NULL), error);
    const char *id = json_get_text(made, "sessionId");
    if (made && !id)
        fail(error, APP_ERROR_UPSTREAM, "%s gave its session no id.", title_of(order));
    return g_strdup(id);
}

char *session_open(Peer *peer, const json_t *order, GError **error)
{
    const char *wanted = json_get_text(order, "session");
    if (wanted && json_has_text(peer_notes(peer), "session", wanted))
        return g_strdup(wanted);

    bool is_restored = wanted && restore(peer, order, wanted);
    g_autofree char *id = is_restored ? g_strdup(wanted) : create(peer, order, error);
    const char *mode = json_get_text(order, "mode");
    if (!id || (mode && !tell(peer, order, "session/set_mode",
                              json_pack("{s:s, s:s}", "sessionId", id, "modeId", mode), error)))
        return NULL;
    json_object_update_new(peer_notes(peer),
                           json_pack("{s:s, s:b}", "session", id, "is_blank", !is_restored));
    return g_steal_pointer(&id);
}

static json_t *text_block(const char *text)
{
    return json_pack("{s:s, s:s}", "type", "text", "text", text);
}

static json_t *fit_block(Peer *peer, json_t *block)
{
    const json_t *takes = json_object_get(abilities(peer), "promptCapabilities");
    bool fits =
        json_has_text(block, "type", "text") ||
        json_get_bool(takes, json_has_text(block, "type", "image") ? "image" : "embeddedContext");
    return fits ? json_incref(block)
                : text_block("[A file is attached, in a format that you cannot read.]");
}

char *session_prompt(Peer *peer, const char *id, const json_t *order, GError **error)
{
    json_t *prompt = json_array();
    const char *preface =
        json_get_text(order, json_get_bool(peer_notes(peer), "is_blank") ? "recap" : "news");
    json_object_del(peer_notes(peer), "is_blank");
    if (!text_is_blank(preface))
        json_array_append_new(prompt, text_block(preface));
    const json_t *blocks = json_object_get(order, "prompt");
    for (size_t i = 0; i < json_array_size(blocks); i++)
        json_array_append_new(prompt, fit_block(peer, json_array_get(blocks, i)));

    /* Whoever follows the turn keeps its time. */
    json_auto_t *result =
        ask_until(peer, order,
                  mcp_request(0, "session/prompt",
                              json_pack("{s:s, s:o}", "sessionId", id, "prompt", prompt)),
                  time_after_ms(G_MAXINT - 1), error);
    return result ? g_strdup(json_get_text(result, "stopReason") ?: "") : NULL;
}

void session_cancel(Peer *peer, const char *id)
{
    json_auto_t *notice = mcp_notification("session/cancel", json_pack("{s:s}", "sessionId", id));
    peer_tell(peer, notice);
}
