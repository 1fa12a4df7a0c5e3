/* oauth_operations.c - Logging in to an MCP server.
 *
 * The browser comes back to a page of the web app, which hands the code on as the person who is
 * logged in there. So a link that is passed to someone else connects nobody.
 */
#include "common/secret.h"
#include "common/slots.h"
#include "services/chat/mcp/client.h"
#include "services/chat/mcp/oauth_client.h"
#include "services/chat/mcp/oauth_grant.h"
#include "services/chat/mcp/oauth_tokens.h"
#include "services/chat/operations.h"

/* Each holds a request thread while it waits for a host that a member chose. */
enum { MAX_WAITING = 8 };

static const Shape connection_shape = {
    .name = "McpLogin",
    .fields = FIELDS(
        { "server_id", FIELD_ID, .about = "The server." },
        { "status", FIELD_TEXT, .choices = "none wanted connected insufficient",
          .about = "wanted: it has asked you to log in. insufficient: it has refused your token." },
        { "scope", FIELD_TEXT, .about = "The permissions that you last agreed to." },
        { "client_id", FIELD_TEXT, .nullable = true, .about = "The OAuth client that was given." },
        { "redirect_uri", FIELD_TEXT, .about = "What to register such a client with." }),
};

static const Shape link_shape = {
    .fields = FIELDS({ "url", FIELD_TEXT,
                       .about = "Open it within half an hour, in a browser where you use Covey." }),
};

static const Shape client_input = {
    .fields = FIELDS({ "client_id", FIELD_LINE, .optional = true, .max = 1000,
                       .about = "Leave it out to have Covey register itself." },
                     { "client_secret", FIELD_SECRET, .optional = true, .max = 4000,
                       .about = "If the client has one." }),
};

#define FROM_AUTHORITY(name)                                                                       \
    name, FIELD_TEXT, .optional = true, .max = 8000, .about = "From the same address."

static const Shape return_input = {
    .fields = FIELDS(
        { "state", FIELD_TEXT, .max = 300, .about = "From the address that the browser came to." },
        { FROM_AUTHORITY("code") }, { FROM_AUTHORITY("iss") }, { FROM_AUTHORITY("error") },
        { FROM_AUTHORITY("error_description") }),
};

/* Returns the row, from which party borrows. */
static PGresult *find_server(const Request *request, const char *id, OAuthParty *party,
                             GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT s.id, s.url, s.public_only, s.scope, c.client_id FROM mcp_servers s"
        " LEFT JOIN mcp_clients c ON (c.server_id, c.url) = (s.id, s.url)"
        " WHERE s.id = $2 AND (s.scope = 'team' OR s.owner_id = $1) AND NOT s.is_extension",
        DB_ARGS(request->user.text, id), "MCP server", error);
    if (!rows)
        return NULL;
    if (!row_text(rows, 0, "url"))
        return fail_null(error, APP_ERROR_CONFLICT, "Only a server with a url has a login.");
    *party = (OAuthParty){ row_text(rows, 0, "id"), row_text(rows, 0, "url"), request->user.text,
                           row_bool(rows, 0, "public_only") };
    return g_steal_pointer(&rows);
}

static const char *status_of(const json_t *grant)
{
    json_auto_t *terms = grant_terms(grant);
    bool was_refused = json_get_text(grant, "challenge") != NULL;
    if (terms)
        return was_refused ? "insufficient" : "connected";
    return was_refused || json_get_text(grant, "scope") ? "wanted" : "none";
}

static json_t *describe(const Request *request, const char *id, GError **error)
{
    OAuthParty party;
    g_autoptr(PGresult) server = find_server(request, id, &party, error);
    json_auto_t *grant = server ? grant_read(request->db, &party, error) : NULL;
    if (!grant)
        return NULL;
    g_autofree char *redirect_uri = client_redirect_uri();
    return json_pack("{s:s, s:s, s:s, s:s?, s:s}", "server_id", id, "status", status_of(grant),
                     "scope", json_get_text(grant, "scope") ?: "", "client_id",
                     row_text(server, 0, "client_id"), "redirect_uri", redirect_uri);
}

static json_t *show_connection(Request *request, GError **error)
{
    return describe(request, request->id.text, error);
}

static char *authorization_url(const Authority *authority, const json_t *terms, const char *state)
{
    g_autoptr(GString) query =
        oauth_code_query(json_get_text(terms, "client_id"), json_get_text(terms, "redirect_uri"),
                         state, json_get_text(terms, "verifier"));
    form_add(query, "resource", authority->resource);
    form_add(query, "scope", authority->scope->len > 0 ? authority->scope->str : NULL);
    if (strstr(authority->scope->str, "offline_access")) /* OpenID ignores that scope otherwise */
        form_add(query, "prompt", "consent");
    const char *url = json_get_text(authority->metadata, "authorization_endpoint");
    return g_strconcat(url, strchr(url, '?') ? "&" : "?", query->str, NULL);
}

static json_t *new_terms(Db *db, const OAuthParty *party, const Authority *authority,
                         GError **error)
{
    const json_t *metadata = authority->metadata;
    json_t *terms = client_obtain(db, party, metadata, error);
    if (!terms)
        return NULL;
    g_autofree char *redirect_uri = client_redirect_uri();
    g_autofree char *verifier = secret_new_token("");
    json_object_update_new(
        terms, json_pack("{s:s, s:b, s:s, s:s, s:s, s:s, s:s}", "issuer",
                         json_get_text(metadata, "issuer"), "names_itself",
                         json_get_bool(metadata, "authorization_response_iss_parameter_supported"),
                         "token_endpoint", json_get_text(metadata, "token_endpoint"), "resource",
                         authority->resource, "scope", authority->scope->str, "redirect_uri",
                         redirect_uri, "verifier", verifier));
    return terms;
}

