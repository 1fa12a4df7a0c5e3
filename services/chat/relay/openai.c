/* openai.c - Chat Completions and Responses, as a sandboxed program speaks them. */
#include "services/chat/model/wire.h"
#include "services/chat/relay/dialect.h"

#define KEY_PREFIX "Authorization: Bearer "

static bool is_local_tool(const json_t *tool)
{
    const char *type = json_get_text(tool, "type") ?: "";
    if (g_str_equal(type, "tool_search"))
        return json_has_text(tool, "execution", "client");
    if (g_str_equal(type, "shell"))
        return json_has_text(json_object_get(tool, "environment"), "type", "local");
    return g_strv_contains(NAMES("function", "custom", "namespace", "local_shell", "apply_patch"),
                           type);
}

static json_t *list_model(const char *model)
{
    return json_pack("{s:s, s:[{s:s, s:s, s:i, s:s}]}", "object", "list", "data", "id", model,
                     "object", "model", "created", 0, "owned_by", "covey");
}

/* Chat Completions */

/* OpenRouter's hosts differ in price. A program may ask for privacy, features or a ceiling, and
 * pick none. */
static void tame_routing(json_t *body)
{
    json_t *routing = json_object_get(body, "provider");
    keep_only(routing, NAMES("data_collection", "zdr", "enforce_distillable_text",
                             "require_parameters", "max_price"));
    if (json_object_size(routing) == 0)
        json_object_del(body, "provider");
}

static void tame_completion(json_t *body, const Preset *preset)
{
    tame_routing(body);
    json_object_del(body, "stream_options");
    if (json_get_bool(body, "stream") && !(preset->quirks & QUIRK_NO_STREAM_OPTIONS))
        json_object_set_new(body, "stream_options", json_pack("{s:b}", "include_usage", true));
}

static int64_t read_completion_limit(const json_t *body)
{
    return token_count(body, "max_completion_tokens") ?: token_count(body, "max_tokens");
}

/* A server that knows only the older name ignores the newer without a word, whereas one that wants
 * the newer says so. */
static void set_completion_limit(json_t *body, int64_t limit)
{
    json_object_del(body, "max_completion_tokens");
    json_object_set_new(body, "max_tokens", json_integer(limit));
}

static bool amend_completion(json_t *body, const char *complaint)
{
    return strstr(complaint, "max_completion_tokens") &&
           rename_member(body, "max_tokens", "max_completion_tokens");
}

/* Some servers give running counts with every chunk. */
static bool read_completion_usage(Usage *usage, const json_t *chunk)
{
    const json_t *choice = json_array_get(json_object_get(chunk, "choices"), 0);
    return completions_read_usage(usage, chunk) &&
           (!choice || json_get_text(choice, "finish_reason"));
}

const Dialect dialect_completions = {
    .prefix = "/v1",
    .routes = (const Route[]){ { .path = "/chat/completions" }, { 0 } },
    .models_path = "/models",
    .key_prefix = KEY_PREFIX,
    .headers = (const char *const[]){ NULL },
    .fields = NAMES("model", "messages", "tools", "tool_choice", "parallel_tool_calls", "stream",
                    "max_tokens", "max_completion_tokens", "reasoning", "reasoning_effort",
                    "thinking", "response_format", "verbosity", "prompt_cache_key", "stop", "seed",
                    "temperature", "top_p", "frequency_penalty", "presence_penalty", "user",
                    "stream_options", "functions", "function_call", "logit_bias", "logprobs",
                    "top_logprobs", "moderation", "safety_identifier",
                    /* Other servers' own. */
                    "top_k", "min_p", "repetition_penalty", "chat_template_kwargs",
                    "enable_thinking", "provider"),
    .refused_fields =
        NAMES("n", "audio", "web_search_options", "search_parameters", "plugins", "provider.order",
              "provider.only", "provider.ignore", "provider.quantizations"),
    .is_local_tool = is_local_tool,
    .tame = tame_completion,
    .read_limit = read_completion_limit,
    .set_limit = set_completion_limit,
    .amend = amend_completion,
    .read_usage = read_completion_usage,
    .written_keys = NAMES("content", "reasoning", "reasoning_content", "arguments"),
    .list_model = list_model,
};

/* Responses */

/* Stored items could come back by their ids, at a size that no request shows. */
static void tame_response(json_t *body, const Preset *preset G_GNUC_UNUSED)
{
    json_object_set_new(body, "store", json_false());
    json_object_del(json_object_get(body, "reasoning"), "mode"); /* "pro" runs several at once */
}

static int64_t read_response_limit(const json_t *body)
{
    return token_count(body, "max_output_tokens");
}

static void set_response_limit(json_t *body, int64_t limit)
{
    json_object_set_new(body, "max_output_tokens", json_integer(limit));
}

static bool read_response_usage(Usage *usage, const json_t *event)
{
    const json_t *counts = json_object_get(json_object_get(event, "response") ?: event, "usage");
    if (token_count(counts, "input_tokens") == 0)
        return false;
    responses_read_usage(usage, counts);
    return true;
}

const Dialect dialect_responses = {
    .prefix = "/v1",
    .routes = (const Route[]){ { .path = "/responses" }, { 0 } },
    .models_path = "/models",
    .key_prefix = KEY_PREFIX,
    /* Codex sends this when it lists its tools among the input. */
    .headers = NAMES("x-openai-internal-codex-responses-lite"),
    .fields = NAMES("model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls",
                    "stream", "max_output_tokens", "reasoning", "include", "text", "truncation",
                    "prompt_cache_key", "temperature", "top_p", "user", "store", "top_logprobs",
                    "moderation", "safety_identifier"),
    .refused_fields = NAMES("previous_response_id", "conversation", "prompt", "background"),
    .is_local_tool = is_local_tool,
    .tame = tame_response,
    .read_limit = read_response_limit,
    .set_limit = set_response_limit,
    .read_usage = read_response_usage,
    .written_keys = NAMES("delta"),
    .list_model = list_model,
};
