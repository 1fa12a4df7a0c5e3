/* Tools, calls and results in the requests of each wire format. */
#include "services/chat/model/calls.h"
#include "services/chat/model/plain_schema.h"
#include "services/chat/model/request.h"
#include "tests/unit/model_support.h"

#define IMAGE_URL "data:image/png;base64,UE5H"

/* A call, its result with an image, and a message that came before the model could go on. */
typedef struct {
    const char *kind;
    const char *calls;
    const char *replay;
    unsigned rejected;
} Step;

static json_t *parse(const char *quoted)
{
    g_autofree char *text = requote(quoted);
    json_t *value = json_loads(text, 0, NULL);
    g_assert_nonnull(value);
    return value;
}

static json_t *write_step(const Step *step)
{
    json_auto_t *calls = parse(step->calls ?: "[{'id':'abcdefghi','name':'t','arguments':'{}'}]");
    json_auto_t *schema = parse("{'type':'object','additionalProperties':false,'maxLength':4000}");
    g_autoptr(GBytes) bytes = g_bytes_new_static("PNG", 3);
    g_autofree char *replay = requote(step->replay);
    const PromptMessage messages[] = {
        { PROMPT_ASSISTANT, "", .replay = replay, .tool_calls = calls },
        { PROMPT_TOOL, "", &(PromptFile){ "a.png", "image/png", bytes }, 1,
          .call_id = json_get_text(json_array_get(calls, 0), "id"), .is_error = true },
        { .role = PROMPT_USER, .text = "Hi" },
    };
    const Prompt prompt = { "m",
                            "",
                            messages,
                            G_N_ELEMENTS(messages),
                            .tools = &(PromptTool){ "t", "d", schema },
                            .n_tools = 1 };
    const Endpoint endpoint = { .preset = preset_find(step->kind) };
    g_autoptr(GBytes) body = request_write(
        wire_of(&endpoint), &(Composer){ endpoint.preset, &prompt, .rejected = step->rejected });
    return json_loadb(g_bytes_get_data(body, NULL), g_bytes_get_size(body), 0, NULL);
}

/* The path is members and indexes, with dots between. */
static void check(const Step *step, const char *path, const char *expected)
{
    json_auto_t *body = write_step(step);
    const json_t *value = body;
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        value =
            json_object_get(value, *key) ?: json_array_get(value, g_ascii_strtoull(*key, NULL, 10));
    assert_json(value, expected);
}

static void test_completions(void)
{
    const Step step = { .kind = "vllm" };
    check(
        &step, "tools",
        "[{'type':'function','function':{'name':'t','description':'d','parameters':{'type':'object','additionalProperties':false}}}]");
    check(
        &step, "messages",
        "[{'role':'assistant','content':'','tool_calls':[{'id':'abcdefghi','type':'function','function':{'name':'t','arguments':'{}'}}]},"
        "{'role':'tool','tool_call_id':'abcdefghi','content':'(no output)'},"
        "{'role':'user','content':[{'type':'text','text':'[Files from the tool results above:]'},"
        "{'type':'image_url','image_url':{'url':'" IMAGE_URL "'}},{'type':'text','text':'Hi'}]}]");
}

static void test_responses(void)
{
    const Step step = { "openai", .replay = "[{'type':'reasoning','encrypted_content':'e'}]" };
    check(&step, "tools.0.strict", "false");
    check(
        &step, "input",
        "[{'type':'reasoning','encrypted_content':'e'},"
        "{'type':'function_call','call_id':'abcdefghi','name':'t','arguments':'{}'},"
        "{'type':'function_call_output','call_id':'abcdefghi','output':[{'type':'input_text','text':'(no output)'},"
        "{'type':'input_image','image_url':'" IMAGE_URL "','detail':'auto'}]},"
        "{'type':'message','role':'user','content':'Hi'}]");
}

static void test_anthropic(void)
{
    const Step step = { .kind = "anthropic" };
    check(&step, "tools.0.cache_control", "{'type':'ephemeral'}");
    check(&(Step){ "anthropic", .rejected = EXTRA_CACHE }, "tools.0.cache_control", NULL);
    check(
        &step, "messages.1.content",
        "[{'type':'tool_result','tool_use_id':'abcdefghi','is_error':true,'content':[{'type':'text','text':'(no output)'},"
        "{'type':'image','source':{'type':'base64','media_type':'image/png','data':'UE5H'}}]},{'type':'text','text':'Hi'}]");
}

/* Decodes a reply, and checks how it is sent back. */
static void check_round_trip(const char *kind, const char *response, const char *path,
                             const char *expected)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *body = requote(response);
    g_autoptr(Reply) reply = decode(kind, body, random, 9, NULL);
    g_autofree char *calls = json_format(reply->tool_calls);
    g_autofree char *replay = json_format(reply->replay);
    g_assert_null(strstr(calls, "signature"));
    check(&(Step){ kind, calls, replay, 0 }, path, expected);
}

static void test_anthropic_keeps_order(void)
{
#define BLOCKS                                                                                                \
    "[{'type':'thinking','thinking':'a','signature':'1'},{'type':'tool_use','id':'x','name':'t','input':{}}," \
    "{'type':'redacted_thinking','data':'2'},{'type':'tool_use','id':'y','name':'t','input':{}}]"
    check_round_trip("anthropic", "{'type':'message','content':" BLOCKS "}", "messages.0.content",
                     BLOCKS);
}

