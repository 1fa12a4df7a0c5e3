/* hosted.c - Asks a server that runs in the sandbox, which holds its pipes. */
#include "services/chat/mcp/transport.h"

#include "common/sandbox/sandbox.h"

static json_t *describe_launch(const McpLink *link)
{
    const json_t *server = link->server;
    json_t *variables = json_object();
    json_object_update(variables, json_object_get(server, "settings"));
    json_object_update(variables, json_object_get(server, "credentials"));
    return json_pack("{s:s, s:s, s:O, s:o, s:b, s:s*}", "server", json_get_text(server, "id"),
                     "person", link->person_id, "argv", json_object_get(server, "command"),
                     "variables", variables, "network", json_get_bool(server, "network"), "bundle",
                     json_get_text(server, "bundle"));
}

static json_t *ask(McpLink *link, const McpQuestion *question, GError **error)
{
    json_auto_t *label =
        json_pack("{s:o, s:s*, s:I, s:s, s:O}", "launch", describe_launch(link), "protocol",
                  link->protocol, "timeout_ms", (json_int_t)MAX(time_left_ms(link->deadline), 1),
                  "method", question->method, "params", question->params);
    char *protocol = NULL;
    json_t *response =
        sandbox_ask_server(&(Folder){ .id = link->id }, label, link->cancel, &protocol, error);
    if (protocol) {
        g_free(link->protocol);
        link->protocol = protocol;
    }
    return response;
}

/* A conflict means that nothing was asked: the sandbox lacks the bundle, or another caller gave up
 * on the start that this one was waiting for. */
json_t *hosted_ask(McpLink *link, const McpQuestion *question, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *response = ask(link, question, &cause);
    if (response)
        return response;
    if (!error_is(cause, APP_ERROR_CONFLICT)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    const SandboxMount mount = { .digest = json_get_text(link->server, "bundle") };
    const SandboxCommand needs = {
        .folder.id = link->id, .mounts = &mount, .n_mounts = mount.digest != NULL, .db = link->db
    };
    return sandbox_supply(&needs, link->cancel, error) ? ask(link, question, error) : NULL;
}
