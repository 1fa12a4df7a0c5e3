#include "common/coding_agent.h"

#include "common/sandbox/relay.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define INSTALL "sudo deploy/install-coding-agents "
#define OPENAI_URL MODEL_RELAY_URL "/v1"

static void set(json_t *variables, const char *name, const char *value)
{
    json_object_set_new(variables, name, json_string(value));
}

/* Consumes the value. */
static void set_json(json_t *variables, const char *name, json_t *value)
{
    g_autofree char *text = json_format(value);
    set(variables, name, text);
    json_decref(value);
}

static bool is_anthropic(const Preset *preset)
{
    return preset->format == FORMAT_ANTHROPIC;
}

static bool is_responses(const Preset *preset)
{
    return preset->format == FORMAT_RESPONSES;
}

static bool is_gemini(const Preset *preset)
{
    return preset->quirks & QUIRK_SPEAKS_GEMINI;
}

/* The relay lets only one model by, so that must do its small jobs too. */
static void point_claude(json_t *variables, const Preset *preset G_GNUC_UNUSED, const char *model)
{
    set(variables, "ANTHROPIC_BASE_URL", MODEL_RELAY_URL);
    set(variables, "ANTHROPIC_API_KEY", MODEL_RELAY_KEY);
    set(variables, "ANTHROPIC_MODEL", model);
    set(variables, "ANTHROPIC_DEFAULT_HAIKU_MODEL", model);
    set(variables, "ANTHROPIC_DEFAULT_SONNET_MODEL", model);
    set(variables, "ANTHROPIC_DEFAULT_OPUS_MODEL", model);
    set(variables, "CLAUDE_CODE_SUBAGENT_MODEL", model);
}

/* Its own sandbox needs user namespaces, which ours forbids. Its one mode without that sandbox
 * never asks, so instead each command is to ask for leave to run outside it. */
#define CODEX_ADVICE                                                                               \
    "You run inside Covey's sandbox, where your own cannot start. Give every command "             \
    "sandbox_permissions=require_escalated, even one that only reads."

/* Its settings are a file that it reads as it starts; see the row's argv. */
static void point_codex(json_t *variables, const Preset *preset G_GNUC_UNUSED, const char *model)
{
    json_auto_t *name = json_string(model);
    g_autofree char *quoted = json_format(name);
    g_autofree char *config = g_strdup_printf(
        "model = %s\n"
        "model_provider = \"covey\"\n"
        "web_search = \"disabled\"\n"
        "check_for_update_on_startup = false\n"
        "analytics.enabled = false\n"
        "feedback.enabled = false\n"
        "features.plugins = false\n"
        "developer_instructions = \"" CODEX_ADVICE "\"\n"
        "model_providers.covey = { name = \"Covey\", base_url = \"" OPENAI_URL "\" }\n",
        quoted);
    set(variables, "COVEY_SETTINGS", config);
}

static void point_gemini(json_t *variables, const Preset *preset G_GNUC_UNUSED, const char *model)
{
    set(variables, "GOOGLE_GEMINI_BASE_URL", MODEL_RELAY_URL);
    set(variables, "GEMINI_API_KEY", MODEL_RELAY_KEY);
    set(variables, "GEMINI_MODEL", model);
    set_json(variables, "COVEY_SETTINGS",
             json_pack("{s:{s:b, s:b}, s:{s:b}, s:{s:b}, s:{s:[s, s]}}", "general",
                       "enableAutoUpdate", false, "enableAutoUpdateNotification", false, "privacy",
                       "usageStatisticsEnabled", false, "telemetry", "enabled", false, "tools",
                       "exclude", "google_web_search", "web_fetch"));
}

static const char *choose_opencode_client(const Preset *preset)
{
    if (is_anthropic(preset))
        return "@ai-sdk/anthropic";
    return is_responses(preset) ? "@ai-sdk/openai" : "@ai-sdk/openai-compatible";
}

/* Left to itself, it asks before nothing. */
static void point_opencode(json_t *variables, const Preset *preset, const char *model)
{
    g_autofree char *name = g_strconcat("covey/", model, NULL);
    json_t *provider =
        json_pack("{s:s, s:{s:s, s:s}, s:{s:{}}}", "npm", choose_opencode_client(preset), "options",
                  "baseURL", OPENAI_URL, "apiKey", MODEL_RELAY_KEY, "models", model);
    set_json(variables, "OPENCODE_CONFIG_CONTENT",
             json_pack("{s:s, s:s, s:[s], s:{s:o}, s:s, s:{s:s, s:s, s:s}}", "model", name,
                       "small_model", name, "enabled_providers", "covey", "provider", "covey",
                       provider, "share", "disabled", "permission", "edit", "ask", "bash", "ask",
                       "webfetch", "ask"));
}

static void point_goose(json_t *variables, const Preset *preset, const char *model)
{
    set(variables, "GOOSE_PROVIDER", is_anthropic(preset) ? "anthropic" : "openai");
    set(variables, "GOOSE_MODEL", model);
    set(variables, "GOOSE_FAST_MODEL", model);
    set(variables, "ANTHROPIC_HOST", MODEL_RELAY_URL);
    set(variables, "ANTHROPIC_API_KEY", MODEL_RELAY_KEY);
    set(variables, "OPENAI_HOST", MODEL_RELAY_URL);
    set(variables, "OPENAI_API_KEY", MODEL_RELAY_KEY);
    set(variables, "OPENAI_BASE_PATH",
        is_responses(preset) ? "v1/responses" : "v1/chat/completions");
}

