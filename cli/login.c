/* login.c - `covey login` and `covey logout`.
 *
 * However a person proves who they are, the command makes a token of its own, so that logging out
 * revokes nothing that is in use elsewhere.
 */
#include "cli/client.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "common/error.h"
#include "common/text.h"

enum { SILENCE_MS = 30000 };

static Client *client_for(const char *url, const char *token)
{
    Client *client = client_new(url, token);
    client->silence_ms = SILENCE_MS;
    return client;
}

static bool call(Client *client, const Request *request, GError **error)
{
    json_auto_t *answer = client_call(client, request, error);
    return answer != NULL;
}

static bool revoke_token(const Credentials *credentials, GError **error)
{
    g_autoptr(Client) client = client_for(credentials->url, credentials->token);
    g_autofree char *path = client_path("/api/tokens/", credentials->token_id, "");
    g_autoptr(GError) cause = NULL;
    if (call(client, &(Request){ .method = "DELETE", .path = path }, &cause) ||
        error_is(cause, APP_ERROR_UNAUTHENTICATED)) /* it was revoked already */
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static char *choose_url(const json_t *options, GError **error)
{
    if (json_get_text(options, "url"))
        return credentials_origin(json_get_text(options, "url"), error);

    g_autoptr(Credentials) current = credentials_current(error);
    if (!current)
        return NULL;
    if (!terminal_is(stdin) || !text_is_blank(g_getenv("COVEY_URL")))
        return g_steal_pointer(&current->url);
    g_autofree char *answer = input_ask("Covey's address", current->url, error);
    return answer ? credentials_origin(answer, error) : NULL;
}

static json_t *ask_identity(const json_t *options, GError **error)
{
    g_autofree char *email = g_strdup(json_get_text(options, "email"));
    if (!email && !terminal_is(stdin))
        return fail_null(error, APP_ERROR_INVALID, "Give --email or --token.");
    if (!email)
        email = input_ask("Email", NULL, error);

    g_autofree char *password = g_strdup(json_get_text(options, "password"));
    if (email && !password)
        password = input_secret("-", "password", error);
    return email && password ? json_pack("{s:s, s:s}", "email", email, "password", password) : NULL;
}

/* Logs in as a browser does. Returns the headers that carry the session. */
static json_t *open_session(Client *client, const json_t *options, GError **error)
{
    json_auto_t *identity = ask_identity(options, error);
    if (!identity)
        return NULL;

    json_auto_t *headers = json_pack("{s:s}", "Origin", client->url);
    const Request request = {
        .method = "POST", .path = "/api/login", .headers = headers, .json = identity
    };
    g_autoptr(Response) response = client_open(client, &request, error);
    if (!response)
        return NULL;

    const char *cookie = http_header(response->transfer, "set-cookie");
    if (!cookie)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "%s answered, but not as Covey does.",
                         client->url);
    json_object_set_new(headers, "Cookie", json_stringn(cookie, strcspn(cookie, ";")));
    return g_steal_pointer(&headers);
}

/* Returns the new token's record. */
static json_t *make_token(const char *url, const json_t *options, GError **error)
{
    g_autofree char *given = g_strdup(json_get_text(options, "token"));
    g_autoptr(Client) client = client_for(url, given ? g_strstrip(given) : NULL);
    json_auto_t *session = given ? NULL : open_session(client, options, error);
    if (!given && !session)
        return NULL;

    json_auto_t *body =
        json_pack("{s:o}", "name", json_sprintf("covey on %.60s", g_get_host_name()));
    const Request request = {
        .method = "POST", .path = "/api/tokens", .headers = session, .json = body
    };
    json_auto_t *token = client_call(client, &request, error);
    if (session)
        call(client, &(Request){ .method = "POST", .path = "/api/logout", .headers = session },
             NULL);
    if (token && !(json_get_text(token, "id") && json_get_text(token, "token")))
        return fail_null(error, APP_ERROR_UNAVAILABLE, "%s answered, but not as Covey does.", url);
    return g_steal_pointer(&token);
}

static bool login(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    if (json_object_get(options, "token") && json_object_get(options, "email"))
        return fail(error, APP_ERROR_INVALID, "Give --email or --token, not both.");

    g_autoptr(Credentials) fresh = g_new0(Credentials, 1);
    fresh->url = choose_url(options, error);
    json_auto_t *token = fresh->url ? make_token(fresh->url, options, error) : NULL;
    if (!token)
        return false;
    fresh->token = g_strdup(json_get_text(token, "token"));
    fresh->token_id = g_strdup(json_get_text(token, "id"));

    g_autoptr(Credentials) old = credentials_stored(NULL);
    if (!credentials_store(fresh, error)) {
        revoke_token(fresh, NULL);
        return false;
    }
    if (old && old->token && !revoke_token(old, NULL))
        terminal_note("Your earlier token for %s could not be revoked.", old->url);
    if (!text_is_blank(g_getenv("COVEY_TOKEN")))
        terminal_note("COVEY_TOKEN is set, and wins over this login until you unset it.");
    terminal_note("Logged in to %s. Try `covey chat`.", fresh->url);
    return true;
}

static bool logout(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    g_autoptr(Credentials) stored = credentials_stored(error);
    if (!stored)
        return false;
    if (!stored->token) {
        terminal_note("You are not logged in.");
        return true;
    }
    if (!json_get_bool(args->in[IN_OPTIONS], "local") && !revoke_token(stored, error)) {
        g_prefix_error(error, "Still logged in; --local forgets the token without revoking it. ");
        return false;
    }
    if (!credentials_forget(error))
        return false;
    terminal_note("Logged out of %s.", stored->url);
    return true;
}

static const Field login_fields[] = {
    { .name = "url", .bare = true, .description = "The server's address." },
    { .name = "email", .description = "Your email address." },
    { .name = "password", .description = "Your password.", .type = FIELD_SECRET },
    { .name = "token",
      .description = "An API token, in place of email and password.",
      .type = FIELD_SECRET },
};

const Command command_login = {
    .name = "login",
    .summary = "Log in to a server",
    .description = "Asks for whatever is not given, then makes an API token and keeps it in "
                   "$XDG_CONFIG_HOME/covey (usually ~/.config/covey), readable only by you. "
                   "COVEY_URL and COVEY_TOKEN win over what is kept.",
    .fields = login_fields,
    .n_fields = G_N_ELEMENTS(login_fields),
    .run = login,
};

static const Field logout_fields[] = {
    { .name = "local",
      .description = "Only forget the token, as when its server is gone.",
      .type = FIELD_BOOLEAN },
};

const Command command_logout = {
    .name = "logout",
    .summary = "Revoke and forget the token that login made",
    .fields = logout_fields,
    .n_fields = G_N_ELEMENTS(logout_fields),
    .run = logout,
};
