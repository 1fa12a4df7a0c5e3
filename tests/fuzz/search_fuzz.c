/* Passages are whole characters and add up to the text. Words need no quoting, and those of a part
 * of a text are parts of its words, which is what lets the index rule a message out. */
#include "common/search/passage.h"
#include "common/search/words.h"
#include "common/text.h"
#include "services/chat/search/embed.h"

static bool has_word_with(const GPtrArray *words, const char *part)
{
    for (guint i = 0; i < words->len; i++)
        if (strstr(words->pdata[i], part) || g_str_equal(words->pdata[i], WORD_CUT))
            return true;
    return false;
}

static void check_words(const char *text)
{
    g_autoptr(GPtrArray) words = words_split(text, SIZE_MAX);
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_assert_true(*word && strlen(word) <= WORD_MAX_BYTES && !strpbrk(word, " '\\:&|!()<*%_"));
        words_are_near(word, words->pdata[0]);
    }
    g_autofree char *part = g_strdup(text + text_fit(text, strlen(text) / 3));
    part[text_fit(part, 20)] = '\0';
    g_autoptr(GPtrArray) parts = words_split(part, SIZE_MAX);
    for (guint i = 0; i < parts->len; i++)
        g_assert_true(has_word_with(words, parts->pdata[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_from_bytes((const char *)data, size);
    for (const char *rest = text; *rest;) {
        const size_t length = passage_length(rest);
        g_assert_true(length > 0 && length <= PASSAGE_MAX_BYTES);
        g_assert_true(g_utf8_validate_len(rest, length, NULL));
        rest += length;
    }
    check_words(text);

    json_auto_t *answer = json_parse((const char *)data, size, NULL);
    g_autoptr(GPtrArray) vectors = embed_parse(answer, 2, 0, NULL);
    if (vectors)
        g_assert_cmpfloat(ABS(vector_cosine(vectors->pdata[0], vectors->pdata[1])), <=, 1);
    return 0;
}