/* What the vendors' own libraries read. */
static void point_custom(json_t *variables, const Preset *preset G_GNUC_UNUSED, const char *model)
{
    set(variables, "COVEY_MODEL", model);
    set(variables, "ANTHROPIC_BASE_URL", MODEL_RELAY_URL);
    set(variables, "ANTHROPIC_API_KEY", MODEL_RELAY_KEY);
    set(variables, "OPENAI_BASE_URL", OPENAI_URL);
    set(variables, "OPENAI_API_KEY", MODEL_RELAY_KEY);
    set(variables, "GOOGLE_GEMINI_BASE_URL", MODEL_RELAY_URL);
    set(variables, "GEMINI_API_KEY", MODEL_RELAY_KEY);
}

/* Writes COVEY_SETTINGS to a file in the home, and then runs the command. */
#define WITH_SETTINGS(folder, file, command)                                                       \
    WORDS("sh", "-c",                                                                              \
          "mkdir -p ~/" folder " && printf %s \"$COVEY_SETTINGS\" >~/" folder "/" file             \
          " && exec " command)

static const CodingAgent agents[] = {
    {
        .name = "claude-code",
        .label = "Claude Code",
        .install = INSTALL "claude-code",
        .argv = WORDS("claude-agent-acp"),
        .login_variable = "CLAUDE_CODE_OAUTH_TOKEN",
        .needs = "anthropic",
        .speaks_to = is_anthropic,
        .variables = WORDS("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"),
        .point = point_claude,
        .mode = "default",
    },
    {
        .name = "codex",
        .label = "Codex",
        .install = INSTALL "codex",
        .argv = WITH_SETTINGS(".codex", "config.toml", "codex-acp"),
        .needs = "openai or openai-responses",
        .speaks_to = is_responses,
        .variables = WORDS("NO_BROWSER=1", "INITIAL_AGENT_MODE=read-only"),
        .point = point_codex,
    },
    {
        .name = "gemini-cli",
        .label = "Gemini CLI",
        .install = INSTALL "gemini-cli",
        .argv = WITH_SETTINGS(".gemini", "settings.json", "gemini --acp"),
        .needs = "google",
        .speaks_to = is_gemini,
        .variables = WORDS("GEMINI_CLI_NO_RELAUNCH=true", "GEMINI_CLI_TRUST_WORKSPACE=true"),
        .point = point_gemini,
        .auth = "gemini-api-key",
    },
    {
        .name = "opencode",
        .label = "OpenCode",
        .install = INSTALL "opencode",
        .argv = WORDS("opencode", "acp"),
        .variables = WORDS("OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
                           "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"),
        .point = point_opencode,
    },
    {
        .name = "goose",
        .label = "Goose",
        .install = INSTALL "goose",
        .argv = WORDS("goose", "acp", "--with-builtin", "developer"),
        .variables = WORDS("GOOSE_MODE=approve", "GOOSE_DISABLE_KEYRING=1",
                           "GOOSE_TELEMETRY_ENABLED=false", "GOOSE_DISABLE_SESSION_NAMING=true"),
        .point = point_goose,
    },
    {
        .name = "custom",
        .label = "The coding agent",
        .login_variable = "COVEY_LOGIN",
        .point = point_custom,
    },
};

const CodingAgent *coding_agent_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++)
        if (g_strcmp0(agents[i].name, name) == 0)
            return &agents[i];
    return NULL;
}

static json_t *list_variables(const CodingAgent *agent, const Endpoint *endpoint, const char *model)
{
    json_t *variables = json_object();
    for (const char *const *line = agent->variables; line && *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, "=", 2);
        set(variables, parts[0], parts[1]);
    }
    if (endpoint->preset->format == FORMAT_LOGIN)
        set(variables, agent->login_variable, endpoint->api_key ?: "");
    else if (preset_is_called(endpoint->preset))
        agent->point(variables, endpoint->preset, model ?: "");
    return variables;
}

static bool check_provider(const CodingAgent *agent, const Preset *preset, GError **error)
{
    if (preset->format == FORMAT_LOGIN)
        return agent->login_variable ||
               fail(error, APP_ERROR_INVALID, "%s needs an API key.", agent->label);
    return !preset_is_called(preset) || !agent->speaks_to || agent->speaks_to(preset) ||
           fail(error, APP_ERROR_INVALID, "%s can call only a provider of the kind %s.",
                agent->label, agent->needs);
}

json_t *coding_agent_launch(const CodingAgent *agent, const json_t *command,
                            const Endpoint *endpoint, const char *model, GError **error)
{
    bool has_command = json_array_size(command) > 0;
    if (!has_command && !agent->argv)
        return fail_null(error, APP_ERROR_INVALID,
                         "command is required for a custom coding agent.");
    if (!check_provider(agent, endpoint->preset, error))
        return NULL;

    json_t *argv = has_command ? json_deep_copy(command) : json_array();
    for (const char *const *word = agent->argv; !has_command && *word; word++)
        json_array_append_new(argv, json_string(*word));
    return json_pack("{s:o, s:o, s:s*, s:s*}", "argv", argv, "variables",
                     list_variables(agent, endpoint, model), "auth", agent->auth, "mode",
                     agent->mode);
}
