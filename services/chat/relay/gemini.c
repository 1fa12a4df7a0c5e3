/* gemini.c - Gemini's own API, which Covey speaks only for a sandboxed program. */
#include "services/chat/model/assembly.h"
#include "services/chat/relay/dialect.h"

#define CONFIG "generationConfig"

static bool is_local_tool(const json_t *tool)
{
    return json_object_size(tool) == (json_object_get(tool, "functionDeclarations") ? 1 : 0);
}

/* Gemini takes each name in two spellings. What is left out asks for images and speech. */
static void tame(json_t *body, const Preset *preset G_GNUC_UNUSED)
{
    rename_member(body, "system_instruction", "systemInstruction");
    rename_member(body, "tool_config", "toolConfig");
    rename_member(body, "safety_settings", "safetySettings");
    rename_member(body, "generation_config", CONFIG);
    keep_only(json_object_get(body, CONFIG),
              NAMES("maxOutputTokens", "thinkingConfig", "responseMimeType", "responseSchema",
                    "responseJsonSchema", "stopSequences", "seed", "temperature", "topK", "topP",
                    "presencePenalty", "frequencyPenalty", "responseLogprobs", "logprobs"));
}

static int64_t read_limit(const json_t *body)
{
    return token_count(json_object_get(body, CONFIG), "maxOutputTokens");
}

static void set_limit(json_t *body, int64_t limit)
{
    const json_t *config = json_object_get(body, CONFIG);
    if (!json_is_object(config))
        json_object_set_new(body, CONFIG, json_object());
    json_object_set_new(json_object_get(body, CONFIG), "maxOutputTokens", json_integer(limit));
}

/* Every chunk has running counts. Thoughts are counted apart from the candidates. */
static bool read_usage(Usage *usage, const json_t *event)
{
    const json_t *counts = json_object_get(event, "usageMetadata");
    const int64_t input = token_count(counts, "promptTokenCount");
    if (input == 0)
        return false;
    usage->reasoning_tokens = token_count(counts, "thoughtsTokenCount");
    usage_set(usage, input, token_count(counts, "cachedContentTokenCount"), 0,
              token_count(counts, "candidatesTokenCount") + usage->reasoning_tokens);

    const json_t *candidate = json_array_get(json_object_get(event, "candidates"), 0);
    return !candidate || json_get_text(candidate, "finishReason");
}

static json_t *list_model(const char *model)
{
    return json_pack("{s:[{s:s+, s:s}]}", "models", "name", "models/", model, "displayName", model);
}

const Dialect dialect_gemini = {
    .prefix = "/v1beta",
    .base_extra = "/openai",
    .routes = (const Route[]){ { "/models/*:streamGenerateContent", "alt=sse", .streams = true },
                               { .path = "/models/*:generateContent" },
                               { "/models/*:countTokens", .is_free = true },
                               { 0 } },
    .models_path = "/models",
    .key_prefix = "x-goog-api-key: ",
    .headers = (const char *const[]){ NULL },
    .fields =
        NAMES("contents", "systemInstruction", "tools", "toolConfig", "safetySettings", CONFIG),
    .refused_fields = NAMES("cachedContent", "cached_content", CONFIG ".candidateCount"),
    .is_local_tool = is_local_tool,
    .tame = tame,
    .read_limit = read_limit,
    .set_limit = set_limit,
    .read_usage = read_usage,
    .written_keys = NAMES("text"),
    .list_model = list_model,
};
