#include "services/chat/model/assembly.h"
#include "tests/unit/model_support.h"

#define DATA(json) "data: " json "\n\n"
#define DONE DATA("[DONE]")

#define DELTA(members) DATA("{'choices':[{'delta':{" members "}}]}")
#define SAY(text) DELTA("'content':'" text "'")
#define CALL(members) DELTA("'tool_calls':[{" members "}]")
#define FUNCTION(name, arguments) "'function':{'name':'" name "','arguments':'" arguments "'}"
#define FINISH(reason) DATA("{'choices':[{'delta':{},'finish_reason':'" reason "'}]}")
#define STOP FINISH("stop") DONE

#define EVENT(type, members) DATA("{'type':'" type "'," members "}")
#define TEXT(text) EVENT("response.output_text.delta", "'delta':'" text "'")
#define PADDED(number, delta, padding)                                                             \
    EVENT("response.output_text.delta",                                                            \
          "'sequence_number':" #number ",'delta':" delta ",'obfuscation':'" padding "'")
#define ITEM(members) EVENT("response.output_item.done", "'item':{" members "}")
#define COMPLETED EVENT("response.completed", "'response':{'error':null}")

#define BLOCK(index, members)                                                                      \
    EVENT("content_block_start", "'index':" #index ",'content_block':{" members "}")
#define MORE(index, members)                                                                       \
    EVENT("content_block_delta", "'index':" #index ",'delta':{" members "}")
#define REASON(reason) EVENT("message_delta", "'delta':{'stop_reason':'" reason "'}")
#define MESSAGE_STOP DATA("{'type':'message_stop'}")

#define LINE(members) "{'message':{" members "},'done':false}\n"

/* What is left out is expected to be empty. */
typedef struct {
    const char *name;       /* begins with the preset's kind */
    const char *pieces[16]; /* of the body, which are joined */
    const char *text;
    const char *reasoning;
    const char *calls; /* a line each: name and arguments */
    const char *replay;
    const char *failure; /* a part of the error's message */
    int64_t usage[4];
    ModelError code;
    bool truncated;
} Case;

static const Case cases[] = {
    { "/vllm/reads-text-and-usage",
      { ": ping\n\n" DATA("{'choices':[]}"), SAY("Hé"), DATA("keep-alive"), SAY("llo"),
        FINISH("stop"),
        DATA("{'choices':[],'usage':{'prompt_tokens':9,'completion_tokens':2,"
             "'prompt_tokens_details':{'cached_tokens':4,'cache_write_tokens':3}}}"),
        DONE, SAY("late") },
      .text = "Héllo",
      .usage = { 9, 4, 3, 2 } },
    { "/vllm/counts-reasoning-that-only-the-total-holds",
      { FINISH("stop"), DATA("{'usage':{'prompt_tokens':5,'completion_tokens':2,'total_tokens':20,"
                             "'prompt_cache_hit_tokens':99}}") },
      .usage = { 5, 5, 0, 15 } },
    { "/deepinfra/counts-reasoning-that-no-sum-holds",
      { FINISH("stop"), DATA("{'usage':{'prompt_tokens':5,'completion_tokens':2,'total_tokens':7,"
                             "'completion_tokens_details':{'reasoning_tokens':30}}}") },
      .usage = { 5, 0, 0, 32 } },
    { "/mistral/counts-cached-input",
      { FINISH("stop"), DATA("{'usage':{'prompt_tokens':5,'num_cached_tokens':4}}") },
      .usage = { 5, 4 } },
    { "/together/counts-cached-input",
      { FINISH("eos"), DATA("{'usage':{'prompt_tokens':5,'cached_tokens':4}}") },
      .usage = { 5, 4 } },
    { "/requesty/counts-cache-writes-and-notes-the-output-limit",
      { FINISH("max_tokens"), DATA("{'usage':{'prompt_tokens':9,'prompt_tokens_details':"
                                   "{'cached_tokens':4,'caching_tokens':3}}}") },
      .usage = { 9, 4, 3 },
      .truncated = true },
    { "/groq/stops-a-stream-early",
      { DATA(
            "{'choices':[{'delta':{},'finish_reason':'stop'}],'x_groq':{'error':'over_capacity'}}"),
        DONE },
      .failure = "over_capacity" },
    { "/vllm/usage-alone-is-an-end",
      { SAY("a"), DATA("{'choices':[],'usage':{'prompt_tokens':1}}") },
      .text = "a",
      .usage = { 1 } },
    { "/vllm/notes-the-output-limit",
      { SAY("a"), FINISH("length") },
      .text = "a",
      .truncated = true },
    { "/vllm/repairs-bad-text",
      { SAY("a\\u0000b\\ud800c\xFF"), STOP },
      .text = "a\uFFFDb\uFFFDc\uFFFD" },
    { "/vllm/splits-glued-events",
      { "data: {'choices':[{'delta':{'content':'}{'}}]}{'choices':[{'finish_reason':'stop'}]}" },
      .text = "}{" },
    { "/vllm/reads-a-whole-body",
      { "\uFEFF {\n'choices':[{'message':{'content':'<think>a</think>b',"
        "'tool_calls':[{'function':{'name':'f'}},{'function':{'name':'f'}}]}}]}" },
      .text = "b",
      .reasoning = "a",
      .calls = "f {}\nf {}\n" },
    { "/vllm/reads-an-array-of-chunks",
      { "[{'choices':[{'delta':{'content':'a'}}]},\n{'choices':[{'finish_reason':'stop'}]}]" },
      .text = "a" },
    { "/vllm/reads-lookalike-events-by-their-meaning",
      { SAY("a"), SAY("\\'b\\n"), DELTA("'content':null"), SAY("c"),
        DELTA("'content':'d','reasoning':'e'"), DELTA("'content':'f','reasoning':'e'"),
        DELTA("'role':'g','content':'g'"), DELTA("'role':'x','content':'g'"),
        DELTA("'role':'h','content':'\\u0068'"), DELTA("'role':'x','content':'\\u0068'"), STOP },
      .text = "a\"b\ncdfgghh",
      .reasoning = "ee",
      .replay = "{'reasoning':'ee'}" },
    { "/vllm/shows-a-refusal", { DELTA("'refusal':'No.'"), STOP }, .text = "No." },
    { "/vllm/replays-the-field-that-reasoning-came-in",
      { DELTA("'reasoning':'a','reasoning_content':null"), DELTA("'reasoning':'b'"), SAY("c"),
        STOP },
      .text = "c",
      .reasoning = "ab",
      .replay = "{'reasoning':'ab'}" },
    { "/vllm/reads-doubled-reasoning-once",
      { DELTA("'reasoning':'a','reasoning_content':'a'"), STOP },
      .reasoning = "a",
      .replay = "{'reasoning_content':'a'}" },
    { "/deepseek/replays-empty-reasoning",
      { DELTA("'reasoning_content':''"), SAY("a"), STOP },
      .text = "a",
      .replay = "{'reasoning_content':''}" },
    { "/openrouter/joins-reasoning-details",
      { DELTA("'reasoning':'a','reasoning_details':[{'type':'reasoning.text',"
              "'text':'a','index':0}]"),
        DELTA("'reasoning':'b','reasoning_details':[{'type':'reasoning.text',"
              "'text':'b','signature':'s','index':0},{'type':'reasoning.encrypted',"
              "'data':'x'},{'type':'reasoning.encrypted','data':'y'}]"),
        STOP },
      .reasoning = "ab",
      .replay = "{'reasoning_details':[{'type':'reasoning.text','text':'ab',"
                "'signature':'s','index':0},{'type':'reasoning.encrypted',"
                "'data':'x'},{'type':'reasoning.encrypted','data':'y'}]}" },
    { "/mistral/reads-content-in-parts",
      { DELTA("'content':[{'type':'thinking','thinking':[{'type':'text',"
              "'text':'a'}]},{'type':'text','text':'b'}]"),
        STOP },
      .text = "b",
      .reasoning = "a",
      .replay = "{'content':[{'type':'thinking','thinking':[{'type':'text','text':'a'}]}]}" },

    { "/vllm/gathers-interleaved-calls",
      { CALL("'index':3,'id':'a'," FUNCTION("f", "{")),
        CALL("'index':7,'id':'b'," FUNCTION("g", "{ ")),
        CALL("'index':3,'id':''," FUNCTION("", "}")), CALL("'index':7," FUNCTION("", "}")), STOP },
      .calls = "f {}\ng { }\n" },
    { "/vllm/keeps-calls-at-one-index-apart",
      { CALL("'index':0,'id':'a'," FUNCTION("f", "{")),
        CALL("'index':0,'id':'b'," FUNCTION("f", "{ }")),
        CALL("'index':0,'id':'a'," FUNCTION("", "}")), STOP },
      .calls = "f {}\nf { }\n" },
    { "/google/keeps-calls-without-index-or-id-apart",
      { CALL("'id':''," FUNCTION("f", "{}")), CALL("'id':''," FUNCTION("f", "{ }")),
        CALL(FUNCTION("g", "")), CALL(FUNCTION("h", "")), STOP },
      .calls = "f {}\nf { }\ng {}\nh {}\n" },
    { "/vllm/does-not-double-a-repeated-name",
      { CALL("'index':0," FUNCTION("get", "")), CALL("'index':0," FUNCTION("_it", "")),
        CALL("'index':0," FUNCTION("get_it", "{")), CALL("'index':0," FUNCTION("get_it", "}")),
        STOP },
      .calls = "get_it {}\n" },
    { "/vllm/follows-indexes-that-count-fragments",
      { CALL("'index':0," FUNCTION("f", "{")), CALL("'index':1," FUNCTION("", "}")), STOP },
      .calls = "f {}\n" },
    { "/vllm/takes-arguments-as-an-object",
      { CALL("'function':{'name':'f','arguments':{'a':1}}"), STOP },
      .calls = "f {\"a\":1}\n" },
    { "/vllm/marks-calls-cut-off-by-the-limit",
      { CALL("'index':0," FUNCTION("f", "{}")), CALL("'index':1," FUNCTION("g", "{")),
        FINISH("length") },
      .calls = "f {}\ng {\n",
      .truncated = true },

    { "/vllm/fails-without-an-end",
      { SAY("a "), SAY("NO_MESS"), CALL(FUNCTION("f", "{}")) },
      .text = "a ",
      .failure = "ended before" },
    { "/vllm/fails-with-only-done", { SAY("a"), DONE }, .text = "a", .failure = "ended before" },
    { "/vllm/fails-on-an-empty-body", { "" }, .failure = "ended before" },
    { "/vllm/fails-on-comments-alone", { ": wait\n\n" }, .failure = "ended before" },
    { "/vllm/fails-on-half-a-body", { "{'choices':[{'mess" }, .failure = "cut off" },
    { "/vllm/fails-rather-than-leave-a-hole",
      { SAY("a"), DATA("{'choices':[{"), SAY("c"), STOP },
      .text = "a",
      .failure = "garbled" },
    { "/vllm/fails-on-an-error-after-the-end",
      { SAY("a"), FINISH("stop"), DATA("{'error':{'code':429,'message':'Slow'}}") },
      .text = "a",
      .failure = "Slow" },
    { "/vllm/fails-on-an-error-event-in-plain-text",
      { "event: error\ndata: Out of memory\n\n" },
      .failure = "Out of memory" },
    { "/vllm/fails-on-an-abort",
      { SAY("a"), FINISH("abort"), DONE },
      .text = "a",
      .failure = "fault" },
    { "/vllm/fails-on-a-content-filter",
      { FINISH("content_filter") },
      .failure = "content rules",
      .code = MODEL_ERROR_REJECTED },
    { "/vllm/fails-on-an-error-body",
      { "{'error':'invalid model'}" },
      .failure = "invalid model",
      .code = MODEL_ERROR_REFUSED },
    { "/vllm/fails-on-a-web-page",
      { "<html><title>Sign in</title>\n<p>{x}" },
      .failure = "HTTP 200: Sign in)",
      .code = MODEL_ERROR_REFUSED },
    { "/vllm/fails-on-foreign-json",
      { "{'message':'Welcome'}" },
      .failure = "model API",
      .code = MODEL_ERROR_REFUSED },

    { "/openai/reads-text-reasoning-and-calls",
      { EVENT("response.reasoning_summary_text.delta", "'delta':'a'"),
        EVENT("response.reasoning_summary_text.done", "'text':'a'"),
        EVENT("response.reasoning_summary_text.delta", "'delta':'b'"),
        ITEM("'type':'reasoning','id':'r','summary':[],'encrypted_content':'e'"), TEXT("c"),
        TEXT("d"), ITEM("'type':'message','id':'m','content':[{'text':'cd'}]"),
        ITEM("'type':'function_call','call_id':'k','name':'f','arguments':'{ }'"),
        EVENT("response.completed",
              "'response':{'output':[{'type':'message','content':[{'text':'cd'}]}],"
              "'usage':{'input_tokens':8,"
              "'input_tokens_details':{'cached_tokens':2},'output_tokens':3}}") },
      .text = "cd",
      .reasoning = "a\n\nb",
      .calls = "f { }\n",
      .replay = "[{'type':'reasoning','id':'r','summary':[],'encrypted_content':'e'},"
                "{'type':'message','id':'m'}]",
      .usage = { 8, 2, 0, 3 } },
    { "/openai/keeps-no-reasoning-that-is-only-an-id",
      { ITEM("'type':'reasoning','id':'r'"), TEXT("a"), ITEM("'type':'message'"), COMPLETED },
      .text = "a" },
    { "/openai/reads-a-whole-body",
      { "{'status':'completed','output':[{'type':'reasoning',"
        "'summary':[{'text':'a'}]},{'type':'message',"
        "'content':[{'text':'b'}]},{'type':'function_call','name':'f'}]}" },
      .text = "b",
      .reasoning = "a",
      .calls = "f {}\n" },
    { "/openai/reads-numbered-and-padded-events",
      { PADDED(9, "'a'", "x"), PADDED(10, "'\\'b\\\\'", ""), PADDED(11, "'c'", "Zz-9"),
        PADDED(12, "'d','delta':'e'", "x"), PADDED(13, "'f'", "x','type':'other"),
        PADDED(14, "null", "x"), COMPLETED },
      .text = "a\"b\\ce" },
    { "/openai/notes-the-output-limit",
      { TEXT("a"), EVENT("response.incomplete",
                         "'response':{'incomplete_details':{'reason':'max_output_tokens'}}") },
      .text = "a",
      .truncated = true },
    { "/openai/fails-without-an-end", { TEXT("a"), DONE }, .text = "a", .failure = "ended before" },
    { "/openai/fails-on-a-failed-response",
      { EVENT("response.failed", "'response':{'error':{'code':'context_length_exceeded'}}") },
      .failure = "too long",
      .code = MODEL_ERROR_OVERFLOW },
    { "/openai/fails-on-a-flat-error",
      { EVENT("error", "'code':'rate_limit_exceeded','message':'Slow'") },
      .failure = "rate limit" },

    { "/anthropic/reads-thinking-text-and-calls",
      { EVENT("message_start", "'message':{'usage':{'input_tokens':2,'cache_read_input_tokens':5,"
                               "'cache_creation_input_tokens':3,'output_tokens':1}}"),
        BLOCK(0, "'type':'thinking','thinking':''"), MORE(0, "'thinking':'a'"),
        MORE(0, "'thinking':'b'"), MORE(0, "'signature':'s'"),
        BLOCK(1, "'type':'redacted_thinking','data':'x'"),
        BLOCK(2, "'type':'thinking','thinking':''"), MORE(2, "'signature':'t'"),
        BLOCK(3, "'type':'text','text':''"), MORE(3, "'text':'c'"), EVENT("news", "'index':3"),
        BLOCK(4, "'type':'tool_use','id':'k','name':'f','input':{}"),
        MORE(4, "'partial_json':'{ '"), MORE(4, "'partial_json':'}'"),
        EVENT("message_delta", "'usage':{'input_tokens':null,'output_tokens':7}"), MESSAGE_STOP },
      .text = "c",
      .reasoning = "ab",
      .calls = "f { }\n",
      .replay = "[{'type':'thinking','thinking':'ab','signature':'s'},"
                "{'type':'redacted_thinking','data':'x'},{'type':'thinking',"
                "'thinking':'','signature':'t'}]",
      .usage = { 10, 5, 3, 7 } },
    { "/anthropic/reads-a-whole-body",
      { "{'type':'message','content':[{'type':'text','text':'a'},"
        "{'type':'tool_use','name':'f','input':{'b':1}}]}" },
      .text = "a",
      .calls = "f {\"b\":1}\n" },
    { "/anthropic/keeps-no-unsigned-thinking",
      { BLOCK(0, "'type':'thinking','thinking':'a'"), REASON("max_tokens"), MESSAGE_STOP },
      .reasoning = "a",
      .truncated = true },
    { "/anthropic/fails-without-an-end",
      { MORE(0, "'text':'a'"), REASON("end_turn") },
      .text = "a",
      .failure = "ended before" },
    { "/anthropic/fails-on-overload",
      { MORE(0, "'text':'a'"),
        "event: error\n" EVENT("error", "'error':{'type':'overloaded_error','message':'Busy'}") },
      .text = "a",
      .failure = "Busy" },
    { "/anthropic/fails-on-a-refusal",
      { REASON("refusal"), MESSAGE_STOP },
      .failure = "content rules",
      .code = MODEL_ERROR_REJECTED },

    { "/ollama/reads-thinking-text-and-calls",
      { LINE("'thinking':'a'"), LINE("'content':'b'"), LINE("'content':'c'"),
        LINE("'tool_calls':[{'function':{'name':'f','arguments':{'x':1}}}]"),
        "{'done':true,'done_reason':'stop','prompt_eval_count':5,'eval_count':2}\n" },
      .text = "bc",
      .reasoning = "a",
      .calls = "f {\"x\":1}\n",
      .replay = "{'thinking':'a'}",
      .usage = { 5, 0, 0, 2 } },
    { "/ollama/notes-the-output-limit",
      { "{'done':true,'done_reason':'length','prompt_eval_count':1}" },
      .truncated = true,
      .usage = { 1 } },
    { "/ollama/fails-without-an-end",
      { LINE("'content':'a'") },
      .text = "a",
      .failure = "ended before" },
    { "/ollama/fails-on-an-error-line",
      { LINE("'content':'a'"), "{'error':'Out of memory'}\n" },
      .text = "a",
      .failure = "Out of memory" },
    { "/ollama/fails-on-a-web-page",
      { "<html>\n<title>Sign in</title>\n" },
      .failure = "Sign in",
      .code = MODEL_ERROR_REFUSED },
};

static void check_reply(const Case *test, const Reply *reply)
{
    g_autofree char *calls = describe_calls(reply);
    g_assert_cmpstr(reply->text->str, ==, test->text ?: "");
    g_assert_cmpstr(reply->reasoning->str, ==, test->reasoning ?: "");
    g_assert_cmpstr(calls, ==, test->calls ?: "");
    g_assert_cmpint(reply->truncated, ==, test->truncated);
    assert_json(reply->replay, test->replay);
    assert_usage(&reply->usage, test->usage);
}

static void test_case(const void *data)
{
    const Case *test = data;
    g_auto(GStrv) path = g_strsplit(test->name, "/", 3);
    g_autofree char *joined = g_strjoinv(NULL, (char **)test->pieces);
    g_autofree char *body = requote(joined);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int max_piece = 1; max_piece <= 4096; max_piece *= 8) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Reply) reply = decode(path[1], body, random, max_piece, &error);
        assert_outcome(error, test->failure ? (int)test->code : REPLIED);
        if (test->failure)
            assert_mentions(error->message, test->failure);
        check_reply(test, reply);
    }
}

static void check_limit(const char *start, const char *repeated, size_t times, const char *limit)
{
    g_autoptr(GString) fixture = g_string_new(start);
    for (size_t i = 0; i < times; i++)
        g_string_append(fixture, repeated);
    g_autofree char *body = requote(g_string_append(fixture, STOP)->str);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Reply) reply = decode("vllm", body, random, 1 << 16, &error);
    assert_outcome(error, MODEL_ERROR_REJECTED);
    assert_mentions(error->message, limit);
    g_assert_cmpuint(reply->text->len, <=, MAX_REPLY_BYTES);
}

static void test_size_is_limited(void)
{
    g_autofree char *kibibyte = g_strnfill(1024, 'a');
    g_autofree char *chunk = g_strdup_printf(SAY("%s"), kibibyte);
    check_limit("", chunk, 4 * 1024 + 1, "4 MiB");
    check_limit("data: ", kibibyte, (size_t)17 * 1024, "16 MiB");
    check_limit("", CALL(FUNCTION("f", "{}")), MAX_PIECES + 1, "512 tool calls");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    g_test_add_func("/vllm/size-is-limited", test_size_is_limited);
    return g_test_run();
}
