#include "cli/credentials.h"

#include "common/address.h"
#include "common/error.h"
#include "common/json.h"
#include "common/text.h"

#include <errno.h>
#include <unistd.h>

#define DEFAULT_URL "http://127.0.0.1:8470"

enum { HTTP_PORT = 80, HTTPS_PORT = 443, PRIVATE_FOLDER = 0700, PRIVATE_FILE = 0600 };

char *credentials_origin(const char *address, GError **error)
{
    g_autofree char *typed = g_strstrip(g_ascii_strdown(address, -1));
    bool has_scheme = strstr(typed, "://") != NULL;
    g_autofree char *url = g_strconcat(has_scheme ? "" : "https://", typed, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);

    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || strchr(host, ' ') ||
        !(g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")))
        return fail_null(error, APP_ERROR_INVALID,
                         "`%s` is not an address such as https://covey.example.com.", address);

    bool secure = has_scheme ? g_str_has_prefix(url, "https://") : !address_host_is_loopback(host);
    int port = g_uri_get_port(uri);
    if (port == (secure ? HTTPS_PORT : HTTP_PORT))
        port = -1;
    return g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL, host, port, "", NULL,
                      NULL);
}

static char *stored_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "covey", "login.json", NULL);
}

Credentials *credentials_stored(GError **error)
{
    g_autofree char *path = stored_path();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_new0(Credentials, 1);

    g_autofree char *text = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &text, &length, error))
        return NULL;

    json_auto_t *stored = json_parse(text, length, NULL);
    g_autoptr(Credentials) credentials = g_new(Credentials, 1);
    credentials->url = g_strdup(json_get_text(stored, "url"));
    credentials->token = g_strdup(json_get_text(stored, "token"));
    credentials->token_id = g_strdup(json_get_text(stored, "token_id"));
    if (!credentials->url || !credentials->token || !credentials->token_id)
        return fail_null(error, APP_ERROR_UNAUTHENTICATED,
                         "%s is damaged. Delete it and run `covey login`.", path);
    return g_steal_pointer(&credentials);
}

/* A variable that is empty counts as unset. Caller frees. */
static char *variable(const char *name)
{
    const char *value = g_getenv(name);
    g_autofree char *text = value ? text_from_bytes(value, strlen(value)) : NULL;
    return text_is_blank(text) ? NULL : g_strstrip(g_steal_pointer(&text));
}

Credentials *credentials_current(GError **error)
{
    g_autofree char *address = variable("COVEY_URL");
    g_autoptr(Credentials) current = g_new0(Credentials, 1);
    current->token = variable("COVEY_TOKEN");
    if (address) {
        current->url = credentials_origin(address, error);
        if (!current->url) {
            g_prefix_error(error, "COVEY_URL: ");
            return NULL;
        }
    }
    if (current->url && current->token)
        return g_steal_pointer(&current);

    g_autoptr(Credentials) stored = credentials_stored(error);
    if (!stored)
        return NULL;
    if (!current->url)
        current->url = g_strdup(stored->url ? stored->url : DEFAULT_URL);
    if (!current->token && g_strcmp0(current->url, stored->url) == 0)
        return g_steal_pointer(&stored);
    return g_steal_pointer(&current);
}

bool credentials_store(const Credentials *credentials, GError **error)
{
    g_autofree char *path = stored_path();
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, PRIVATE_FOLDER) != 0)
        return fail(error, APP_ERROR_INTERNAL, "Cannot make %s: %s.", folder, g_strerror(errno));

    json_auto_t *stored = json_pack("{s:s, s:s, s:s}", "url", credentials->url, "token",
                                    credentials->token, "token_id", credentials->token_id);
    g_autofree char *text = json_format(stored);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, PRIVATE_FILE,
                                    error);
}

bool credentials_forget(GError **error)
{
    g_autofree char *path = stored_path();
    return unlink(path) == 0 ||
           fail(error, APP_ERROR_INTERNAL, "Cannot delete %s: %s.", path, g_strerror(errno));
}

void credentials_free(Credentials *credentials)
{
    g_free(credentials->url);
    g_free(credentials->token);
    g_free(credentials->token_id);
    g_free(credentials);
}
