#include "services/storage/sso/discovery.h"

#include "common/address.h"
#include "common/text.h"
#include "common/web/url.h"
#include "services/storage/sso/call.h"
#include "services/storage/sso/id_token.h"

#define WELL_KNOWN "/.well-known/openid-configuration"
#define LIFETIME (5 * G_TIME_SPAN_MINUTE)

static GMutex lock;
static Discovery *latest;

/* Whoever can alter this traffic can log in as anyone, so only loopback may go without TLS. */
static char *clean_url(const char *text)
{
    g_autoptr(GUri) url = text ? url_parse(text, NULL, NULL) : NULL;
    if (!url || !(g_str_equal(g_uri_get_scheme(url), "https") ||
                  address_host_is_loopback(g_uri_get_host(url))))
        return NULL;
    return url_format(url);
}

static bool remove_suffix(char *text, const char *suffix)
{
    bool has_it = g_str_has_suffix(text, suffix);
    if (has_it)
        text[strlen(text) - strlen(suffix)] = '\0';
    return has_it;
}

char *discovery_clean_issuer(const char *typed, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(typed));
    g_autofree char *whole = g_strconcat(strstr(trimmed, "://") ? "" : "https://", trimmed, NULL);
    g_autofree char *issuer = clean_url(whole);
    if (!issuer || strchr(issuer, '?'))
        return fail_null(error, APP_ERROR_INVALID,
                         "issuer must be an https address with no query, such as " GOOGLE_ISSUER
                         ".");

    char *path = strchr(strstr(issuer, "://") + strlen("://"), '/');
    while (remove_suffix(path, "/") || remove_suffix(path, WELL_KNOWN))
        continue;
    return g_steal_pointer(&issuer);
}

static bool check_issuer(const char *named, const char *configured, GError **error)
{
    if (!named)
        return fail(error, APP_ERROR_UPSTREAM, "%s" WELL_KNOWN " names no issuer.", configured);
    if (strstr(named, "{tenantid}"))
        return fail(error, APP_ERROR_UPSTREAM,
                    "That issuer stands for every Microsoft tenant. Put your own Directory "
                    "(tenant) ID in it.");

    g_autofree char *cleaned = discovery_clean_issuer(named, NULL);
    if (g_strcmp0(cleaned, configured) == 0)
        return true;
    g_autofree char *shown = text_summary(named, 200);
    return fail(error, APP_ERROR_UPSTREAM, "The provider calls itself %s. Use that as the issuer.",
                shown);
}

static bool read_url(const json_t *document, const char *name, char **url, GError **error)
{
    *url = clean_url(json_get_text(document, name));
    return *url || fail(error, APP_ERROR_UPSTREAM,
                        "The provider's %s is missing, or is not an https address.", name);
}

static bool lists(const json_t *document, const char *name, const char *value)
{
    return json_list_has(json_object_get(document, name), value);
}

static bool read_document(Discovery *discovery, const json_t *document, GError **error)
{
    static const char methods[] = "token_endpoint_auth_methods_supported";
    discovery->issuer = g_strdup(json_get_text(document, "issuer"));
    discovery->wants_secret_in_form = lists(document, methods, "client_secret_post") &&
                                      !lists(document, methods, "client_secret_basic");
    discovery->names_itself =
        json_get_bool(document, "authorization_response_iss_parameter_supported");

    return check_issuer(discovery->issuer, discovery->configured_issuer, error) &&
           read_url(document, "authorization_endpoint", &discovery->authorization_url, error) &&
           read_url(document, "token_endpoint", &discovery->token_url, error) &&
           (!json_get_text(document, "userinfo_endpoint") ||
            read_url(document, "userinfo_endpoint", &discovery->userinfo_url, error));
}

static bool read_keys(Discovery *discovery, const json_t *document, GError **error)
{
    g_autofree char *url = NULL;
    if (!read_url(document, "jwks_uri", &url, error))
        return false;

    discovery->key_set = call_provider(&(ProviderCall){ .url = url }, error);
    if (!discovery->key_set)
        return false;
    return id_token_has_usable_key(discovery->key_set) ||
           fail(error, APP_ERROR_UPSTREAM,
                "The provider publishes no RSA or ECDSA signing key. Have it use RS256.");
}

static void remember(Discovery *discovery)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_clear_pointer(&latest, discovery_unref);
    latest = g_atomic_rc_box_acquire(discovery);
}

static Discovery *recall(const char *issuer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    bool is_good = latest && g_str_equal(latest->configured_issuer, issuer) &&
                   g_get_monotonic_time() - latest->read_at < LIFETIME;
    return is_good ? g_atomic_rc_box_acquire(latest) : NULL;
}

Discovery *discovery_refresh(const char *issuer, GError **error)
{
    g_autoptr(Discovery) discovery = g_atomic_rc_box_new0(Discovery);
    discovery->configured_issuer = g_strdup(issuer);
    discovery->read_at = g_get_monotonic_time();

    g_autofree char *url = g_strconcat(issuer, WELL_KNOWN, NULL);
    json_auto_t *document = call_provider(&(ProviderCall){ .url = url }, error);
    if (!document || !read_document(discovery, document, error) ||
        !read_keys(discovery, document, error))
        return NULL;

    remember(discovery);
    return g_steal_pointer(&discovery);
}

Discovery *discovery_get(const char *issuer, GError **error)
{
    return recall(issuer) ?: discovery_refresh(issuer, error);
}

static void discovery_clear(void *data)
{
    Discovery *discovery = data;
    g_free(discovery->configured_issuer);
    g_free(discovery->issuer);
    g_free(discovery->authorization_url);
    g_free(discovery->token_url);
    g_free(discovery->userinfo_url);
    json_decref(discovery->key_set);
}

void discovery_unref(Discovery *discovery)
{
    g_atomic_rc_box_release_full(discovery, discovery_clear);
}
