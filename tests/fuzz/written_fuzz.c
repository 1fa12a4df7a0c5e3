/* However an answer is cut, it gives the same valid text and the same calls, all to tools on offer.
 */
#include "common/text.h"
#include "services/chat/model/filter.h"

static char *run(const char *input, bool by_character)
{
    json_auto_t *schema = json_pack("{s{s{ss}}}", "properties", "a", "type", "string");
    const Prompt prompt = { .tools = &(PromptTool){ "t", "", schema }, .n_tools = 1 };
    g_autoptr(Reply) reply = reply_new();
    g_autoptr(Filter) filter = filter_new(reply->text, reply->reasoning);
    filter_take_calls(filter, &prompt, reply->tool_calls);

    for (const char *at = input; *at;) {
        const char *end = by_character ? g_utf8_next_char(at) : at + strlen(at);
        filter_feed(filter, at, (size_t)(end - at));
        at = end;
    }
    filter_finish(filter);

    for (size_t i = 0; i < json_array_size(reply->tool_calls); i++)
        g_assert_true(json_has_text(json_array_get(reply->tool_calls, i), "name", "t"));
    json_append(reply->text, reply->tool_calls);
    g_assert_true(g_utf8_validate(reply->text->str, -1, NULL));
    return g_strdup(reply->text->str);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = text_from_bytes((const char *)data, size);
    g_autofree char *whole = run(input, false);
    g_autofree char *cut = run(input, true);
    g_assert_cmpstr(cut, ==, whole);
    return 0;
}
