/* Where a secret may go, and what is left of it in an answer. Nothing here opens a socket. */
#include "common/web/url.h"
#include "services/chat/web/request.h"
#include "services/chat/web/scrubber.h"

#define VALUE "p4ss/w\"rd &é+🙂"
#define IN_URL "p4ss%2Fw%22rd%20%26%C3%A9%2B%F0%9F%99%82"
#define IN_JSON "p4ss/w\\\"rd &é+🙂"

static Keyring *new_keyring(void)
{
    Keyring *keyring = keyring_new();
    json_auto_t *hosts = json_pack("[s, s]", "api.example.com", "http://plain.example.com:8080");
    keyring_add(keyring, "KEY", VALUE, hosts);
    keyring_add(keyring, "LINES", "one\r\nX-Two: 2", hosts);
    keyring_add(keyring, "PIN", "4711", hosts);
    keyring_add(keyring, "LOST", NULL, hosts);
    return keyring;
}

/* The request on one line, or why it was refused. */
static char *build(const char *url, const char *header, const char *value, const char *body)
{
    json_auto_t *arguments =
        json_pack("{s:s, s:s, s:s*}", "method", "POST", "url", url, "body", body);
    if (header)
        json_object_set_new(arguments, "headers", json_pack("{s:s}", header, value));
    g_autoptr(Keyring) keyring = new_keyring();
    g_auto(WebRequest) request = { 0 };
    g_autoptr(GError) error = NULL;
    if (!web_request_build(&request, arguments, keyring, &error))
        return g_strconcat("Refused: ", error->message, NULL);

    g_autofree char *address = url_format(request.url);
    g_autofree char *headers = g_strjoinv("|", request.headers);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(request.body, &size);
    return g_strdup_printf("%s|%s|%.*s", address, headers, (int)size, size > 0 ? bytes : "");
}

static void check_built(char *built, const char *expected)
{
    g_assert_cmpstr(built, ==, expected);
    g_free(built);
}

static void check_refused(char *built, const char *cause)
{
    g_test_message("%s", built);
    g_assert_true(g_str_has_prefix(built, "Refused: ") && strstr(built, cause));
    g_assert_null(strstr(built, "p4ss"));
    g_free(built);
}

static void test_values_are_escaped_for_their_place(void)
{
    check_built(
        build("HTTPS://API.example.com:443/é {{secret:KEY}}?k={{secret:key}}#x", NULL, NULL, NULL),
        "https://api.example.com/%C3%A9%20" IN_URL "?k=" IN_URL "||");
    const char *url = "http://plain.example.com:8080";
    check_built(build(url, "X-Key", "is {{secret:KEY}}", "{\"k\":\"{{secret:KEY}}\"}"),
                "http://plain.example.com:8080/|X-Key: is " VALUE
                "|Content-Type: application/json|{\"k\":\"" IN_JSON "\"}");
    check_built(
        build(url, NULL, NULL, "k={{secret:KEY}}"),
        "http://plain.example.com:8080/|Content-Type: application/x-www-form-urlencoded|k=" IN_URL);
    check_built(build(url, "content-type", "text/plain", "{{secret:KEY}} {{other}}"),
                "http://plain.example.com:8080/|content-type: text/plain|" VALUE " {{other}}");
}

static void test_only_bound_origins_get_a_value(void)
{
    static const char *const others[] = {
        "http://api.example.com",
        "http://api.example.com:443",
        "https://api.example.com:8443",
        "https://api.example.com.other.example",
        "https://sub.api.example.com",
        "https://example.com",
        "https://other.example/api.example.com",
        "https://other.example#@api.example.com",
        "http://plain.example.com",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        check_refused(build(others[i], "X-Key", "{{secret:KEY}}", NULL), "may go only to");

    check_refused(build("https://api.example.com@other.example", NULL, NULL, NULL), "user name");
    check_refused(build("https://other.example\\.api.example.com", NULL, NULL, NULL), "look like");
    check_refused(build("https://api.example.com;x/", NULL, NULL, NULL), "look like");
    check_refused(build("file:///notes", NULL, NULL, NULL), "look like");
    check_refused(build("https://{{secret:KEY}}.example.com/", NULL, NULL, NULL), "path or query");
    check_refused(build("https://api.example.com{{secret:KEY}}", NULL, NULL, NULL),
                  "path or query");
}

static void test_mistakes_are_named(void)
{
    const char *url = "https://api.example.com";
    check_refused(build(url, "X-Key", "a\r\nX-Two: 2", NULL), "one line");
    check_refused(build(url, "X-Key", "{{secret:LINES}}", NULL), "one line");
    check_refused(build(url, "X-One: 1\r\nX-Two", "2", NULL), "header's name");
    check_refused(build(url, "HOST", "other.example", NULL), "Leave out");
    check_refused(build(url, NULL, NULL, "{{secret:NONE}}"), "no secret called NONE");
    check_refused(build(url, NULL, NULL, "{{secret:KEY"), "Write a secret as");
    check_refused(build(url, NULL, NULL, "{{secret:LOST}}"), "another master key");
}

static void test_usual_encodings_are_scrubbed(void)
{
    static const char *const forms[] = {
        VALUE,
        IN_URL,
        IN_JSON,
        "p4ss/w%22rd+%26%c3%a9%2b%f0%9f%99%82",
        "p4ss%252Fw%2522rd%2520%2526%25C3%25A9%252B%25F0%259F%2599%2582",
        "p4ss\\/w\\u0022rd \\u0026\\u00E9+\\ud83d\\ude42",
        "p4ss/w\\\\\\\"rd &é+🙂",
        "p4ss&#x2F;w&quot;rd &amp;&eacute;&#43;&#128578;",
    };
    g_autoptr(Keyring) keyring = new_keyring();
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s 100%% &lt; \\n%s.", forms[i], forms[i]);
        keyring_scrub(keyring, text);
        g_assert_cmpstr(text->str, ==, "[secret KEY] 100% &lt; \\n[secret KEY].");
    }
}

