#include "common/backend/backend.h"

#include "common/secret.h"
#include "common/web/url.h"

const BackendKind *const backend_kinds[] = { &backend_remote, &backend_ssh, &backend_container,
                                             NULL };

const BackendKind *backend_kind(const char *name)
{
    const BackendKind *const *kind = backend_kinds;
    while (*kind && !g_str_equal((*kind)->name, name))
        kind++;
    return *kind;
}

void backend_read(const PGresult *rows, Backend *backend)
{
    *backend = (Backend){
        .id = id_from(row_text(rows, 0, "id")),
        .kind = backend_kind(row_text(rows, 0, "kind")),
        .settings = row_value(rows, 0, "settings"),
        .is_unused = row_bool(rows, 0, "is_unused"),
    };
    json_auto_t *secrets = secret_open_json(row_text(rows, 0, "sealed_secrets"), backend->id.text);
    if (secrets)
        json_object_update(backend->settings, secrets);
}

void backend_clear(Backend *backend)
{
    json_decref(backend->settings);
}

void backend_default(json_t *values, const char *name, json_t *value)
{
    if (json_object_get(values, name))
        json_decref(value);
    else
        json_object_set_new(values, name, value);
}

bool backend_expect(const json_t *values, const char *name, const char *pattern, const char *wanted,
                    GError **error)
{
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern);
    return g_regex_match_simple(whole, json_get_text(values, name) ?: "", G_REGEX_DOTALL, 0) ||
           fail(error, APP_ERROR_INVALID, "%s must be %s.", name, wanted);
}

bool backend_clean_url(json_t *values, int usual_port, GError **error)
{
    const char *given = json_get_text(values, "url");
    g_autofree char *whole = g_strconcat(strstr(given, "://") ? "" : "https://", given, NULL);
    g_autoptr(GUri) url = g_uri_parse(whole, G_URI_FLAGS_NONE, NULL);
    g_autofree char *origin = url_clean_origin(whole);
    if (!url || !origin || !g_str_equal(g_uri_get_scheme(url), "https"))
        return fail(error, APP_ERROR_INVALID,
                    "url must look like https://host.example.com:%d. Without TLS, files and "
                    "credentials would travel in the open.",
                    usual_port);

    int port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : usual_port;
    g_autofree char *clean =
        g_uri_join(G_URI_FLAGS_NONE, "https", NULL, g_uri_get_host(url), port, "", NULL, NULL);
    json_object_set_new(values, "url", json_string(clean));
    return true;
}
