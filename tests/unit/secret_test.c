#include "common/id.h"
#include "common/secret.h"

static void use_master_key(char digit)
{
    g_autofree char *key = g_strnfill(64, digit);
    g_assert_true(secret_init(key, NULL));
}

static void test_sealed_text_opens_only_where_it_was_sealed(void)
{
    use_master_key('a');
    g_autofree char *sealed = secret_seal("sk-example", "record");
    g_autofree char *again = secret_seal("sk-example", "record");
    g_autofree char *opened = secret_open(sealed, "record");
    g_assert_cmpstr(opened, ==, "sk-example");
    g_assert_cmpstr(sealed, !=, again);

    g_assert_null(secret_open(sealed, "another record"));
    g_assert_null(secret_open("short", "record"));
    again[40] = again[40] == 'A' ? 'B' : 'A';
    g_assert_null(secret_open(again, "record"));
    use_master_key('b');
    g_assert_null(secret_open(sealed, "record"));
}

static void test_derived_tokens_depend_on_the_key(void)
{
    use_master_key('a');
    g_autofree char *first = secret_derive("setup");
    g_autofree char *same = secret_derive("setup");
    use_master_key('b');
    g_autofree char *other = secret_derive("setup");
    g_assert_true(secret_equal(first, same));
    g_assert_false(secret_equal(first, other));
    g_assert_false(secret_equal(first, ""));
}

static void test_a_malformed_master_key_is_refused(void)
{
    g_autofree char *too_long = g_strnfill(66, 'a');
    g_autofree char *not_hex = g_strnfill(64, 'z');
    g_assert_false(secret_init("abcd", NULL));
    g_assert_false(secret_init(too_long, NULL));
    g_assert_false(secret_init(not_hex, NULL));
}

static void test_ids_are_uuids_that_sort_by_age(void)
{
    Id last = id_new();
    for (int i = 0; i < 100; i++) {
        g_usleep(2);
        Id id = id_new();
        g_assert_true(g_uuid_string_is_valid(id.text));
        g_assert_cmpstr(id.text, >, last.text);
        last = id;
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secret/sealed-text-opens-only-where-it-was-sealed",
                    test_sealed_text_opens_only_where_it_was_sealed);
    g_test_add_func("/secret/derived-tokens-depend-on-the-key",
                    test_derived_tokens_depend_on_the_key);
    g_test_add_func("/secret/a-malformed-master-key-is-refused",
                    test_a_malformed_master_key_is_refused);
    g_test_add_func("/secret/ids-are-uuids-that-sort-by-age", test_ids_are_uuids_that_sort_by_age);
    return g_test_run();
}
