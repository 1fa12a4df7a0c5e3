#include "common/oauth.h"

#include "common/http.h"
#include "common/text.h"

#include <sodium.h>

enum { TIMEOUT_MS = 10000, MAX_ANSWER_BYTES = 1024 * 1024 };

static HttpTransfer *start(const ProviderCall *call)
{
    g_autofree char *authorization =
        call->authorization ? g_strconcat("Authorization: ", call->authorization, NULL) : NULL;
    g_autoptr(GBytes) body = !call->json && call->form ? g_bytes_new(call->form, strlen(call->form))
                                                       : json_format_bytes(call->json);
    const char *type = call->json ? "Content-Type: application/json"
                                  : "Content-Type: application/x-www-form-urlencoded";

    const HttpRequest request = {
        .method = body ? "POST" : "GET",
        .url = call->url,
        .headers = (const char *const[]){ "Accept: application/json",
                                          body ? type : "Content-Type:", authorization, NULL },
        .body = body,
        .public_only = call->public_only,
        .max_bytes = MAX_ANSWER_BYTES,
        .total_ms = TIMEOUT_MS,
    };
    return http_start(&request, NULL);
}

/* Okta refuses an unknown client in the form of its own API. */
static void rename_okta_error(json_t *answer)
{
    if (!json_get_text(answer, "errorCode") || json_object_get(answer, "error"))
        return;
    json_object_set(answer, "error", json_object_get(answer, "errorCode"));
    json_object_set(answer, "error_description", json_object_get(answer, "errorSummary"));
}

json_t *oauth_call(const ProviderCall *call, int *status, GError **error)
{
    g_autoptr(HttpTransfer) transfer = start(call);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    int got = http_read_all(transfer, body, &cause) ? http_status(transfer) : 0;
    if (status)
        *status = got;
    if (cause)
        return fail_null(error, APP_ERROR_UPSTREAM, "Covey cannot read %s: %s", call->url,
                         cause->message);

    json_auto_t *answer = json_parse(body->str, body->len, NULL);
    if (got >= 400)
        rename_okta_error(answer);
    if (got != 200 && got != 201 && !(call->may_refuse && json_get_text(answer, "error")))
        return fail_null(error, APP_ERROR_UPSTREAM, "%s answered with status %d.", call->url, got);
    if (!json_is_object(answer))
        return fail_null(error, APP_ERROR_UPSTREAM, "%s did not answer with JSON.", call->url);
    return g_steal_pointer(&answer);
}

void form_add(GString *form, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(form, "%s%s=", form->len > 0 ? "&" : "", name);
    g_string_append_uri_escaped(form, value, NULL, false);
}

static char *challenge_for(const char *verifier)
{
    enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)verifier, strlen(verifier));
    size_t size = sodium_base64_encoded_len(sizeof hash, VARIANT);
    return sodium_bin2base64(g_malloc(size), size, hash, sizeof hash, VARIANT);
}

GString *oauth_code_query(const char *client_id, const char *redirect_uri, const char *state,
                          const char *verifier)
{
    g_autofree char *challenge = challenge_for(verifier);
    GString *query = g_string_new("response_type=code&code_challenge_method=S256");
    form_add(query, "code_challenge", challenge);
    form_add(query, "client_id", client_id);
    form_add(query, "redirect_uri", redirect_uri);
    form_add(query, "state", state);
    return query;
}

/* RFC 6749 2.3.1 escapes both halves first. */
static char *basic_authorization(const char *client_id, const char *secret)
{
    g_autoptr(GString) pair = g_string_new(NULL);
    g_string_append_uri_escaped(pair, client_id, NULL, false);
    g_string_append_c(pair, ':');
    g_string_append_uri_escaped(pair, secret, NULL, false);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair->str, pair->len);
    return g_strconcat("Basic ", encoded, NULL);
}

char *oauth_identify(GString *form, const char *client_id, const char *secret, bool secret_in_form)
{
    if (secret && !secret_in_form)
        return basic_authorization(client_id, secret);
    form_add(form, "client_id", client_id);
    form_add(form, "client_secret", secret);
    return NULL;
}

void oauth_withhold(json_t *answer, const char *secret)
{
    const char *description = json_get_text(answer, "error_description");
    if (!description || !secret)
        return;
    g_autofree char *escaped = g_uri_escape_string(secret, NULL, false);
    if (strstr(description, secret) || strstr(description, escaped))
        json_object_del(answer, "error_description");
}

/* Keycloak calls a wrong secret "unauthorized_client". */
bool oauth_check_answer(const json_t *answer, const char *what, GError **error)
{
    const char *code = json_get_text(answer, "error");
    if (!code)
        return true;

    bool blames_client =
        g_str_equal(code, "invalid_client") || g_str_equal(code, "unauthorized_client");
    g_autofree char *reason = text_summary(json_get_text(answer, "error_description") ?: code, 300);
    return fail(error, APP_ERROR_UPSTREAM, "The provider refused %s: %s",
                blames_client ? "Covey's client_id or client_secret" : what, reason);
}

bool oauth_check_return(const json_t *response, const char *issuer, bool names_itself,
                        GError **error)
{
    const char *named = json_get_text(response, "iss");
    if (named && !g_str_equal(named, issuer))
        return fail(error, APP_ERROR_UPSTREAM, "The answer came from another issuer.");
    if (!oauth_check_answer(response, "the login", error))
        return false;
    if (!json_get_text(response, "code") || (names_itself && !named))
        return fail(error, APP_ERROR_UPSTREAM, "The provider's answer lacks its code or issuer.");
    return true;
}
