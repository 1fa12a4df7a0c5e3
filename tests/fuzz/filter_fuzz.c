/* However an answer is cut, the result is the same valid text, and text without markers is kept. */
#include "common/text.h"
#include "services/chat/model/filter.h"
#include "services/chat/model/markers.h"

static bool has_opener(const char *input)
{
    for (const Marker *marker = markers; marker->opener; marker++)
        if (strstr(input, marker->opener))
            return true;
    return false;
}

static void run(const char *input, bool by_character, GString *text, GString *reasoning)
{
    g_autoptr(Filter) filter = filter_new(text, reasoning);
    for (const char *at = input; *at;) {
        const char *end = by_character ? g_utf8_next_char(at) : at + strlen(at);
        size_t text_length = text->len;
        size_t reasoning_length = reasoning->len;
        filter_feed(filter, at, (size_t)(end - at));
        g_assert_true(g_utf8_validate(text->str + text_length, -1, NULL));
        g_assert_true(g_utf8_validate(reasoning->str + reasoning_length, -1, NULL));
        at = end;
    }
    filter_finish(filter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = text_from_bytes((const char *)data, size);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) reasoning = g_string_new(NULL);
    g_autoptr(GString) cut_text = g_string_new(NULL);
    g_autoptr(GString) cut_reasoning = g_string_new(NULL);
    run(input, false, text, reasoning);
    run(input, true, cut_text, cut_reasoning);

    g_assert_cmpstr(cut_text->str, ==, text->str);
    g_assert_cmpstr(cut_reasoning->str, ==, reasoning->str);
    if (!has_opener(input))
        g_assert_cmpstr(text->str, ==, input);
    return 0;
}