/* Whatever surrounds it, two values must leave the same remainder: none of their bits is in it. */
static char *scrub_base64(const char *value, int n_before, int n_after, Escape escape)
{
    g_autofree char *plain =
        g_strdup_printf("%.*s%s%.*s", n_before, "user:", value, n_after, "\nend");
    g_autofree char *encoded = g_base64_encode((const guchar *)plain, strlen(plain));
    g_autofree char *escaped = escape_write(escape, encoded);
    GString *text = g_string_new(escaped);
    g_autoptr(Scrubber) scrubber = scrubber_new();
    scrubber_add(scrubber, "KEY", value);
    scrubber_apply(scrubber, text);
    return g_string_free(text, false);
}

static void test_base64_is_scrubbed_at_any_alignment(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        char values[2][24] = { "", "" };
        for (int i = g_rand_int_range(random, 4, 24) - 1; i >= 0; i--) {
            values[0][i] = (char)g_rand_int_range(random, '!', '~' + 1);
            values[1][i] = (char)g_rand_int_range(random, '!', '~' + 1);
        }
        Escape escape = round % 2 ? ESCAPE_URL : ESCAPE_NONE;
        g_autofree char *one = scrub_base64(values[0], round % 5, round % 3, escape);
        g_autofree char *other = scrub_base64(values[1], round % 5, round % 3, escape);
        g_assert_cmpstr(one, ==, other);
    }
}

static void test_overlapping_values_leave_nothing(void)
{
    g_autoptr(Scrubber) scrubber = scrubber_new();
    scrubber_add(scrubber, "A", "abcdef");
    scrubber_add(scrubber, "B", "defghi");
    g_autoptr(GString) text = g_string_new("<abcdefghi>");
    scrubber_apply(scrubber, text);
    g_assert_cmpstr(text->str, ==, "<[secret A][secret B]>");
}

static void check_scrubbed(Keyring *keyring, const char *address, const char *expected)
{
    g_autoptr(GUri) url = url_parse(address, NULL, NULL);
    keyring_visit(keyring, url);
    g_autoptr(GString) text = g_string_new(VALUE " 4711");
    keyring_scrub(keyring, text);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_short_values_are_scrubbed_only_from_their_host(void)
{
    g_autoptr(Keyring) keyring = new_keyring();
    check_scrubbed(keyring, "https://api.example.com.other.example/", "[secret KEY] 4711");
    check_scrubbed(keyring, "http://API.example.com.:81/", "[secret KEY] [secret PIN]");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keyring/values-are-escaped-for-their-place",
                    test_values_are_escaped_for_their_place);
    g_test_add_func("/keyring/only-bound-origins-get-a-value", test_only_bound_origins_get_a_value);
    g_test_add_func("/keyring/mistakes-are-named", test_mistakes_are_named);
    g_test_add_func("/keyring/usual-encodings-are-scrubbed", test_usual_encodings_are_scrubbed);
    g_test_add_func("/keyring/base64-is-scrubbed-at-any-alignment",
                    test_base64_is_scrubbed_at_any_alignment);
    g_test_add_func("/keyring/overlapping-values-leave-nothing",
                    test_overlapping_values_leave_nothing);
    g_test_add_func("/keyring/short-values-are-scrubbed-only-from-their-host",
                    test_short_values_are_scrubbed_only_from_their_host);
    return g_test_run();
}
