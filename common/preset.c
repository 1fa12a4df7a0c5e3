/* Sizes and prices are from the public price table of LiteLLM 1.115.1. They are the base rates:
 * some models charge more for very long prompts. */
#include "common/preset.h"

#include <glib.h>

static const PresetModel openai_models[] = {
    { "gpt-6.2-sol", 922000, 128000, 2, 10, 0.1, THINKING_EFFORT },
    { "gpt-6.3-astra", 922000, 128000, 8, 40, 0.4, THINKING_EFFORT },
    { "gpt-6.1-terra", 922000, 128000, 1, 5, 0.05, THINKING_EFFORT },
    { "gpt-6-luna", 922000, 128000, 0.1, 0.5, 0.01, THINKING_EFFORT },
    { "gpt-6.2-astra", 922000, 128000, 8, 40, 0.4, THINKING_EFFORT },
    { "gpt-6.1-sol", 922000, 128000, 2, 10, 0.1, THINKING_EFFORT },
    { "gpt-6-sol", 922000, 128000, 2, 10, 0.2, THINKING_EFFORT },
    { "gpt-5.6-sol", 922000, 128000, 5, 30, 0.5, THINKING_EFFORT },
    { "gpt-5.6-terra", 922000, 128000, 2, 12, 0.2, THINKING_EFFORT },
    { "gpt-5.6-luna", 922000, 128000, 0.2, 1.2, 0.02, THINKING_EFFORT },
    { "gpt-5.5", 1050000, 128000, 5, 30, 0.5, THINKING_EFFORT },
    { "gpt-5.4", 1050000, 128000, 2.5, 15, 0.25, THINKING_EFFORT },
    { "gpt-5.4-mini", 272000, 128000, 0.75, 4.5, 0.075, THINKING_EFFORT },
    { 0 },
};

static const PresetModel anthropic_models[] = {
    { "claude-sonnet-5-5", 1000000, 128000, 2, 10, 0.1, THINKING_EFFORT },
    { "claude-opus-5-5", 1000000, 128000, 4, 20, 0.2, THINKING_EFFORT },
    { "claude-haiku-5-5", 1000000, 128000, 0.1, 0.5, 0.01, THINKING_EFFORT },
    { "claude-fable-5-2", 1000000, 128000, 8, 40, 0.2, THINKING_EFFORT },
    { "claude-fable-5-1", 1000000, 128000, 10, 50, 0.25, THINKING_EFFORT },
    { "claude-opus-5", 1000000, 128000, 5, 25, 0.5, THINKING_EFFORT },
    { "claude-sonnet-5", 1000000, 128000, 2, 10, 0.2, THINKING_EFFORT },
    { "claude-opus-4-8", 1000000, 128000, 5, 25, 0.5, THINKING_EFFORT },
    { "claude-opus-4-7", 1000000, 128000, 5, 25, 0.5, THINKING_EFFORT },
    { "claude-opus-4-6", 1000000, 128000, 5, 25, 0.5, THINKING_EFFORT },
    { "claude-sonnet-4-6", 1000000, 128000, 3, 15, 0.3, THINKING_EFFORT },
    { "claude-haiku-4-5", 200000, 64000, 1, 5, 0.1, THINKING_BUDGET },
    { 0 },
};

static const PresetModel openrouter_models[] = {
    { "openai/gpt-6.2-sol", 1050000, 128000, 2, 10, 0.1, THINKING_EFFORT },
    { "openai/gpt-6.2-astra", 1050000, 128000, 8, 40, 0.4, THINKING_EFFORT },
    { "anthropic/claude-fable-5.2", 1000000, 128000, 8, 40, 0.2, THINKING_EFFORT },
    { 0 },
};

static const PresetModel google_models[] = {
    { "gemini-3.8-flash", 1048576, 65536, 0.75, 3.75, 0.075, THINKING_EFFORT },
    { "gemini-4-hydrogen", 1048576, 0, 1.5, 7.5, 0.075, THINKING_EFFORT },
    { "gemini-4-neon", 1048576, 0, 3, 15, 0.15, THINKING_EFFORT },
    { "gemini-4-carbon", 1048576, 0, 4, 20, 0.2, THINKING_EFFORT },
    { "gemini-3.5-flash", 1048576, 65536, 1.5, 9, 0.15, THINKING_EFFORT },
    { "gemini-3.5-flash-lite", 1048576, 65536, 0.3, 2.5, 0.03, THINKING_EFFORT },
    { "gemini-3.1-pro-preview", 1048576, 65536, 2, 12, 0.2, THINKING_EFFORT },
    { 0 },
};

