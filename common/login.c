#include "common/login.h"

#include "common/api/auth.h"
#include "common/secret.h"

enum { LOGIN_SECONDS = 30 * 24 * 60 * 60 };

static char *cookie_hash(const Request *request)
{
    g_autofree char *cookie = auth_cookie(request);
    return secret_hash(cookie ? cookie : "");
}

bool login_begin(Request *request, const char *user_id, GError **error)
{
    g_autofree char *cookie = secret_new_token("");
    g_autofree char *hash = secret_hash(cookie);
    if (!db_exec(request->db,
                 "INSERT INTO logins (hash, owner_id, expires_at)"
                 " VALUES ($1, $2, now() + $3::integer * interval '1 s')",
                 DB_ARGS(hash, user_id, DB_INT(LOGIN_SECONDS)), error))
        return false;
    auth_set_cookie(request, cookie, LOGIN_SECONDS);
    return true;
}

static void announce(const PGresult *ended)
{
    if (PQntuples(ended) > 0)
        auth_announce_revocation();
}

void login_end(Request *request)
{
    g_autofree char *hash = cookie_hash(request);
    auth_set_cookie(request, "", 0);
    db_defer(request->db, "DELETE FROM logins WHERE hash = $1 RETURNING true", DB_ARGS(hash),
             announce);
}

void login_end_others(Request *request)
{
    g_autofree char *hash = cookie_hash(request);
    db_defer(request->db, "DELETE FROM logins WHERE owner_id = $1 AND hash <> $2 RETURNING true",
             DB_ARGS(request->user.text, hash), announce);
}

bool login_sweep(Db *db, GError **error)
{
    return db_exec(db, "DELETE FROM logins WHERE expires_at < now()", DB_NO_ARGS, error);
}