static json_t *leave(Request *request, GError **error)
{
    OAuthParty party;
    g_autoptr(PGresult) server = find_server(request, request->id.text, &party, error);
    json_auto_t *grant = server ? grant_ensure(request->db, &party, error) : NULL;
    g_auto(Authority) authority = { 0 };
    if (!grant || !authority_find(&party, json_get_text(grant, "challenge"),
                                  json_get_text(grant, "scope"), &authority, error))
        return NULL;

    json_auto_t *terms = new_terms(request->db, &party, &authority, error);
    g_autofree char *state = secret_new_token("");
    if (!terms || !grant_begin(request->db, grant, state, terms, error))
        return NULL;
    g_autofree char *url = authorization_url(&authority, terms, state);
    return json_pack("{s:s}", "url", url);
}

static bool redeem(const OAuthParty *party, json_t *terms, const json_t *response, GError **error)
{
    if (!oauth_check_return(response, json_get_text(terms, "issuer"),
                            json_get_bool(terms, "names_itself"), error))
        return false;
    g_autoptr(GString) form = g_string_new("grant_type=authorization_code");
    form_add(form, "code", json_get_text(response, "code"));
    form_add(form, "code_verifier", json_get_text(terms, "verifier"));
    form_add(form, "redirect_uri", json_get_text(terms, "redirect_uri"));

    /* A 401 from this operation would mean that the login to Covey has ended. */
    g_autoptr(GError) cause = NULL;
    return tokens_request(party, terms, form, &cause) ||
           fail(error, APP_ERROR_UPSTREAM, "%s", cause->message);
}

static json_t *come_back(Request *request, GError **error)
{
    Db *db = request->db;
    json_auto_t *attempt =
        grant_resume(db, request->user.text, request_text(request, "state"), error);
    const char *id = json_get_text(attempt, "server_id");
    OAuthParty party;
    g_autoptr(PGresult) server = attempt ? find_server(request, id, &party, error) : NULL;
    if (!server)
        return NULL;
    if (!json_has_text(attempt, "url", party.url))
        return fail_null(error, APP_ERROR_CONFLICT, "The server's url has changed. Connect again.");
    if (!redeem(&party, json_object_get(attempt, "terms"), request->input, error) ||
        !grant_finish(db, &party, attempt, error))
        return NULL;

    /* The login holds whether or not this works, and the server's record tells if it did not. */
    mcp_refresh(db, id, request->user.text, NULL, NULL);
    return describe(request, id, error);
}

static json_t *in_turn(Request *request, Handler handle, GError **error)
{
    static Slots waiting = { .most = MAX_WAITING };
    g_autoptr(Slot) slot = slot_take(&waiting);
    if (!slot)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "Too many logins are under way. Try again shortly.");
    return handle(request, error);
}

static json_t *begin_login(Request *request, GError **error)
{
    return in_turn(request, leave, error);
}

static json_t *finish_login(Request *request, GError **error)
{
    return in_turn(request, come_back, error);
}

static json_t *disconnect(Request *request, GError **error)
{
    OAuthParty party;
    g_autoptr(PGresult) server = find_server(request, request->id.text, &party, error);
    return server && grant_delete(request->db, &party, error) ? json_null() : NULL;
}

static json_t *set_client(Request *request, GError **error)
{
    OAuthParty party;
    g_autoptr(PGresult) server = find_server(request, request->id.text, &party, error);
    if (!server)
        return NULL;
    if (g_str_equal(row_text(server, 0, "scope"), "team") && request->access < ACCESS_ADMIN)
        return fail_null(error, APP_ERROR_FORBIDDEN, "Only an admin may change a team's server.");

    const char *id = request_text(request, "client_id");
    const char *secret = request_text(request, "client_secret");
    if (secret && !id)
        return fail_null(error, APP_ERROR_INVALID, "client_secret needs a client_id.");
    return client_give(request->db, &party, id, secret, error) ? show_connection(request, error)
                                                               : NULL;
}

const Operation mcp_login_operations[] = {
    { "POST", "/api/mcp-servers/{id}/connect", "mcp-servers connect", ACCESS_MEMBER, begin_login,
      "Get a link at which to log in to a server, with OAuth", .output = &link_shape },
    { "POST", "/api/mcp-servers/finish-login", "mcp-servers finish-login", ACCESS_MEMBER,
      finish_login, "Complete that login, as the web app does when the browser comes back",
      .body = &return_input, .output = &connection_shape },
    { "GET", "/api/mcp-servers/{id}/connection", "mcp-servers connection", ACCESS_MEMBER,
      show_connection, "Show whether you are logged in to a server", .output = &connection_shape },
    { "DELETE", "/api/mcp-servers/{id}/connection", "mcp-servers disconnect", ACCESS_MEMBER,
      disconnect, .summary = "Forget your login to a server" },
    { "POST", "/api/mcp-servers/{id}/client", "mcp-servers set-client", ACCESS_MEMBER, set_client,
      "Give the OAuth client for a server that does not register one", .body = &client_input,
      .output = &connection_shape },
    { 0 },
};