static void test_gemini_signatures(void)
{
#define SIGNED(word) "{'google':{'thought_signature':'" word "'}}"
    const char *path = "messages.0.tool_calls.0.extra_content";
    check_round_trip(
        "google",
        "{'choices':[{'message':{'tool_calls':[{'function':{'name':'t'},'extra_content':" SIGNED(
            "s") "}]}}]}",
        path, SIGNED("s"));
    check(&(Step){ "google", .replay = "{'extra_content':" SIGNED("s") "}" }, path, SIGNED("s"));
    check(&(Step){ .kind = "google" }, path, SIGNED("skip_thought_signature_validator"));
    check(&(Step){ "google", .replay = "{'call_extras':[null]}" }, "messages.0.call_extras", NULL);
}

static void test_gemini_schemas(void)
{
    check(&(Step){ .kind = "google" }, "tools.0.function.parameters", "{'type':'object'}");
    json_auto_t *schema = parse(
        "{'$schema':'x','type':'object','required':['const'],'properties':{'const':{'const':'a'},"
        "'b':{'type':['integer','null'],'exclusiveMinimum':0,'enum':[1,null]},"
        "'c':{'type':'array','items':{'oneOf':[{'type':'string','format':'uuid'}]}}}}");
    json_auto_t *plain = plain_schema(schema);
    assert_json(
        plain,
        "{'type':'object','required':['const'],'properties':{'const':{'type':'string','enum':['a']},"
        "'b':{'type':'integer','nullable':true},'c':{'type':'array','items':{'anyOf':[{'type':'string'}]}}}}");
}

static void test_deepseek_reasoning(void)
{
    const char *path = "messages.0.reasoning_content";
    check(&(Step){ .kind = "deepseek" }, path, "''");
    check(&(Step){ "deepseek", .replay = "{'reasoning_content':'Hm'}" }, path, "'Hm'");
}

static void test_mistral_order(void)
{
    check(&(Step){ .kind = "mistral" }, "messages.2.role", "'assistant'");
}

static void test_ids(void)
{
    static const struct {
        const char *id;
        IdRule rule;
        const char *pattern;
    } cases[] = {
        { "functions.shell:0", IDS_ANY, "^functions\\.shell:0$" },
        { "functions.shell:0", IDS_PLAIN, "^[[:alnum:]]{24}$" },
        { "toolu_01-x", IDS_PLAIN, "^toolu_01-x$" },
        { "call_1234", IDS_NINE, "^[[:alnum:]]{9}$" },
        { "call_0123456789012345678901234567890123456789", IDS_ANY, "^[[:alnum:]]{24}$" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *id = call_id(cases[i].id, cases[i].rule);
        json_auto_t *again = call_id(cases[i].id, cases[i].rule);
        json_auto_t *other = call_id("another id", cases[i].rule);
        g_assert_true(g_regex_match_simple(cases[i].pattern, json_string_value(id), 0, 0));
        g_assert_true(json_equal(id, again));
        g_assert_false(json_equal(id, other));
    }
}

static void test_bad_calls(void)
{
    const char *calls = "[{'id':'a','name':'né.w','arguments':'[1]'}]";
    check(&(Step){ "anthropic", .calls = calls }, "messages.0.content.0",
          "{'type':'tool_use','id':'a','name':'n___w','input':{'raw_arguments':'[1]'}}");
    check(&(Step){ "openai", .calls = calls }, "input.0.arguments",
          "'{\\'raw_arguments\\':\\'[1]\\'}'");
}

static void test_ollama(void)
{
    const Step step = { "ollama", .replay = "{'thinking':'Hm'}" };
    check(&step, "messages.0",
          "{'role':'assistant','content':'','thinking':'Hm',"
          " 'tool_calls':[{'id':'abcdefghi','function':{'name':'t','arguments':{}}}]}");
    check(&step, "messages.1",
          "{'role':'tool','content':'(no output)','images':['UE5H'],"
          " 'tool_call_id':'abcdefghi','tool_name':'t'}");
}

static void test_without_tools(void)
{
    const Step step = { "ollama-cloud", .replay = "{'reasoning':'Hm'}", .rejected = EXTRA_TOOLS };
    check(&step, "tools", NULL);
    check(&step, "messages.1", "{'role':'assistant','content':'[I used the tool t: {}]'}");
    check(&step, "messages.2",
          "{'role':'user','content':'<tool_result>\\n\\n</tool_result>\\n\\nHi'}");
}

static void test_without_vision(void)
{
    const Step step = { "ollama-cloud", .rejected = EXTRA_TOOL_FILES };
    check(&step, "messages.1.content",
          "'\\n[The file is left out: your model does not accept it.]'");
    check(&step, "messages.2.content", "'Hi'");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tool-request/completions", test_completions);
    g_test_add_func("/tool-request/responses", test_responses);
    g_test_add_func("/tool-request/anthropic", test_anthropic);
    g_test_add_func("/tool-request/ollama", test_ollama);
    g_test_add_func("/tool-request/anthropic-keeps-block-order", test_anthropic_keeps_order);
    g_test_add_func("/tool-request/gemini-signatures", test_gemini_signatures);
    g_test_add_func("/tool-request/gemini-schemas", test_gemini_schemas);
    g_test_add_func("/tool-request/deepseek-reasoning", test_deepseek_reasoning);
    g_test_add_func("/tool-request/mistral-order", test_mistral_order);
    g_test_add_func("/tool-request/foreign-ids", test_ids);
    g_test_add_func("/tool-request/bad-calls", test_bad_calls);
    g_test_add_func("/tool-request/without-tools", test_without_tools);
    g_test_add_func("/tool-request/without-vision", test_without_vision);
    return g_test_run();
}
