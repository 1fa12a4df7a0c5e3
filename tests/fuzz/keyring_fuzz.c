/* The input's lines are a request's url, header name, header value and body. Nothing is sent. A
 * value may end up only in a request that curl, too, reads as going to its host. */
#include "common/text.h"
#include "common/web/url.h"
#include "services/chat/web/request.h"

#include <curl/curl.h>

/* Every encoding keeps the stem. Inputs that hold parts of it themselves are skipped. */
#define STEM "Zq7Xv2"
#define VALUE STEM "/\"é &"

static void check_destination(const char *address)
{
    CURLU *url = curl_url();
    char *host = NULL;
    g_assert_true(g_str_has_prefix(address, "https://api.example.com/"));
    g_assert_cmpint(curl_url_set(url, CURLUPART_URL, address, 0), ==, CURLUE_OK);
    curl_url_get(url, CURLUPART_HOST, &host, 0);
    g_assert_cmpstr(host, ==, "api.example.com");
    curl_free(host);
    curl_url_cleanup(url);
}

static void check_request(const WebRequest *request, Keyring *keyring)
{
    g_autofree char *address = url_format(request->url);
    g_autoptr(GString) sent = g_string_new(address);
    for (char **header = request->headers; *header; header++)
        g_string_append(sent, *header);
    g_assert_null(strpbrk(sent->str, "\r\n"));
    g_string_append_len(sent, g_bytes_get_data(request->body, NULL),
                        (gssize)g_bytes_get_size(request->body));
    if (strstr(sent->str, STEM))
        check_destination(address);

    keyring_visit(keyring, request->url);
    keyring_scrub(keyring, sent);
    g_assert_null(strstr(sent->str, STEM));
    g_assert_true(g_utf8_validate(sent->str, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_autofree char *text = text_from_bytes((const char *)bytes, length);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    if (g_strv_length(lines) < 4 || strstr(text, "Zq") || strstr(text, "v2"))
        return 0;

    json_auto_t *hosts = json_pack("[s]", "api.example.com");
    g_autoptr(Keyring) keyring = keyring_new();
    keyring_add(keyring, "KEY", VALUE, hosts);
    json_auto_t *arguments = json_pack("{s:s, s:s, s:{s:s}, s:s}", "method", "POST", "url",
                                       lines[0], "headers", lines[1], lines[2], "body", lines[3]);

    g_auto(WebRequest) request = { 0 };
    g_autoptr(GError) error = NULL;
    if (web_request_build(&request, arguments, keyring, &error))
        check_request(&request, keyring);
    else
        g_assert_null(strstr(error->message, STEM));
    return 0;
}
