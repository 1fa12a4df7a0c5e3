#include "common/coding_agent.h"

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const CodingAgent agents[] = {
    { "claude-code", "Claude Code", "npm install -g @agentclientprotocol/claude-agent-acp",
      ARGV("claude-agent-acp"), "CLAUDE_CODE_OAUTH_TOKEN" },
    { "codex", "Codex", "npm install -g @agentclientprotocol/codex-acp", ARGV("codex-acp"), NULL },
    { "gemini-cli", "Gemini CLI", "npm install -g @google/gemini-cli", ARGV("gemini", "--acp"),
      NULL },
    { "opencode", "OpenCode", "npm install -g opencode-ai", ARGV("opencode", "acp"), NULL },
    { "goose", "Goose", NULL, ARGV("goose", "acp"), NULL },
    { "custom", "The coding agent", NULL, NULL, "COVEY_LOGIN" },
};

const CodingAgent *coding_agent_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++)
        if (g_strcmp0(agents[i].name, name) == 0)
            return &agents[i];
    return NULL;
}

json_t *coding_agent_launch(const CodingAgent *agent, const json_t *command,
                            const Endpoint *endpoint, const char *model G_GNUC_UNUSED,
                            GError **error)
{
    bool has_command = json_array_size(command) > 0;
    bool is_login = endpoint->preset->format == FORMAT_LOGIN;
    if (!has_command && !agent->argv)
        return fail_null(error, APP_ERROR_INVALID,
                         "command is required for a custom coding agent.");
    if (is_login && !agent->login_variable)
        return fail_null(error, APP_ERROR_INVALID, "%s needs an API key.", agent->label);

    json_t *argv = has_command ? json_deep_copy(command) : json_array();
    for (const char *const *word = agent->argv; !has_command && *word; word++)
        json_array_append_new(argv, json_string(*word));
    json_t *variables = json_object();
    if (is_login)
        json_object_set_new(variables, agent->login_variable, json_string(endpoint->api_key ?: ""));
    return json_pack("{s:o, s:o}", "argv", argv, "variables", variables);
}
