/* An export's ZIP, given names and times that the format has no room for. */
#include "services/storage/records/zip.h"

static bool begins(ZipFile file, GError **error)
{
    Request request = { .fcgi = &(FCGX_Request){ .ipcFd = -1 } };
    g_autoptr(Download) download = download_new(&request, NULL);
    g_autoptr(Zip) zip = zip_new(download, NULL);
    return zip_begin(zip, &file, error) && zip_finish(zip, error);
}

static void test_any_time(void)
{
    g_assert_true(begins((ZipFile){ "late", .modified_at = INT64_MAX }, NULL));
    g_assert_true(begins((ZipFile){ "early", .modified_at = INT64_MIN }, NULL));
}

static void test_longest_path(void)
{
    g_autofree char *path = g_strnfill(UINT16_MAX + 1, 'a');
    g_autoptr(GError) error = NULL;
    g_assert_true(begins((ZipFile){ .path = path + 1 }, NULL));
    g_assert_false(begins((ZipFile){ .path = path }, &error));
    g_assert_error(error, APP_ERROR, APP_ERROR_TOO_LARGE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/zip/any-time", test_any_time);
    g_test_add_func("/zip/longest-path", test_longest_path);
    return g_test_run();
}
