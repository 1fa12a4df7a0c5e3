#include "services/chat/mcp/oauth_client.h"

#include "common/db/rows.h"
#include "common/secret.h"
#include "common/settings.h"
#include "common/web/url.h"

#define BASIC "client_secret_basic"
#define IN_FORM "client_secret_post"

char *client_redirect_uri(void)
{
    return g_strconcat(settings_address(), "/mcp-login", NULL);
}

static bool accepts(const json_t *metadata, const char *method)
{
    return json_list_has(json_object_get(metadata, "token_endpoint_auth_methods_supported"),
                         method);
}

static const char *secret_method(const json_t *metadata)
{
    return accepts(metadata, IN_FORM) && !accepts(metadata, BASIC) ? IN_FORM : BASIC;
}

static json_t *client_new(const char *id, const char *secret, const char *method)
{
    return json_pack("{s:s, s:s*, s:b}", "client_id", id, "client_secret",
                     g_str_equal(method, "none") ? NULL : secret, "secret_in_form",
                     g_str_equal(method, IN_FORM));
}

static json_t *describe_ourselves(const char *method)
{
    g_autofree char *redirect_uri = client_redirect_uri();
    g_autoptr(GUri) url = url_parse(redirect_uri, NULL, NULL);
    return json_pack("{s:s, s:[s], s:[s,s], s:[s], s:s, s:s}", "client_name", "Covey",
                     "redirect_uris", redirect_uri, "grant_types", "authorization_code",
                     "refresh_token", "response_types", "code", "token_endpoint_auth_method",
                     method, "application_type", url && url_is_loopback(url) ? "native" : "web");
}

/* Each connection registers anew. Authorities forget clients and say so only to the browser, so a
 * registration that was kept could fail for good without Covey hearing of it. */
static json_t *register_client(const OAuthParty *party, const json_t *metadata, GError **error)
{
    const char *url = json_get_text(metadata, "registration_endpoint");
    if (!url) {
        g_autofree char *redirect_uri = client_redirect_uri();
        return fail_null(error, APP_ERROR_CONFLICT,
                         "This server's authority does not register clients by itself. Make one "
                         "there with the redirect address %s, and give Covey its id and secret.",
                         redirect_uri);
    }

    const char *method = accepts(metadata, "none") ? "none" : secret_method(metadata);
    json_auto_t *description = describe_ourselves(method);
    const ProviderCall call = { url, .json = description, .may_refuse = true,
                                .public_only = authority_is_filtered(party, url) };
    json_auto_t *answer = oauth_call(&call, NULL, error);
    if (!answer || !oauth_check_answer(answer, "to register Covey", error))
        return NULL;
    if (!json_get_text(answer, "client_id"))
        return fail_null(error, APP_ERROR_UPSTREAM, "%s gave no client_id.", url);
    return client_new(json_get_text(answer, "client_id"), json_get_text(answer, "client_secret"),
                      json_get_text(answer, "token_endpoint_auth_method") ?: method);
}

/* A given client belongs to the first authority that it is used with. */
json_t *client_obtain(Db *db, const OAuthParty *party, const json_t *metadata, GError **error)
{
    const char *issuer = json_get_text(metadata, "issuer");
    g_autoptr(PGresult) rows =
        db_query(db,
                 "UPDATE mcp_clients SET issuer = coalesce(issuer, $3)"
                 " WHERE server_id = $1 AND url = $2 RETURNING issuer, client_id, sealed_secret",
                 DB_ARGS(party->server_id, party->url, issuer), error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return register_client(party, metadata, error);

    if (!g_str_equal(row_text(rows, 0, "issuer"), issuer))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The server now names another authority than the one that its OAuth "
                         "client is for. Give the client again, or remove it.");
    const char *sealed = row_text(rows, 0, "sealed_secret");
    g_autofree char *secret = sealed ? secret_open(sealed, party->server_id) : NULL;
    if (sealed && !secret)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The OAuth client's secret can no longer be read. Give it again.");
    return client_new(row_text(rows, 0, "client_id"), secret, secret_method(metadata));
}

bool client_give(Db *db, const OAuthParty *party, const char *client_id, const char *secret,
                 GError **error)
{
    if (!client_id)
        return db_exec(db, "DELETE FROM mcp_clients WHERE server_id = $1",
                       DB_ARGS(party->server_id), error);
    g_autofree char *sealed = secret && *secret ? secret_seal(secret, party->server_id) : NULL;
    return db_exec(db,
                   "INSERT INTO mcp_clients (server_id, url, client_id, sealed_secret)"
                   " VALUES ($1, $2, $3, $4) ON CONFLICT (server_id) DO UPDATE"
                   " SET url = $2, client_id = $3, sealed_secret = $4, issuer = NULL",
                   DB_ARGS(party->server_id, party->url, client_id, sealed), error);
}
