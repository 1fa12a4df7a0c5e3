#include "common/api/auth.h"

#include "common/api/query.h"
#include "common/api/scope.h"
#include "common/redis/bus.h"
#include "common/sandbox/signature.h"
#include "common/secret.h"

#define BEARER "Bearer "
#define RUN_PREFIX "run_"

enum { MARK_SECONDS = 365 * 24 * 60 * 60 };

static const char *const level_names[] = {
    [ACCESS_PUBLIC] = "public", [ACCESS_VIEWER] = "viewer", [ACCESS_MEMBER] = "member",
    [ACCESS_ADMIN] = "admin",   [ACCESS_SIGNED] = "signed",
};

/* Cookies ignore ports, so installations that share a host need names of their own. */
static char cookie_name[sizeof "covey_12345678"];
static char mark_name[sizeof "covey_12345678_seen"];

void auth_init(const char *installation_id)
{
    g_snprintf(cookie_name, sizeof cookie_name, "covey_%.8s", installation_id);
    g_snprintf(mark_name, sizeof mark_name, "%s_seen", cookie_name);
}

const char *auth_level_name(Access access)
{
    return level_names[access];
}

Access auth_level(const char *name)
{
    for (Access level = ACCESS_VIEWER; level <= ACCESS_ADMIN; level++)
        if (g_str_equal(name, level_names[level]))
            return level;
    return ACCESS_PUBLIC;
}

static char *find_cookie(const Request *request, const char *name)
{
    return cookie_find(request_param(request, "HTTP_COOKIE"), name);
}

static void set_cookie(Request *request, const char *name, const char *path, const char *value,
                       int seconds)
{
    /* Behind a proxy that we were not told to trust, only the browser's origin tells of TLS. */
    bool secure = request->over_tls ||
                  g_str_equal(request_param(request, "REQUEST_SCHEME"), "https") ||
                  g_str_has_prefix(request_param(request, "HTTP_ORIGIN"), "https://");
    g_autofree char *cookie =
        g_strdup_printf("%s=%s; Path=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s", name, value, path,
                        seconds, secure ? "; Secure" : "");
    request_add_header(request, "Set-Cookie", cookie);
}

char *auth_cookie(const Request *request)
{
    return find_cookie(request, cookie_name);
}

void auth_set_cookie(Request *request, const char *value, int seconds)
{
    set_cookie(request, cookie_name, "/", value, seconds);
}

char *auth_browser_mark(const Request *request)
{
    return find_cookie(request, mark_name);
}

void auth_mark_browser(Request *request, const char *value)
{
    set_cookie(request, mark_name, "/api/login", value, MARK_SECONDS);
}

/* Browsers send one of these headers with every write. A caller that sends neither is a program,
 * which no other site can trick into lending its cookie. */
static bool is_cross_origin(const Request *request)
{
    const char *site = request_param(request, "HTTP_SEC_FETCH_SITE");
    if (*site)
        return !g_str_equal(site, "same-origin") && !g_str_equal(site, "none");

    const char *origin = request_param(request, "HTTP_ORIGIN");
    const char *host = strstr(origin, "://");
    return *origin && (!host || g_ascii_strcasecmp(host + strlen("://"),
                                                   request_param(request, "HTTP_HOST")) != 0);
}

static void adopt(Request *request, const PGresult *person)
{
    request->user = id_from(row_text(person, 0, "id"));
    request->access = auth_level(row_text(person, 0, "role"));
}

char *auth_run_token(const Id *run, const Id *lease)
{
    g_autofree char *purpose = g_strconcat("run ", lease->text, NULL);
    g_autofree char *proof = secret_derive(purpose);
    return g_strconcat(RUN_PREFIX, run->text, proof, NULL);
}

static bool identify_run(Request *request, const char *token, GError **error)
{
    const Id run = id_from(token + strlen(RUN_PREFIX));
    g_autoptr(PGresult) rows =
        db_query(request->db,
                 "SELECT u.id, u.role, r.lease FROM runs r JOIN users u ON u.id = r.owner_id"
                 " WHERE r.id = $1 AND r.status = 'running' AND u.deactivated_at IS NULL",
                 DB_ARGS(g_uuid_string_is_valid(run.text) ? run.text : NULL), error);
    if (!rows)
        return false;

    const Id lease = id_from(PQntuples(rows) > 0 ? row_text(rows, 0, "lease") : "");
    g_autofree char *expected = auth_run_token(&run, &lease);
    if (PQntuples(rows) == 0 || !secret_equal(token, expected))
        return fail(error, APP_ERROR_UNAUTHENTICATED, "That token is wrong, or its run has ended.");
    adopt(request, rows);
    request->by_agent = true;
    request->run = run;
    return true;
}

/* Returns the row that sql finds by the secret's hash. */
static PGresult *identify(Request *request, const char *sql, const char *secret,
                          const char *refusal, GError **error)
{
    g_autofree char *hash = secret_hash(secret);
    g_autoptr(PGresult) rows = db_query(request->db, sql, DB_ARGS(hash), error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_UNAUTHENTICATED, "%s", refusal);

    adopt(request, rows);
    request->credential = g_steal_pointer(&hash);
    return g_steal_pointer(&rows);
}

