#include "common/error.h"
#include "common/text.h"
#include "common/yaml.h"

static void expect(const char *bytes, size_t length, const char *json)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *value = yaml_parse_bytes(bytes, length, &error);
    g_assert_no_error(error);
    g_autofree char *text = json_format(value);
    g_assert_cmpstr(text, ==, json);
}

static void test_types(void)
{
    const char *yaml = "[1, -2.5, True, ~, no, 007, '1', 2026-01-02, 1 a, !!str 3, '']";
    expect(yaml, strlen(yaml),
           "[1,-2.5,true,null,\"no\",\"007\",\"1\",\"2026-01-02\",\"1 a\",\"3\",\"\"]");
    expect(NULL, 0, "null");
}

static void test_ways_of_saving(void)
{
    static const char *const files[] = {
        "a: |\n  é\n  😀\nb: [c]\n",
        BYTE_ORDER_MARK "a: |\r\n  é\r\n  😀\r\n\r\nb:\r\n- c",
        "a: |\r  é\r  😀\rb:\t[c] # note\r",
        "%YAML 1.1\n---\na: \"é\\n😀\\n\"\nb: [c,]\n---\n",
        BYTE_ORDER_MARK "{\r\n\t\"a\": \"\\u00e9\\n\\ud83d\\ude00\\n\",\r\n\t\"b\": [\"c\"]\r\n}",
    };
    const char *json = "{\"a\":\"é\\n😀\\n\",\"b\":[\"c\"]}";
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        expect(files[i], strlen(files[i]), json);

    size_t length = 0;
    g_autofree char *wide = g_convert(files[1], -1, "UTF-16LE", "UTF-8", NULL, &length, NULL);
    expect(wide, length, json);
}

static void test_tags(void)
{
    static const char *const files[] = { "a: ! grep -q x", "a: !include b.yaml", "a: !!int 3" };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(yaml_parse_bytes(files[i], strlen(files[i]), &error));
        g_assert_nonnull(strstr(error->message, "has a YAML tag (!) in line 1"));
    }
}

static char *repeated(const char *unit, int times)
{
    GString *text = g_string_new(NULL);
    while (times-- > 0)
        g_string_append(text, unit);
    return g_string_free(text, false);
}

static void test_refusals(void)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autofree char *large = g_strnfill(YAML_MAX_KIB * 1024 + 1, ' ');
    g_autofree char *many = repeated("-\n", 300 * 1000);
    g_autofree char *tags = repeated("%TAG !a! b\n", 101);
    const char *const cases[][2] = {
        { many, "300,000 values" },
        { tags, "%TAG at most 100 times" },
        { "a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "alias (*) in line 2" },
        { "a: 1\na: 2", "repeats a key in line 2" },
        { "{\"a\": 1,\n\"a\": 2}", "repeats a key in line 2" },
        { "a:\n\t- b", "not tabs" },
        { "a:\u00A0b\nc: d", "no-break spaces" },
        { "```yaml\na: b\n```", "lines of ```" },
        { "a: 1\n---\nb: 2", "second document in line 3" },
        { "a: {{b}}", "key that is not text" },
        { "a: caf\xE9 b", "not plain UTF-8" },
        { "a: \"b", "not YAML" },
        { deep, "nests more than 16" },
        { large, "at most 4096 KiB" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(yaml_parse(cases[i][0], &error));
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        if (!strstr(error->message, cases[i][1]))
            g_error("wanted %s in: %s", cases[i][1], error->message);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yaml/types-plain-scalars", test_types);
    g_test_add_func("/yaml/reads-any-way-of-saving", test_ways_of_saving);
    g_test_add_func("/yaml/names-what-it-refuses", test_refusals);
    g_test_add_func("/yaml/tags", test_tags);
    return g_test_run();
}
