/* Tool calls that a model writes into its answer. */
#include "services/chat/model/written.h"
#include "tests/unit/model_support.h"

typedef struct {
    const char *answer;
    const char *text; /* NULL if all of the answer stays */
    const char *calls;
} Case;

#define LS "shell {'command':'ls'}\n"
#define LS_JSON "{'name':'shell','arguments':{'command':'ls'}}"

static const Case cases[] = {
    { "<tool_call>" LS_JSON "</tool_call>", "", LS },
    { "Looking.\n<tool_use>\n" LS_JSON "\n</tool_use>\nDone.", "Looking.\nDone.", LS },
    { "<function_call>" LS_JSON, "", LS },
    { "<tool_call>" LS_JSON "<tool_call>" LS_JSON, "", LS LS },
    { "<tool_call>{'name':'shell','parameters':{'command':'ls'}}", "", LS },
    { "<tool_use>{'name':'shell','input':{'command':'ls'}}</tool_use>", "", LS },
    { "<tool_call>{'name':'shell'}</tool_call>", "", "shell {}\n" },
    { "<tool_call>{'name':'shell','arguments':'{\\'command\\':\\'ls\\'}'}", "", LS },
    { "{'tool_calls':[{'function':" LS_JSON "}," LS_JSON "]}", "", LS LS },
    { "<function=shell>{'command':'ls'}</function>", "", LS },
    { "<function=shell></function>", "", "shell {}\n" },
    { "<function=shell><parameter=command>ls", "", LS },
    { "<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
      "", LS },
    { "<function=shell><parameter=command>12<parameter=seconds>12</function>", "",
      "shell {'command':'12','seconds':12}\n" },
    { "<function=shell><parameter=command>\n echo </function> <b>\n\n</parameter>", "",
      "shell {'command':' echo </function> <b>\\n'}\n" },
    { "<|channel|>commentary to=functions.shell <|constrain|>json<|message|>{'command':'ls'}<|call|>",
      "", LS },
    { "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant to=functions.shell<|channel|>commentary<|message|>{'command':'ls'}",
      "", LS },
    { "commentary to=functions.shell json{'command':'ls'}", "", LS },
    { "<tool_call>{'name':'shell','arguments':{'command':'NO_MESSAGE <think>'}}", "",
      "shell {'command':'NO_MESSAGE <think>'}\n" },

    { .answer = "<tool_call>{'name':'format_disk','arguments':{}}</tool_call>" },
    { .answer = "<function=format_disk><parameter=command>ls</parameter></function>" },
    { .answer = "{'tool_calls':[" LS_JSON ",{'name':'format_disk'}]}" },
    { .answer = "{'tool_calls':[]}" },
    { .answer = "<tool_call>{'name':'shell','arguments':{'command':'l" },
    { .answer = "<tool_call>{name: shell}</tool_call>" },
    { .answer = "```\n<tool_call>" LS_JSON "</tool_call>\n```" },
    { .answer = "Write `<function=shell><parameter=command>ls` to call it." },
    { .answer = "Some use <function=shell> and others <tool_call> tags." },
    { .answer = "It is addressed to=functions.shell {'command':'ls'}" },
    { .answer = LS_JSON },
    { .answer = "<tool_ca" },
};

static void feed_delta(Decoder *decoder, json_t *delta, const char *finish)
{
    json_auto_t *chunk =
        json_pack("{s[{so ss*}]}", "choices", "delta", delta, "finish_reason", finish);
    g_autoptr(GString) event = g_string_new("data: ");
    json_append(event, chunk);
    g_string_append(event, "\n\n");
    decoder_feed(decoder, event->str, event->len);
}

/* Streams the answer in pieces, and then any calls that the server parsed. What is shown on the way
 * is final, since a reply's text only grows. */
static Reply *stream(const char *answer, size_t step, const char *streamed)
{
    json_auto_t *schema = json_pack("{s{s{ss} s{ss}}}", "properties", "command", "type", "string",
                                    "seconds", "type", "integer");
    const Prompt prompt = { .tools = &(PromptTool){ "shell", "", schema }, .n_tools = 1 };
    const Endpoint endpoint = { .preset = preset_find("ollama-cloud") };
    Reply *reply = reply_new();
    g_autoptr(Decoder) decoder = decoder_new(&endpoint, reply);
    decoder_offer_tools(decoder, &prompt);

    g_autofree char *text = requote(answer);
    g_autofree char *calls = requote(streamed);
    for (size_t at = 0, length = strlen(text); at < length; at += step)
        feed_delta(decoder, json_pack("{ss%}", "content", text + at, MIN(step, length - at)), NULL);
    feed_delta(decoder, json_pack("{so*}", "tool_calls", calls ? json_loads(calls, 0, NULL) : NULL),
               "stop");
    g_assert_true(decoder_finish(decoder, NULL, NULL));
    return reply;
}

static void check(const Case *test, size_t step, const char *streamed)
{
    g_autoptr(Reply) reply = stream(test->answer, step, streamed);
    g_autofree char *text = requote(test->text ?: test->answer);
    g_autofree char *wanted = requote(test->calls ?: "");
    g_autofree char *calls = describe_calls(reply);
    g_assert_cmpstr(reply->text->str, ==, text);
    g_assert_cmpstr(calls, ==, wanted);
}

static void test_forms(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (size_t step = 1; step < 1000; step *= 7)
            check(&cases[i], step, NULL);
}

static void test_streamed_calls_win(void)
{
    check(&(Case){ "<tool_call>" LS_JSON, "", "shell {'command':'pwd'}\n" }, 3,
          "[{'function':{'name':'shell','arguments':{'command':'pwd'}}}]");
    check(&(Case){ "<tool_call>" LS_JSON, "", LS }, 3, "[{'function':{'name':'shell'}}]");
}

static void test_prose_is_not_held(void)
{
    g_assert_cmpint(written_begins("<tool_call> tags", true), ==, MATCH_NO);
    g_assert_cmpint(written_begins("to", false), ==, MATCH_NO);
    g_assert_cmpint(written_begins("<tool_call>\n", false), ==, MATCH_UNDECIDED);
}

/* These would take minutes if each opener read on to the end. */
static void test_many_openers(void)
{
    static const char *const openers[] = { "<tool_call>{", "<function=shell> x",
                                           "\nto=functions.shell",
                                           "<function=shell><parameter=a " };
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++) {
        g_autoptr(GString) answer = g_string_new("x");
        while (answer->len < 400000)
            g_string_append(answer, openers[i]);
        check(&(Case){ .answer = answer->str }, 4096, NULL);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/written/forms-however-they-are-cut", test_forms);
    g_test_add_func("/written/streamed-calls-win", test_streamed_calls_win);
    g_test_add_func("/written/prose-is-not-held", test_prose_is_not_held);
    g_test_add_func("/written/many-openers", test_many_openers);
    return g_test_run();
}
