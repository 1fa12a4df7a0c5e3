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
    request->user = id_from(user_id);

    /* The update waits for a deactivation that is under way, which so cannot miss this login. */
    g_autoptr(PGresult) begun =
        db_query(request->db,
                 "WITH person AS (UPDATE users SET last_login_at = now()"
                 "  WHERE id = $2 AND deactivated_at IS NULL RETURNING id)"
                 " INSERT INTO logins (hash, owner_id, expires_at)"
                 " SELECT $1, id, now() + $3::integer * interval '1 s' FROM person RETURNING true",
                 DB_ARGS(hash, user_id, DB_INT(LOGIN_SECONDS)), error);
    if (!begun)
        return false;
    if (PQntuples(begun) == 0)
        return fail(error, APP_ERROR_FORBIDDEN,
                    "Your account has been deactivated. Ask an admin to restore it.");
    auth_set_cookie(request, cookie, LOGIN_SECONDS);
    return true;
}

bool login_end(Request *request, GError **error)
{
    g_autofree char *hash = cookie_hash(request);
    g_autoptr(PGresult) login =
        db_query(request->db, "SELECT owner_id FROM logins WHERE hash = $1", DB_ARGS(hash), error);
    if (!login)
        return false;
    if (PQntuples(login) > 0)
        request->user = id_from(row_text(login, 0, "owner_id"));

    auth_set_cookie(request, "", 0);
    db_defer(request->db, "DELETE FROM logins WHERE hash = $1 RETURNING true", DB_ARGS(hash),
             auth_announce_removed);
    return true;
}

void login_end_others(Request *request)
{
    g_autofree char *hash = cookie_hash(request);
    db_defer(request->db, "DELETE FROM logins WHERE owner_id = $1 AND hash <> $2 RETURNING true",
             DB_ARGS(request->user.text, hash), auth_announce_removed);
}

void login_end_all(Db *db, const char *user_id)
{
    db_defer(db, "DELETE FROM logins WHERE owner_id = $1 RETURNING true", DB_ARGS(user_id),
             auth_announce_removed);
}

bool login_sweep(Db *db, GError **error)
{
    return db_exec(db, "DELETE FROM logins WHERE expires_at < now()", DB_NO_ARGS, error);
}
