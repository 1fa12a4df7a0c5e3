/* The requests that each wire format writes. */
#include "services/chat/model/wire.h"
#include "tests/unit/model_support.h"

#define USER(words)                                                                                \
    {                                                                                              \
        .role = PROMPT_USER, .text = (words)                                                       \
    }
#define ASSISTANT(words)                                                                           \
    {                                                                                              \
        .role = PROMPT_ASSISTANT, .text = (words)                                                  \
    }

#define PNG_URL "'data:image/png;base64,YWJj'"
#define PDF_URL "'data:application/pdf;base64,YWJj'"

static json_t *compose(const char *kind, const Prompt *prompt)
{
    const Endpoint endpoint = { .preset = preset_find(kind) };
    return wire_of(&endpoint)->compose(&(Composer){ .preset = endpoint.preset, .prompt = prompt });
}

static void check(const char *kind, const Prompt *prompt, const char *member, const char *expected)
{
    json_auto_t *body = compose(kind, prompt);
    assert_json(member ? json_object_get(body, member) : body, expected);
}

static void test_settings(void)
{
    const Prompt prompt = { "m",
                            "Be kind.",
                            .max_output_tokens = 5,
                            .effort = "low",
                            .cache_key = "c",
                            .context_tokens = 9000 };
    check("vllm", &prompt, NULL,
          "{'model':'m','stream':true,'stream_options':{'include_usage':true},"
          " 'max_tokens':5,'reasoning_effort':'low',"
          " 'messages':[{'role':'system','content':'Be kind.'}]}");
    check("openai", &prompt, NULL,
          "{'model':'m','stream':true,'store':false,'prompt_cache_key':'c',"
          " 'max_output_tokens':16,'reasoning':{'effort':'low','summary':'auto'},"
          " 'include':['reasoning.encrypted_content'],"
          " 'instructions':'Be kind.','input':[]}");
    check("anthropic", &prompt, NULL,
          "{'model':'m','stream':true,'cache_control':{'type':'ephemeral'},"
          " 'max_tokens':5,'output_config':{'effort':'low'},"
          " 'thinking':{'type':'adaptive','display':'summarized'},"
          " 'system':[{'type':'text','text':'Be kind.','cache_control':{'type':'ephemeral'}}],"
          " 'messages':[]}");
    check("ollama", &prompt, NULL,
          "{'model':'m','truncate':false,'shift':false,"
          " 'options':{'num_ctx':9000,'num_predict':5},'think':'low',"
          " 'messages':[{'role':'system','content':'Be kind.'}]}");
}

static void test_defaults(void)
{
    const Prompt prompt = { "m", .system = " " };
    check("mistral", &prompt, NULL, "{'model':'m','stream':true,'messages':[]}");
    check("openai", &prompt, "reasoning", NULL);
    check("ollama", &prompt, "options", "{}");
    check("anthropic", &prompt, NULL,
          "{'model':'m','stream':true,'cache_control':{'type':'ephemeral'},"
          " 'max_tokens':32000,'messages':[]}");
    check("anthropic", &(Prompt){ "m", .model_max_output = 8192 }, "max_tokens", "8192");
}

static void test_settings_follow_the_model(void)
{
    check("openai", &(Prompt){ .model = "gpt-5.5" }, "reasoning", "{'summary':'auto'}");
    check("openrouter", &(Prompt){ .model = "anthropic/x" }, "cache_control",
          "{'type':'ephemeral'}");
    check("openrouter", &(Prompt){ .model = "openai/x" }, "cache_control", NULL);
    check("openrouter", &(Prompt){ .model = "openai/x" }, "plugins",
          "[{'id':'context-compression','enabled':false}]");
    check("requesty", &(Prompt){ .model = "vertex/claude-x" }, "requesty", "{'auto_cache':true}");
    check("requesty", &(Prompt){ .model = "openai/x" }, "requesty", NULL);

    Prompt prompt = { "claude-haiku-4-5-20251001", .effort = "medium" };
    check("anthropic", &prompt, "thinking", "{'type':'enabled','budget_tokens':8192}");
    prompt.max_output_tokens = 3000;
    check("anthropic", &prompt, "thinking", "{'type':'enabled','budget_tokens':1500}");
    prompt.max_output_tokens = 1000;
    check("anthropic", &prompt, "thinking", NULL);
}

static void test_roles_alternate(void)
{
    const PromptMessage messages[] = {
        ASSISTANT(""), USER("a"),      ASSISTANT(" \n"), USER("b"),     ASSISTANT("c"),
        USER(""),      ASSISTANT("d"), USER("e"),        ASSISTANT(""),
    };
    const Prompt prompt = { "m", .messages = messages, .n_messages = G_N_ELEMENTS(messages) };
    check("vllm", &prompt, "messages",
          "[{'role':'user','content':'a\\n\\nb'},"
          "{'role':'assistant','content':'c\\n\\nd'},"
          "{'role':'user','content':'e'}]");
    check("openai", &prompt, "input",
          "[{'type':'message','role':'user','content':'a\\n\\nb'},"
          "{'type':'message','role':'assistant','content':'c\\n\\nd'},"
          "{'type':'message','role':'user','content':'e'}]");
    check("anthropic", &prompt, "messages",
          "[{'role':'user','content':[{'type':'text','text':'a'},{'type':'text','text':'b'}]},"
          " {'role':'assistant','content':[{'type':'text','text':'c'},{'type':'text','text':'d'}]},"
          " {'role':'user','content':[{'type':'text','text':'e'}]}]");
}

