/* Git's formats always give JSON, a clean address stays as it is, and the proxy passes on only
 * whole header lines. */
#include "services/chat/git/address.h"
#include "services/sandbox/inside/git/formats.h"
#include "services/sandbox/proxy/remote.h"

static void check_formats(const GString *bytes)
{
    json_auto_t *all = json_pack("[o, o, o]", git_parse_status(bytes), git_parse_log(bytes),
                                 git_parse_branches(bytes));
    g_assert_nonnull(all);
    g_free(git_parse_default_branch(bytes));
}

static void check_address(const char *text)
{
    g_autofree char *clean = g_utf8_validate(text, -1, NULL) ? git_address_clean(text, NULL) : NULL;
    if (!clean)
        return;
    g_autofree char *again = git_address_clean(clean, NULL);
    g_assert_cmpstr(again, ==, clean);
    g_assert_true(git_address_covers(clean, clean) && !strpbrk(clean, "?#@\\ \r\n"));
}

static void check_request(const GString *bytes)
{
    g_autoptr(GString) text =
        g_string_new("POST http://remote.invalid/git-upload-pack HTTP/1.1\r\n");
    g_string_append_len(text, bytes->str, (gssize)bytes->len);
    g_auto(Head) head = { 0 };
    g_auto(RemoteRequest) request = { 0 };
    if (!head_parse(text->str, text->len, &head, NULL))
        return;
    g_assert_true(remote_request_parse(&head, false, &request, NULL) && request.length >= -1);
    for (char **header = request.headers; *header; header++)
        g_assert_null(strpbrk(*header, "\r\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)size);
    check_formats(bytes);
    check_address(bytes->str);
    check_request(bytes);
    return 0;
}
