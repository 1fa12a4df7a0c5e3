#include "common/db/rows.h"
#include "common/error.h"
#include "common/json.h"

#define REPLACEMENT "\xEF\xBF\xBD"

static void check_string(const char *json, const char *expected)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *value = json_parse(json, strlen(json), &error);
    g_assert_no_error(error);
    g_assert_cmpstr(json_string_value(value), ==, expected);
}

static void test_what_text_cannot_hold_is_replaced(void)
{
    check_string("\"a\\u0000z\"", "a" REPLACEMENT "z");
    check_string("\"a\xffz\"", "a" REPLACEMENT "z");
    check_string("\"\\ud83d\"", REPLACEMENT);
    check_string("\"\\ude00\\ud83dz\"", REPLACEMENT REPLACEMENT "z");
    check_string("\"\\ud83d\\ud83d\\ude00\"", REPLACEMENT "😀");
}

static void test_repair_spares_the_rest(void)
{
    check_string("\"\\u0000\\\\u0000\\ud83d\\ude00\\n\"", REPLACEMENT "\\u0000😀\n");
    check_string("\xEF\xBB\xBF\"marked\"", "marked");
}

static json_t *parse_nested(size_t levels, GError **error)
{
    g_autofree char *opening = g_strnfill(levels, '[');
    g_autofree char *closing = g_strnfill(levels, ']');
    g_autofree char *json = g_strconcat(opening, closing, NULL);
    return json_parse(json, strlen(json), error);
}

static void test_nesting_is_limited(void)
{
    json_auto_t *deepest = parse_nested(JSON_MAX_DEPTH, NULL);
    g_assert_nonnull(deepest);

    const size_t too_deep[] = { JSON_MAX_DEPTH + 1, 100000 };
    for (size_t i = 0; i < G_N_ELEMENTS(too_deep); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse_nested(too_deep[i], &error));
        g_assert_error(error, APP_ERROR, APP_ERROR_INVALID);
        g_assert_nonnull(strstr(error->message, "64 levels"));
    }
}

static void test_errors_do_not_quote_the_input(void)
{
    const char json[] = "{\"password\": swordfish}";
    g_autoptr(GError) error = NULL;
    g_assert_null(json_parse(json, strlen(json), &error));
    g_assert_error(error, APP_ERROR, APP_ERROR_MALFORMED);
    g_assert_nonnull(strstr(error->message, "line 1"));
    g_assert_null(strstr(error->message, "swordfish"));
}

static void test_prices_print_as_typed(void)
{
    json_auto_t *prices = json_pack("[f, f, f]", 0.1, 2.75, 1700000000.123456);
    g_autofree char *text = json_format(prices);
    g_assert_cmpstr(text, ==, "[0.1,2.75,1700000000.123456]");
}

static void test_huge_integers_are_rounded(void)
{
    const char json[] = "[18446744073709551615, -9223372036854775809, 9223372036854775807,"
                        " 0.10000000000000000000000, true, \"\\\" 18446744073709551615\"]";
    json_auto_t *value = json_parse(json, strlen(json), NULL);
    g_autofree char *text = json_format(value);
    g_assert_cmpstr(text, ==,
                    "[1.8446744073709552e+19,-9.223372036854776e+18,9223372036854775807,"
                    "0.1,true,\"\\\" 18446744073709551615\"]");
}

static void test_jsonb_may_hold_huge_numbers(void)
{
    enum { JSONB = 3802 };
    char stored[] = "1000000000000000000000000000000";
    g_autoptr(PGresult) rows = PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
    PQsetResultAttrs(rows, 1, &(PGresAttDesc){ .name = "data", .typid = JSONB });
    PQsetvalue(rows, 0, 0, stored, (int)strlen(stored));
    json_auto_t *value = row_value(rows, 0, "data");
    g_assert_cmpfloat(json_number_value(value), ==, 1e30);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/what-text-cannot-hold-is-replaced",
                    test_what_text_cannot_hold_is_replaced);
    g_test_add_func("/json/repair-spares-the-rest", test_repair_spares_the_rest);
    g_test_add_func("/json/nesting-is-limited", test_nesting_is_limited);
    g_test_add_func("/json/errors-do-not-quote-the-input", test_errors_do_not_quote_the_input);
    g_test_add_func("/json/prices-print-as-typed", test_prices_print_as_typed);
    g_test_add_func("/json/huge-integers-are-rounded", test_huge_integers_are_rounded);
    g_test_add_func("/json/jsonb-may-hold-huge-numbers", test_jsonb_may_hold_huge_numbers);
    return g_test_run();
}
