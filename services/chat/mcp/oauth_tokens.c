#include "services/chat/mcp/oauth_tokens.h"

enum { MARGIN_SECONDS = 60, MAX_LIFE_SECONDS = 365 * 24 * 60 * 60 };

static int64_t now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static bool fits_header(const char *token)
{
    for (const char *c = token; c && *c; c++)
        if (!g_ascii_isgraph(*c))
            return false;
    return token && *token;
}

static bool take_tokens(json_t *terms, const json_t *answer, GError **error)
{
    if (!fits_header(json_get_text(answer, "access_token")) ||
        g_ascii_strcasecmp(json_get_text(answer, "token_type") ?: "Bearer", "Bearer") != 0)
        return fail(error, APP_ERROR_UPSTREAM, "The provider sent no usable bearer token.");
    json_object_set(terms, "access_token", json_object_get(answer, "access_token"));
    if (json_get_text(answer, "refresh_token")) /* or else the old one still holds */
        json_object_set(terms, "refresh_token", json_object_get(answer, "refresh_token"));

    int64_t life = CLAMP(json_get_int(answer, "expires_in"), 0, MAX_LIFE_SECONDS);
    json_object_set_new(terms, "renew_at",
                        life ? json_integer(now() + life - MIN(life / 2, MARGIN_SECONDS))
                             : json_null());
    return true;
}

bool tokens_request(const OAuthParty *party, json_t *terms, GString *form, GError **error)
{
    const char *url = json_get_text(terms, "token_endpoint");
    const char *secret = json_get_text(terms, "client_secret");
    form_add(form, "resource", json_get_text(terms, "resource"));
    g_autofree char *authorization = oauth_identify(form, json_get_text(terms, "client_id"), secret,
                                                    json_get_bool(terms, "secret_in_form"));
    const ProviderCall call = { url, authorization, form->str, .may_refuse = true,
                                .public_only = authority_is_filtered(party, url) };
    int status = 0;
    json_auto_t *answer = oauth_call(&call, &status, error);
    if (!answer)
        return false;

    oauth_withhold(answer, secret);
    oauth_withhold(answer, json_get_text(terms, "refresh_token"));
    g_autoptr(GError) refusal = NULL;
    if (oauth_check_answer(answer, "the login", &refusal))
        return take_tokens(terms, answer, error);
    bool is_final = status < 500 && status != 429;
    return fail(error, is_final ? APP_ERROR_UNAUTHENTICATED : APP_ERROR_UPSTREAM, "%s",
                refusal->message);
}

bool tokens_are_due(const json_t *terms)
{
    int64_t renew_at = json_get_int(terms, "renew_at");
    return renew_at > 0 && renew_at <= now();
}