/* Of many requests that find the time stale at once, one writes and none waits. */
static bool note_use(Request *request, GError **error)
{
    return db_exec(request->db,
                   "UPDATE tokens SET last_used_at = now()"
                   " WHERE id = (SELECT id FROM tokens WHERE hash = $1 FOR UPDATE SKIP LOCKED)",
                   DB_ARGS(request->credential), error);
}

static bool identify_by_token(Request *request, const char *token, GError **error)
{
    if (g_str_has_prefix(token, RUN_PREFIX))
        return identify_run(request, token, error);

    g_autoptr(PGresult) found = identify(
        request,
        "SELECT u.id, u.role, array_to_string(t.scopes, ' ') AS scopes,"
        " t.last_used_at > now() - interval '1 minute' AS is_noted"
        " FROM tokens t JOIN users u ON u.id = t.owner_id"
        " WHERE t.hash = $1 AND coalesce(t.expires_at > now(), true) AND u.deactivated_at IS NULL",
        token + strspn(token, " "), "That API token is wrong, or has expired or been deleted.",
        error);
    if (!found || (!row_bool(found, 0, "is_noted") && !note_use(request, error)))
        return false;
    request->scopes = g_strdup(row_text(found, 0, "scopes"));
    return !request->scopes || request->operation->any_scope ||
           scope_check(request->scopes, request->operation, error);
}

static bool identify_by_cookie(Request *request, GError **error)
{
    g_autofree char *cookie = auth_cookie(request);
    if (!cookie)
        return fail(error, APP_ERROR_UNAUTHENTICATED,
                    "Log in, or send an API token as \"Authorization: Bearer TOKEN\".");
    g_autoptr(PGresult) found =
        identify(request,
                 "SELECT u.id, u.role FROM logins l JOIN users u ON u.id = l.owner_id"
                 " WHERE l.hash = $1 AND l.expires_at > now() AND u.deactivated_at IS NULL",
                 cookie, "Your login has ended. Log in again.", error);
    return found != NULL;
}

static bool check_signature(Request *request, const char *authorization, GError **error)
{
    /* Room for the largest upload, and for the command that takes it. */
    request->upload = request_read_body(request, MAX_UPLOAD_BYTES + MIB, error);
    const Signed parts = { request_param(request, "REQUEST_METHOD"),
                           request_param(request, "DOCUMENT_URI"), request->upload,
                           request_param(request, "HTTP_COVEY_STORE") };
    return request->upload && signature_check(&parts, authorization, error);
}

bool auth_check(Request *request, Access needed, GError **error)
{
    const char *authorization = request_param(request, "HTTP_AUTHORIZATION");
    if (needed == ACCESS_SIGNED)
        return check_signature(request, authorization, error);

    bool has_token = g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) == 0;
    bool writes = !g_str_equal(request_param(request, "REQUEST_METHOD"), "GET");

    request->access = ACCESS_PUBLIC;
    if (writes && !has_token && is_cross_origin(request))
        return fail(error, APP_ERROR_FORBIDDEN,
                    "A browser may only make changes from Covey's own origin.");
    if (needed == ACCESS_PUBLIC)
        return true;

    if (has_token ? !identify_by_token(request, authorization + strlen(BEARER), error)
                  : !identify_by_cookie(request, error))
        return false;
    return auth_check_level(request, needed, error);
}

bool auth_check_level(const Request *request, Access needed, GError **error)
{
    if (request->access < needed)
        return fail(error, APP_ERROR_FORBIDDEN, "This needs the %s role, and yours is %s.",
                    level_names[needed], level_names[request->access]);
    return true;
}

bool auth_hold(Request *request, GError **error)
{
    db_defer(request->db, "SELECT FROM users WHERE id = $1 FOR NO KEY UPDATE",
             DB_ARGS(request->user.text), NULL);
    g_autoptr(PGresult) held =
        db_query(request->db,
                 "SELECT WHERE EXISTS (SELECT FROM tokens WHERE hash = $1 FOR KEY SHARE)"
                 " OR EXISTS (SELECT FROM logins WHERE hash = $1)",
                 DB_ARGS(request->credential), error);
    if (held && PQntuples(held) == 0)
        return fail(error, APP_ERROR_UNAUTHENTICATED, "That token or login has ended.");
    return held != NULL;
}

json_t *auth_recheck(Db *db, const json_t *credentials, GError **error)
{
    g_autofree char *hashes = json_format(credentials);
    json_auto_t *row = db_query_record(
        db,
        "SELECT json_object_agg(key,"
        " (SELECT coalesce(expires_at > now(), true) FROM tokens WHERE hash = key) IS TRUE"
        " OR (SELECT expires_at > now() FROM logins WHERE hash = key) IS TRUE) AS valid"
        " FROM json_object_keys($1) key",
        DB_ARGS(hashes), "credential", error);
    return json_incref(json_object_get(row, "valid"));
}

void auth_announce_revocation(void)
{
    bus_publish(NEWS_CREDENTIALS, "", "", NULL);
}

void auth_announce_removed(const PGresult *rows)
{
    if (PQntuples(rows) > 0)
        auth_announce_revocation();
}
