#include "common/search/passage.h"
#include "common/search/words.h"
#include "services/chat/search/embed.h"

#include <math.h>

static void check_words(const char *text, const char *expected)
{
    g_autoptr(GPtrArray) words = words_split(text, SIZE_MAX);
    g_ptr_array_add(words, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)words->pdata);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_words_are_folded(void)
{
    check_words("It's KÖLN, ko\u0308ln: Ａ1_b", "it s koln koln a1 b");
    check_words("ΟΔΌΣ οδός", "οδοσ οδοσ");
    check_words("去北京by船", "去 去北 北 北京 京 by 船");
    check_words("コーヒー ｺｰﾋｰ の", "コー ーヒ ヒー コー ーヒ ヒー の");
    check_words("서울에서", "서울 울에 에서");
    check_words(" '\\:&|! ", "");
}

static void test_near_words(void)
{
    g_assert_true(words_are_near("recieve", "receive"));
    g_assert_true(words_are_near("acomodation", "accommodation"));
    g_assert_true(words_are_near("gres", "postgresql"));
    g_assert_true(words_are_near("allergy", "allergic"));
    g_assert_false(words_are_near("interest", "international"));
    g_assert_false(words_are_near("art", "start"));
    g_assert_false(words_are_near("dinner", "winner"));
    g_assert_false(words_are_near("cats", "cars"));
    g_assert_false(words_are_near("48213", "48214"));
}

static void test_passages_end_at_breaks(void)
{
    g_autofree char *filler = g_strnfill(700, 'x');
    g_autofree char *text = g_strconcat(filler, "\n\nOne. Two ", filler, NULL);
    g_assert_cmpuint(passage_length(text), ==, 702);
    g_assert_cmpuint(passage_length("One\fTwo"), ==, 4);
    g_assert_cmpuint(passage_length("One\n\nTwo"), ==, 8);
}

static void test_cosine_survives_rounding(void)
{
    enum { SIZE = 384 };
    for (int round = 0; round < 100; round++) {
        float x[SIZE];
        float y[SIZE];
        double xy = 0;
        double xx = 0;
        double yy = 0;
        const double pull = g_test_rand_double_range(-3, 3);
        for (int i = 0; i < SIZE; i++) {
            x[i] = (float)g_test_rand_double_range(-1, 1);
            y[i] = (float)(pull * x[i] + g_test_rand_double_range(-1, 1));
            xy += x[i] * y[i];
            xx += x[i] * x[i];
            yy += y[i] * y[i];
        }
        g_autoptr(GBytes) a = vector_new(x, SIZE);
        g_autoptr(GBytes) b = vector_new(y, SIZE);
        g_assert_cmpfloat_with_epsilon(vector_cosine(a, b), xy / sqrt(xx * yy), 0.005);
    }
}

static bool parses(const char *entries, size_t dimensions)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'data':[%s]}", entries), "'", '"');
    json_auto_t *answer = json_loads(text, 0, NULL);
    g_assert_nonnull(answer);
    g_autoptr(GPtrArray) vectors = embed_parse(answer, 2, dimensions, NULL);
    return vectors != NULL;
}

static void test_wrong_answers_are_refused(void)
{
    g_assert_true(parses("{'embedding':[1,0.5]},{'embedding':[1e300,2]}", 2));
    g_assert_false(parses("{'embedding':[1,0.5]},{'embedding':[1,2]}", 3));
    g_assert_false(parses("{'embedding':[1,0.5]},{'embedding':[1]}", 0));
    g_assert_false(parses("{'embedding':[1]}", 0));
    g_assert_false(parses("{'embedding':[1]},{'embedding':[0]}", 0));
    g_assert_false(parses("{'embedding':[1]},{'embedding':'AAAA'}", 0));
    g_assert_false(parses("{'index':1,'embedding':[1]},{'index':1,'embedding':[1]}", 0));
    g_assert_false(parses("{'index':-1,'embedding':[1]},{'index':1,'embedding':[1]}", 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/search/words-are-folded", test_words_are_folded);
    g_test_add_func("/search/near-words", test_near_words);
    g_test_add_func("/search/passages-end-at-breaks", test_passages_end_at_breaks);
    g_test_add_func("/search/cosine-survives-rounding", test_cosine_survives_rounding);
    g_test_add_func("/search/wrong-answers-are-refused", test_wrong_answers_are_refused);
    return g_test_run();
}
