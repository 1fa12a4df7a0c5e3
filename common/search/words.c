#include "common/search/words.h"

#include "common/json.h"

enum {
    LONG_VOWEL_MARK = 0x30FC,
    MAX_POSITION = 16383, /* in a tsvector */
    LEAST_PART = 3,
    LEAST_ROOT = 5,
    MAX_ENDING = 3,
    LEAST_FOR_ONE_SLIP = 5,
    LEAST_FOR_TWO_SLIPS = 9,
};

typedef struct {
    GPtrArray *words;
    GString *word;
    bool cut;
    gunichar before; /* the last character, if its script has no spaces */
    bool paired;     /* and whether it is in a word yet */
} Splitter;

static bool is_unspaced(gunichar c)
{
    switch (g_unichar_get_script(c)) {
    case G_UNICODE_SCRIPT_HAN:
    case G_UNICODE_SCRIPT_HIRAGANA:
    case G_UNICODE_SCRIPT_KATAKANA:
    case G_UNICODE_SCRIPT_HANGUL: /* has spaces, but joins its particles on */
    case G_UNICODE_SCRIPT_THAI:
    case G_UNICODE_SCRIPT_LAO:
    case G_UNICODE_SCRIPT_KHMER:
    case G_UNICODE_SCRIPT_MYANMAR:
        return true;
    default:
        return c == LONG_VOWEL_MARK;
    }
}

static void add_characters(Splitter *splitter, const gunichar *characters, long length)
{
    g_ptr_array_add(splitter->words, g_ucs4_to_utf8(characters, length, NULL, NULL, NULL));
}

static void end_spaced(Splitter *splitter)
{
    if (splitter->word->len)
        g_ptr_array_add(splitter->words, g_strndup(splitter->word->str, splitter->word->len));
    if (splitter->cut)
        g_ptr_array_add(splitter->words, g_strdup(WORD_CUT));
    g_string_truncate(splitter->word, 0);
    splitter->cut = false;
}

static void end_unspaced(Splitter *splitter)
{
    if (splitter->before && !splitter->paired)
        add_characters(splitter, &splitter->before, 1);
    splitter->before = 0;
}

static void take_unspaced(Splitter *splitter, gunichar c)
{
    const bool is_han = g_unichar_get_script(c) == G_UNICODE_SCRIPT_HAN;
    end_spaced(splitter);
    if (splitter->before)
        add_characters(splitter, (const gunichar[]){ splitter->before, c }, 2);
    if (is_han)
        add_characters(splitter, &c, 1);
    splitter->paired = is_han || splitter->before;
    splitter->before = c;
}

static void take_spaced(Splitter *splitter, gunichar c)
{
    end_unspaced(splitter);
    splitter->cut |= splitter->word->len + (size_t)g_unichar_to_utf8(c, NULL) > WORD_MAX_BYTES;
    if (!splitter->cut)
        g_string_append_unichar(splitter->word, c);
}

static void take(Splitter *splitter, gunichar c)
{
    if (g_unichar_ismark(c))
        return;
    if (!g_unichar_isalnum(c)) {
        end_spaced(splitter);
        end_unspaced(splitter);
    } else if (c >= 0x80 && is_unspaced(c)) {
        take_unspaced(splitter, c);
    } else {
        /* By way of upper case, which makes one letter of both sigmas. */
        take_spaced(splitter, g_unichar_tolower(g_unichar_toupper(c)));
    }
}

/* Takes its plain parts: e and an accent for é, A for Ａ. A Korean syllable stays whole. */
static void take_decomposed(Splitter *splitter, gunichar c)
{
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH] = { c };
    size_t n_parts = c < 0x80 || g_unichar_get_script(c) == G_UNICODE_SCRIPT_HANGUL
                         ? 1
                         : g_unichar_fully_decompose(c, true, parts, G_N_ELEMENTS(parts));
    for (size_t i = 0; i < n_parts; i++)
        take(splitter, parts[i]);
}

GPtrArray *words_split(const char *text, size_t max_words)
{
    g_autoptr(GString) word = g_string_sized_new(WORD_MAX_BYTES);
    Splitter splitter = { .words = g_ptr_array_new_with_free_func(g_free), .word = word };
    for (; *text && splitter.words->len < max_words; text = g_utf8_next_char(text))
        take_decomposed(&splitter, g_utf8_get_char(text));
    take(&splitter, ' ');
    g_ptr_array_set_size(splitter.words, (int)MIN(splitter.words->len, max_words));
    return splitter.words;
}

char *words_as_json(const char *text, size_t max_words)
{
    g_autoptr(GPtrArray) words = words_split(text, max_words);
    json_auto_t *list = json_array();
    for (guint i = 0; i < words->len; i++)
        if (!g_str_equal(words->pdata[i], WORD_CUT))
            json_array_append_new(list, json_string(words->pdata[i]));
    return json_format(list);
}

/* Ranking counts positions, and never compares them. */
void words_append(GString *tsvector, const char *text, const char *weight)
{
    g_autoptr(GPtrArray) words = words_split(text, SIZE_MAX);
    for (guint i = 0; i < words->len; i++) {
        size_t position = tsvector->len / 4 % MAX_POSITION + 1;
        g_string_append_printf(tsvector, " %s:%zu%s", (char *)words->pdata[i], position, weight);
    }
}

/* A slip adds, drops or changes a letter, or swaps two. */
static bool within_slips(const char *a, const char *b, int slips)
{
    while (*a && g_utf8_get_char(a) == g_utf8_get_char(b)) {
        a = g_utf8_next_char(a);
        b = g_utf8_next_char(b);
    }
    if (!*a || !*b)
        return g_utf8_strlen(a, -1) + g_utf8_strlen(b, -1) <= slips;
    if (slips == 0)
        return false;

    const char *next_a = g_utf8_next_char(a);
    const char *next_b = g_utf8_next_char(b);
    const bool swapped = g_utf8_get_char(a) == g_utf8_get_char(next_b) &&
                         g_utf8_get_char(b) == g_utf8_get_char(next_a);
    return within_slips(next_a, b, slips - 1) || within_slips(a, next_b, slips - 1) ||
           within_slips(next_a, next_b, slips - 1) ||
           (swapped && within_slips(g_utf8_next_char(next_a), g_utf8_next_char(next_b), slips - 1));
}

/* As "allergy" and "allergic" do, and the inflections of languages that are not stemmed. */
static bool differ_in_ending(const char *a, const char *b)
{
    long n_shared = 0;
    for (; *a && g_utf8_get_char(a) == g_utf8_get_char(b); n_shared++) {
        a = g_utf8_next_char(a);
        b = g_utf8_next_char(b);
    }
    return n_shared >= LEAST_ROOT && g_utf8_strlen(a, -1) <= MAX_ENDING &&
           g_utf8_strlen(b, -1) <= MAX_ENDING;
}

/* Three letters must start the word, since they occur by chance inside so many. People seldom miss
 * the first letter, and a number with another digit is another number. */
bool words_are_near(const char *typed, const char *word)
{
    const long length = g_utf8_strlen(typed, -1);
    if (length > LEAST_PART ? strstr(word, typed) != NULL
                            : length == LEAST_PART && g_str_has_prefix(word, typed))
        return true;
    return length >= LEAST_FOR_ONE_SLIP && !strpbrk(typed, "0123456789") &&
           g_utf8_get_char(typed) == g_utf8_get_char(word) &&
           (differ_in_ending(typed, word) ||
            within_slips(typed, word, length >= LEAST_FOR_TWO_SLIPS ? 2 : 1));
}
