/* The filter is a pure function: nothing here opens a socket. */
#include "common/address.h"

#include <arpa/inet.h>
#include <glib.h>

static void check(const char *addresses, bool is_public)
{
    g_auto(GStrv) list = g_strsplit(addresses, " ", -1);
    for (char **text = list; *text; text++) {
        g_assert_true(g_hostname_is_ip_address(*text));
        if (address_text_is_public(*text) != is_public)
            g_test_fail_printf("%s is misjudged", *text);
    }
}

static void test_special_ranges_are_refused_to_their_edges(void)
{
    check(
        "0.0.0.0 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 169.254.0.0 "
        "168.63.129.16 169.254.255.255 172.16.0.0 172.31.255.255 192.168.0.1 198.19.255.255 224.0.0.1 "
        "255.255.255.255 :: ::1 fc00::1 fd00::1 fe80::1 ff02::1 2001:db8::1",
        false);
}

static void test_their_neighbours_are_public(void)
{
    check("9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 "
          "192.169.0.0 198.20.0.0 223.255.255.255 2001:200::1 2600::1",
          true);
}

static void test_wrapped_addresses_are_judged_by_what_they_wrap(void)
{
    check("::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 ::127.0.0.1 2002:7f00:1:: 2001::1",
          false);
    check("::ffff:11.0.0.1 64:ff9b::11.0.0.1", true);
}

static void test_other_things_are_refused(void)
{
    g_assert_false(address_is_permitted(&(struct sockaddr){ .sa_family = AF_UNIX }));
    g_assert_false(address_text_is_public("example.com"));
    g_assert_false(address_text_is_public(""));
}

static void test_an_exception_opens_one_address_and_port(void)
{
    g_assert_true(address_permit("10.0.0.5:443, [FD00:0::1]:80", NULL));
    g_assert_true(address_text_is_permitted("10.0.0.5", 443));
    g_assert_true(address_text_is_permitted("fd00::1", 80));
    g_assert_true(address_text_is_permitted("11.0.0.1", 22));
    g_assert_false(address_text_is_permitted("10.0.0.5", 22));
    g_assert_false(address_text_is_permitted("10.0.0.6", 443));

    const char *malformed[] = { "10.0.0.5", "example.com:443", "10.0.0.0:80/8" };
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        g_assert_false(address_permit(malformed[i], NULL));
}

static void test_own_addresses_are_recognised_in_any_form(void)
{
    struct sockaddr_in v4 = { .sin_family = AF_INET };
    struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };
    inet_pton(AF_INET, "11.0.0.1", &v4.sin_addr);
    inet_pton(AF_INET6, "2600::1", &v6.sin6_addr);
    struct ifaddrs third = { .ifa_addr = (struct sockaddr *)&v6 };
    struct ifaddrs second = { .ifa_next = &third, .ifa_addr = (struct sockaddr *)&v4 };
    const struct ifaddrs first = { .ifa_next = &second };

    g_assert_true(address_text_is_among("11.0.0.1", &first));
    g_assert_true(address_text_is_among("::ffff:11.0.0.1", &first));
    g_assert_true(address_text_is_among("2600:0::1", &first));
    g_assert_false(address_text_is_among("11.0.0.2", &first));
    g_assert_false(address_text_is_among("2600::2", &first));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/special-ranges-are-refused-to-their-edges",
                    test_special_ranges_are_refused_to_their_edges);
    g_test_add_func("/address/their-neighbours-are-public", test_their_neighbours_are_public);
    g_test_add_func("/address/wrapped-addresses-are-judged-by-what-they-wrap",
                    test_wrapped_addresses_are_judged_by_what_they_wrap);
    g_test_add_func("/address/other-things-are-refused", test_other_things_are_refused);
    g_test_add_func("/address/an-exception-opens-one-address-and-port",
                    test_an_exception_opens_one_address_and_port);
    g_test_add_func("/address/own-addresses-are-recognised-in-any-form",
                    test_own_addresses_are_recognised_in_any_form);
    return g_test_run();
}
