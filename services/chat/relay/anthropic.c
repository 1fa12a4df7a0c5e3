/* anthropic.c - Anthropic Messages, as a sandboxed program speaks it. */
#include "services/chat/model/wire.h"
#include "services/chat/relay/dialect.h"

enum { LEAST_THINKING = 1024 };

/* Besides a program's own, these are defined by Anthropic and run by the program. */
static bool is_local_tool(const json_t *tool)
{
    const char *type = json_get_text(tool, "type") ?: "custom";
    return g_str_equal(type, "custom") || g_str_has_prefix(type, "bash_2") ||
           g_str_has_prefix(type, "text_editor_2") || g_str_has_prefix(type, "memory_2");
}

/* An edit that summarises is a further model call, which the response's counts leave out. */
static void tame(json_t *body, const Preset *preset G_GNUC_UNUSED)
{
    json_t *edits = json_object_get(json_object_get(body, "context_management"), "edits");
    for (size_t i = json_array_size(edits); i-- > 0;)
        if (!g_str_has_prefix(json_get_text(json_array_get(edits, i), "type") ?: "", "clear_"))
            json_array_remove(edits, i);
}

static int64_t read_limit(const json_t *body)
{
    return token_count(body, "max_tokens");
}

/* A budget for thinking must stay below the limit. Edits that clear thinking need it to be on. */
static void set_limit(json_t *body, int64_t limit)
{
    json_object_set_new(body, "max_tokens", json_integer(limit));
    json_t *thinking = json_object_get(body, "thinking");
    if (json_get_int(thinking, "budget_tokens") < limit)
        return;
    if (limit > LEAST_THINKING) {
        json_object_set_new(thinking, "budget_tokens", json_integer(limit - 1));
        return;
    }
    json_object_del(body, "thinking");
    json_object_del(body, "context_management");
}

static bool read_usage(Usage *usage, const json_t *event)
{
    const json_t *counts = json_object_get(event, "usage");
    anthropic_read_usage(usage,
                         counts ?: json_object_get(json_object_get(event, "message"), "usage"));
    return json_is_object(counts);
}

static json_t *list_model(const char *model)
{
    return json_pack("{s:[{s:s, s:s, s:s}], s:b, s:s, s:s}", "data", "type", "model", "id", model,
                     "display_name", model, "has_more", false, "first_id", model, "last_id", model);
}

const Dialect dialect_anthropic = {
    .prefix = "",
    .routes = (const Route[]){ { "/v1/messages", .query = "beta=true" },
                               { "/v1/messages/count_tokens", "beta=true", .is_free = true },
                               { 0 } },
    .models_path = "/v1/models",
    .key_prefix = "x-api-key: ",
    .headers = NAMES("anthropic-version", "anthropic-beta"),
    .fields = NAMES("model", "messages", "system", "tools", "tool_choice", "stream", "max_tokens",
                    "thinking", "output_config", "output_format", "context_management",
                    "cache_control", "metadata", "stop_sequences", "temperature", "top_k", "top_p"),
    .refused_fields =
        NAMES("container", "mcp_servers", "thread.previous_message_id", "inference_geo"),
    .is_local_tool = is_local_tool,
    .tame = tame,
    .read_limit = read_limit,
    .set_limit = set_limit,
    .read_usage = read_usage,
    .written_keys = NAMES("text", "thinking", "partial_json"),
    .list_model = list_model,
};