static const PresetModel deepseek_models[] = {
    { "deepseek-flash", 1000000, 393216, 0.3, 1.2, 0.006, THINKING_EFFORT },
    { "deepseek-v4-pro", 1000000, 393216, 1.32, 3.96, 0.044, THINKING_EFFORT },
    { 0 },
};

static const PresetModel groq_models[] = {
    { "openai/gpt-oss-120b", 131072, 65536, 0.33, 0.71, 0.165, THINKING_EFFORT },
    { "openai/gpt-oss-20b", 131072, 65536, 0.17, 0.36, 0.09, THINKING_EFFORT },
    { "qwen/qwen3.8-27b", 131072, 16384, 0.8, 4, PRICE_UNKNOWN, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel together_models[] = {
    { "zai-org/GLM-5.3", 1048575, 128000, 1.26, 3.96, 0.234, THINKING_UNKNOWN },
    { "zai-org/GLM-5.3-Flash", 1048575, 128000, 0.15, 0.5, 0.03, THINKING_UNKNOWN },
    { "deepseek-ai/DeepSeek-V4.1-Flash", 1000000, 0, 0.3, 1.2, 0.006, THINKING_UNKNOWN },
    { "moonshotai/Kimi-K3", 1048576, 0, 3, 15, 0.3, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel mistral_models[] = {
    { "mistral-large-latest", 1048576, 0, 0.7, 2.1, 0.07, THINKING_UNKNOWN },
    { "mistral-medium-latest", 262144, 0, 1.5, 7.5, 0.15, THINKING_UNKNOWN },
    { "mistral-small-latest", 262144, 0, 0.15, 0.6, 0.015, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel xai_models[] = {
    { "grok-4.7", 500000, 0, 2, 6, 0.5, THINKING_UNKNOWN },
    { "grok-4.6", 500000, 0, 2, 6, 0.5, THINKING_UNKNOWN },
    { "grok-4.3", 1000000, 0, 1.25, 2.5, 0.2, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel fireworks_models[] = {
    { "accounts/fireworks/models/deepseek-v4p1-flash", 1048576, 393216, 0.3, 1.2, 0.006,
      THINKING_UNKNOWN },
    { "accounts/fireworks/models/glm-5p3", 1048576, 128000, 1.4, 4.4, 0.26, THINKING_UNKNOWN },
    { "accounts/fireworks/models/kimi-k3", 1048576, 131072, 3, 15, 0.3, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel nebius_models[] = {
    { "deepseek-ai/DeepSeek-V4.1-Flash", 1048576, 384000, 0.3, 1.2, 0.01, THINKING_UNKNOWN },
    { "zai-org/GLM-5.3", 1048576, 0, 1.4, 4.4, 0.26, THINKING_UNKNOWN },
    { "openai/gpt-oss-120b", 131072, 0, 0.15, 0.6, 0.1, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel deepinfra_models[] = {
    { "deepseek-ai/DeepSeek-V4.1-Flash", 1048576, 131072, 0.14, 0.42, 0.0042, THINKING_UNKNOWN },
    { "zai-org/GLM-5.3-Flash", 1048576, 0, 0.15, 0.5, 0.03, THINKING_UNKNOWN },
    { "openai/gpt-oss-120b", 131072, 0, 0.037, 0.17, PRICE_UNKNOWN, THINKING_UNKNOWN },
    { 0 },
};

static const PresetModel requesty_models[] = { UNPRICED_MODEL("anthropic/claude-sonnet-4-6"),
                                               { 0 } };
static const PresetModel tokenmix_models[] = { UNPRICED_MODEL("claude-sonnet-4.6"), { 0 } };
static const PresetModel ollama_cloud_models[] = { UNPRICED_MODEL("gpt-oss:120b"), { 0 } };
static const PresetModel hermes_models[] = { UNPRICED_MODEL("hermes-agent"), { 0 } };
static const PresetModel openclaw_models[] = { UNPRICED_MODEL("openclaw/default"), { 0 } };

static const PresetModel scripted_models[] = {
    { "scripted", 128000, 0, 0, 0, 0, THINKING_UNKNOWN },
    { 0 },
};

static const ListedPrices openrouter_prices = { "pricing.prompt", "pricing.completion",
                                                "pricing.input_cache_read", 1, false };
static const ListedPrices requesty_prices = { "input_price", "output_price", "cached_price", 1,
                                              false };
static const ListedPrices nebius_prices = { "pricing.prompt", "pricing.completion",
                                            "pricing.input_cache_read", 1, true };
static const ListedPrices together_prices = { "pricing.input", "pricing.output",
                                              "pricing.cached_input", 1e6, true };

static const PresetModel subscription_models[] = { UNPRICED_MODEL("default"), { 0 } };

const Preset presets[] = {
    {
        .kind = "openai",
        .label = "OpenAI",
        .hint = "GPT models, from the makers of ChatGPT.",
        .format = FORMAT_RESPONSES,
        .base_url = "https://api.openai.com/v1",
        .key_url = "https://platform.openai.com/api-keys",
        .key_variable = "OPENAI_API_KEY",
        .models = openai_models,
    },
    {
        .kind = "anthropic",
        .label = "Anthropic",
        .hint = "Claude models.",
        .format = FORMAT_ANTHROPIC,
        .base_url = "https://api.anthropic.com",
        .key_url = "https://console.anthropic.com/settings/keys",
        .key_variable = "ANTHROPIC_API_KEY",
        .models = anthropic_models,
    },
    {
        .kind = "google",
        .label = "Google Gemini",
        .hint = "Gemini models, with a key from Google AI Studio.",
        .format = FORMAT_CHAT,
        .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
        .key_url = "https://aistudio.google.com/app/apikey",
        .key_variable = "GEMINI_API_KEY",
        .models = google_models,
        .quirks = QUIRK_LISTS_RESOURCE_NAMES | QUIRK_SIGNED_CALLS | QUIRK_PLAIN_SCHEMAS |
                  QUIRK_SPEAKS_GEMINI | QUIRK_PDFS_AS_IMAGES,
    },
    {
        .kind = "openrouter",
        .label = "OpenRouter",
        .hint = "Models from many makers, with one key.",
        .format = FORMAT_CHAT,
        .base_url = "https://openrouter.ai/api/v1",
        .key_url = "https://openrouter.ai/keys",
        .key_variable = "OPENROUTER_API_KEY",
        .models = openrouter_models,
        .quirks = QUIRK_CLAUDE_CACHE | QUIRK_CUTS_PROMPTS,
        .listed_prices = &openrouter_prices,
    },
    {
        .kind = "deepseek",
        .label = "DeepSeek",
        .hint = "Low-priced models that reason before they answer.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.deepseek.com/v1",
        .key_url = "https://platform.deepseek.com/api_keys",
        .key_variable = "DEEPSEEK_API_KEY",
        .models = deepseek_models,
        .quirks = QUIRK_REASONED_CALLS,
    },
    {
        .kind = "mistral",
        .label = "Mistral",
        .hint = "Mistral models, from a French company.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.mistral.ai/v1",
        .key_url = "https://console.mistral.ai/api-keys/",
        .key_variable = "MISTRAL_API_KEY",
        .models = mistral_models,
        .quirks = QUIRK_NO_STREAM_OPTIONS | QUIRK_STRICT_CALLS | QUIRK_DOCUMENT_URLS,
    },
    {
        .kind = "xai",
        .label = "xAI",
        .hint = "Grok models.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.x.ai/v1",
        .key_url = "https://console.x.ai",
        .key_variable = "XAI_API_KEY",
        .models = xai_models,
        .quirks = QUIRK_THINKS_PAST_LIMIT,
    },
    {
        .kind = "groq",
        .label = "Groq",
        .hint = "Open models, hosted for speed.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.groq.com/openai/v1",
        .key_url = "https://console.groq.com/keys",
        .key_variable = "GROQ_API_KEY",
        .models = groq_models,
    },
    {
        .kind = "together",
        .label = "Together AI",
        .hint = "Hosted open models.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.together.ai/v1",
        .key_url = "https://api.together.ai/settings/api-keys",
        .key_variable = "TOGETHER_API_KEY",
        .models = together_models,
        .listed_prices = &together_prices,
    },
    {
        .kind = "fireworks",
        .label = "Fireworks AI",
        .hint = "Hosted open models.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.fireworks.ai/inference/v1",
        .key_url = "https://fireworks.ai/account/api-keys",
        .key_variable = "FIREWORKS_API_KEY",
        .models = fireworks_models,
    },
    {
        .kind = "nebius",
        .label = "Nebius",
        .hint = "Hosted open models.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.tokenfactory.nebius.com/v1",
        .key_url = "https://tokenfactory.nebius.com/?modals=create-api-key",
        .key_variable = "NEBIUS_API_KEY",
        .models = nebius_models,
        .quirks = QUIRK_LISTS_TERSELY,
        .listed_prices = &nebius_prices,
    },
    {
        .kind = "deepinfra",
        .label = "DeepInfra",
        .hint = "Hosted open models.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.deepinfra.com/v1/openai",
        .key_url = "https://deepinfra.com/dash/api_keys",
        .key_variable = "DEEPINFRA_API_KEY",
        .models = deepinfra_models,
    },
    {
        .kind = "requesty",
        .label = "Requesty",
        .hint = "Models from many makers, with one key.",
        .format = FORMAT_CHAT,
        .base_url = "https://router.requesty.ai/v1",
        .key_url = "https://app.requesty.ai/api-keys",
        .key_variable = "REQUESTY_API_KEY",
        .models = requesty_models,
        .quirks = QUIRK_AUTO_CACHE,
        .listed_prices = &requesty_prices,
    },
    {
        .kind = "tokenmix",
        .label = "TokenMix",
        .hint = "Models from many makers, with one key.",
        .format = FORMAT_CHAT,
        .base_url = "https://api.tokenmix.ai/v1",
        .key_url = "https://tokenmix.ai/dashboard/keys",
        .key_variable = "TOKENMIX_API_KEY",
        .models = tokenmix_models,
    },
    {
        .kind = "ollama-cloud",
        .label = "Ollama Cloud",
        .hint = "Open models on Ollama's servers.",
        .format = FORMAT_CHAT,
        .base_url = "https://ollama.com/v1",
        .key_url = "https://ollama.com/settings/keys",
        .key_variable = "OLLAMA_API_KEY",
        .models = ollama_cloud_models,
    },
    {
        .kind = "ollama",
        .label = "Ollama",
        .hint = "Models on your own machine. Covey can download them for you.",
        .format = FORMAT_CHAT,
        .base_url = "http://localhost:11434/v1",
        .quirks = QUIRK_SPEAKS_OLLAMA,
        .local = true,
    },
    {
        .kind = "lmstudio",
        .label = "LM Studio",
        .hint = "Models on your own machine. Start the server in LM Studio first.",
        .format = FORMAT_CHAT,
        .base_url = "http://127.0.0.1:1234/v1",
        .local = true,
    },
    {
        .kind = "llamacpp",
        .label = "llama.cpp",
        .hint = "Your own llama-server. Check the port: newer versions use 9931.",
        .format = FORMAT_CHAT,
        .base_url = "http://127.0.0.1:8080/v1",
        .local = true,
    },
    {
        .kind = "vllm",
        .label = "vLLM",
        .hint = "Your own vLLM server.",
        .format = FORMAT_CHAT,
        .base_url = "http://127.0.0.1:8000/v1",
        .local = true,
    },
    {
        .kind = "hermes",
        .label = "Hermes Agent",
        .hint = "A Hermes agent with its API server on. Its API_SERVER_KEY is the key.",
        .format = FORMAT_CHAT,
        .base_url = "http://127.0.0.1:8642/v1",
        .local = true,
        .models = hermes_models,
    },
    {
        .kind = "openclaw",
        .label = "OpenClaw",
        .hint = "A gateway with its Chat Completions endpoint on. Its token is the key.",
        .format = FORMAT_CHAT,
        .base_url = "http://localhost:18789/v1",
        .key_variable = "OPENCLAW_GATEWAY_TOKEN",
        .local = true,
        .models = openclaw_models,
    },
    {
        .kind = "openai-compatible",
        .label = "OpenAI-compatible",
        .hint = "Any Chat Completions server. The address ends before /chat/completions.",
        .format = FORMAT_CHAT,
    },
    {
        .kind = "openai-responses",
        .label = "OpenAI Responses-compatible",
        .hint = "Any Responses server. The address ends before /responses.",
        .format = FORMAT_RESPONSES,
    },
    {
        .kind = "subscription",
        .label = "A coding agent's subscription",
        .hint = "Your own login. Covey cannot meter it, so it is refused under a budget.",
        .format = FORMAT_LOGIN,
        .models = subscription_models,
    },
    {
        .kind = "scripted",
        .label = "Scripted demo (not a model)",
        .hint = "Fixed replies for looking around. It needs no key and costs nothing.",
        .format = FORMAT_SCRIPTED,
        .local = true,
        .models = scripted_models,
    },
};

const size_t n_presets = G_N_ELEMENTS(presets);

const Preset *preset_find(const char *kind)
{
    for (size_t i = 0; i < n_presets; i++)
        if (g_strcmp0(presets[i].kind, kind) == 0)
            return &presets[i];
    return NULL;
}

/* -20251001 or -2025-10-01. */
static bool is_date_suffix(const char *suffix)
{
    size_t length = strspn(suffix, "-0123456789");
    return g_str_has_prefix(suffix, "-20") && length >= strlen("-20251001") && !suffix[length];
}

const PresetModel *preset_find_model(const Preset *preset, const char *id)
{
    for (const PresetModel *model = preset->models; model && model->id; model++) {
        size_t length = strlen(model->id);
        if (strncmp(id, model->id, length) == 0 && (!id[length] || is_date_suffix(id + length)))
            return model;
    }
    return NULL;
}
