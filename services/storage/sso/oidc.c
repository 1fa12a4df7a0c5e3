#include "services/storage/sso/oidc.h"

#include "common/secret.h"
#include "services/storage/sso/call.h"
#include "services/storage/sso/claims.h"
#include "services/storage/sso/discovery.h"
#include "services/storage/sso/id_token.h"

static char *scope_of(const SsoConfig *config)
{
    GString *scope = g_string_new("openid email profile");
    const json_t *extras = json_object_get(config->record, "extra_scopes");
    for (size_t i = 0; i < json_array_size(extras); i++)
        g_string_append_printf(scope, " %s", json_string_value(json_array_get(extras, i)));
    return g_string_free(scope, false);
}

char *oidc_authorization_url(const SsoConfig *config, const Attempt *attempt, bool ask_again,
                             GError **error)
{
    g_autoptr(Discovery) provider = discovery_get(config->issuer, error);
    if (!provider)
        return NULL;

    g_autofree char *scope = scope_of(config);
    g_autoptr(GString) query = oauth_code_query(config->client_id, config->redirect_uri,
                                                attempt->state, attempt->verifier);
    form_add(query, "scope", scope);
    form_add(query, "nonce", attempt->nonce);
    if (ask_again) /* every provider must know "login", but Google documents only the other */
        form_add(query, "prompt",
                 g_str_equal(config->issuer, GOOGLE_ISSUER) ? "select_account" : "login");

    const char *url = provider->authorization_url;
    return g_strconcat(url, strchr(url, '?') ? "&" : "?", query->str, NULL);
}

/* Returns the token endpoint's answer, even if it is a refusal. */
static json_t *redeem(const SsoConfig *config, const Discovery *provider, const char *code,
                      const char *verifier, GError **error)
{
    g_autofree char *secret = NULL;
    if (!sso_config_open_secret(config, &secret, error))
        return NULL;

    g_autoptr(GString) form = g_string_new("grant_type=authorization_code");
    form_add(form, "code", code);
    form_add(form, "code_verifier", verifier);
    form_add(form, "redirect_uri", config->redirect_uri);

    g_autofree char *authorization =
        oauth_identify(form, config->client_id, secret, provider->wants_secret_in_form);
    const ProviderCall call = { provider->token_url, authorization, form->str, .may_refuse = true };
    json_t *answer = call_provider(&call, error);
    oauth_withhold(answer, secret);
    return answer;
}

/* A token that the known keys do not open may be the first under a new key. It came straight from
 * the provider, so no stranger can cause the second look. */
static json_t *open_token(const char *token, const Discovery *provider, GError **error)
{
    if (!token)
        return fail_null(error, APP_ERROR_UPSTREAM, "The provider sent no ID token.");

    json_t *claims = id_token_open(token, provider->key_set, NULL);
    if (claims)
        return claims;
    g_autoptr(Discovery) fresh = discovery_refresh(provider->configured_issuer, error);
    return fresh ? id_token_open(token, fresh->key_set, error) : NULL;
}

static bool add_userinfo(json_t *claims, const Discovery *provider, const char *access_token,
                         GError **error)
{
    if (!access_token || strpbrk(access_token, "\r\n"))
        return fail(error, APP_ERROR_UPSTREAM, "The provider sent no usable access token.");

    g_autofree char *bearer = g_strconcat("Bearer ", access_token, NULL);
    const ProviderCall call = { .url = provider->userinfo_url, .authorization = bearer };
    json_auto_t *userinfo = call_provider(&call, error);
    return userinfo && claims_merge(claims, userinfo, error);
}

json_t *oidc_finish(const SsoConfig *config, const Attempt *attempt, const json_t *response,
                    GError **error)
{
    g_autoptr(Discovery) provider = discovery_get(config->issuer, error);
    if (!provider || !oauth_check_return(response, provider->issuer, provider->names_itself, error))
        return NULL;

    json_auto_t *tokens =
        redeem(config, provider, json_get_text(response, "code"), attempt->verifier, error);
    if (!tokens || !oauth_check_answer(tokens, "the login", error))
        return NULL;

    const IdTokenTerms terms = { provider->issuer, config->client_id, attempt->nonce,
                                 g_get_real_time() / G_USEC_PER_SEC };
    json_auto_t *claims = open_token(json_get_text(tokens, "id_token"), provider, error);
    if (!claims || !id_token_check(claims, &terms, error))
        return NULL;

    if (provider->userinfo_url && claims_have_gaps(claims, config->record) &&
        !add_userinfo(claims, provider, json_get_text(tokens, "access_token"), error))
        return NULL;
    return g_steal_pointer(&claims);
}

/* A provider that knows the client goes on to find fault with the made-up code. */
bool oidc_probe(const SsoConfig *config, GError **error)
{
    g_autoptr(Discovery) provider = discovery_refresh(config->issuer, error);
    if (!provider)
        return false;

    g_autofree char *nonsense = secret_new_token("");
    json_auto_t *answer = redeem(config, provider, nonsense, nonsense, error);
    return answer && (json_has_text(answer, "error", "invalid_grant") ||
                      oauth_check_answer(answer, "the login", error));
}