static void test_files(void)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static("abc", 3);
    const PromptFile files[] = { { "a.png", "image/png", bytes },
                                 { "b.pdf", "application/pdf", bytes } };
    const PromptMessage messages[] = { { PROMPT_USER, "", files, .n_files = 2 }, USER("See") };
    const Prompt prompt = { "m", .messages = messages, .n_messages = 2 };
    check("vllm", &prompt, "messages",
          "[{'role':'user','content':["
          "  {'type':'image_url','image_url':{'url':" PNG_URL "}},"
          "  {'type':'file','file':{'filename':'b.pdf','file_data':" PDF_URL "}},"
          "  {'type':'text','text':'See'}]}]");
    const PromptMessage document = { PROMPT_USER, "", &files[1], .n_files = 1 };
    check("google", &(Prompt){ "m", .messages = &document, .n_messages = 1 }, "messages",
          "[{'role':'user','content':[{'type':'image_url','image_url':{'url':" PDF_URL "}}]}]");
    check("mistral", &(Prompt){ "m", .messages = &document, .n_messages = 1 }, "messages",
          "[{'role':'user','content':["
          "  {'type':'document_url','document_url':" PDF_URL ",'document_name':'b.pdf'}]}]");
    check("openai", &prompt, "input",
          "[{'type':'message','role':'user','content':["
          "  {'type':'input_image','image_url':" PNG_URL ",'detail':'auto'},"
          "  {'type':'input_file','filename':'b.pdf','file_data':" PDF_URL "},"
          "  {'type':'input_text','text':'See'}]}]");
    check("anthropic", &prompt, "messages",
          "[{'role':'user','content':["
          "  {'type':'image','source':{'type':'base64','media_type':'image/png','data':'YWJj'}},"
          "  {'type':'document',"
          "   'source':{'type':'base64','media_type':'application/pdf','data':'YWJj'}},"
          "  {'type':'text','text':'See'}]}]");
    check("ollama", &prompt, "messages",
          "[{'role':'user','images':['YWJj'],'content':'See\\n" FILE_LEFT_OUT "'}]");
}

static void check_replay(const char *kind, const char *replay, const char *expected)
{
    g_autofree char *text = requote(replay);
    const PromptMessage message = { PROMPT_ASSISTANT, "a", .replay = text };
    const char *member = g_str_equal(kind, "openai") ? "input" : "messages";
    check(kind, &(Prompt){ "m", .messages = &message, .n_messages = 1 }, member, expected);
}

static void test_reasoning_goes_back_unchanged(void)
{
    check_replay("deepseek", "{'reasoning_content':' r\\n'}",
                 "[{'role':'assistant','reasoning_content':' r\\n','content':'a'}]");
    check_replay("mistral", "{'content':[{'type':'thinking'}]}",
                 "[{'role':'assistant','content':["
                 "{'type':'thinking'},"
                 "{'type':'text','text':'a'}]}]");
    check_replay("openai",
                 "[{'type':'reasoning','encrypted_content':'e'},"
                 "{'type':'message','id':'m'}]",
                 "[{'type':'reasoning','encrypted_content':'e'},"
                 "{'type':'message','id':'m','content':["
                 "{'type':'output_text','text':'a','annotations':[]}]}]");
    check_replay("anthropic", "[{'type':'thinking','thinking':'','signature':'s'}]",
                 "[{'role':'assistant','content':["
                 "{'type':'thinking','thinking':'','signature':'s'},"
                 "{'type':'text','text':'a'}]}]");
    check_replay("vllm", "[{'type':'thinking'}]", "[{'role':'assistant','content':'a'}]");
}

static void test_requests_grow_only_at_the_end(void)
{
    const PromptMessage messages[] = { USER("a"), ASSISTANT("b"), USER("c") };
    const char *const kinds[] = { "vllm", "openai", "anthropic", "ollama", NULL };
    for (const char *const *kind = kinds; *kind; kind++) {
        Prompt prompt = { "m", "Be kind.", messages, 1, .effort = "high", .cache_key = "c" };
        json_auto_t *first = compose(*kind, &prompt);
        prompt.n_messages = G_N_ELEMENTS(messages);
        json_auto_t *second = compose(*kind, &prompt);

        g_autofree char *earlier = json_format(first);
        g_autofree char *later = json_format(second);
        size_t shared = strlen(earlier) - strlen("]}");
        g_assert_cmpmem(later, shared, earlier, shared);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/composer/settings", test_settings);
    g_test_add_func("/composer/defaults", test_defaults);
    g_test_add_func("/composer/settings-follow-the-model", test_settings_follow_the_model);
    g_test_add_func("/composer/roles-alternate", test_roles_alternate);
    g_test_add_func("/composer/files", test_files);
    g_test_add_func("/composer/reasoning-goes-back-unchanged", test_reasoning_goes_back_unchanged);
    g_test_add_func("/composer/requests-grow-only-at-the-end", test_requests_grow_only_at_the_end);
    return g_test_run();
}
