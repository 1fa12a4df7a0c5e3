/* account.c - Logging in and out, and one's own record. */
#include "common/login.h"
#include "services/storage/operations.h"
#include "services/storage/people/password.h"
#include "services/storage/people/users.h"

static const Shape login_input = {
    .fields = FIELDS({ "email", FIELD_TEXT, .max = 300, .about = "Your email address." },
                     { "password", FIELD_SECRET, .max = 1000, .about = "Your password." }),
};

static const Shape password_input = {
    .fields = FIELDS({ "current_password", FIELD_SECRET, .max = 1000, .about = "The one in use." },
                     NEW_PASSWORD_FIELD("new_password")),
};

static bool knows_password(const PGresult *person, const char *password)
{
    return password_matches(password, PQntuples(person) > 0 ? row_text(person, 0, "_hash") : NULL);
}

static json_t *log_in(Request *request, GError **error)
{
    g_autoptr(PGresult) person =
        db_query(request->db,
                 "SELECT " USER_COLUMNS ", password_hash AS _hash FROM users"
                 " WHERE lower(email) = lower(btrim($1))",
                 DB_ARGS(request_text(request, "email")), error);
    if (!person)
        return NULL;
    if (!knows_password(person, request_text(request, "password")))
        return fail_null(error, APP_ERROR_UNAUTHENTICATED,
                         "The email address or password is wrong.");
    return login_begin(request, row_text(person, 0, "id"), error) ? row_json(person, 0) : NULL;
}

static json_t *log_out(Request *request, GError **error G_GNUC_UNUSED)
{
    login_end(request);
    return json_null();
}

static json_t *show_account(Request *request, GError **error)
{
    return user_get(request->db, request->user.text, error);
}

static json_t *update_account(Request *request, GError **error)
{
    return user_rename(request->db, request->user.text, request_text(request, "name"), error);
}

typedef struct {
    Request *request;
    const char *hash;
} NewPassword;

static bool store_password(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const NewPassword *change = data;
    user_set_password(db, change->request->user.text, change->hash);
    login_end_others(change->request);
    return true;
}

static json_t *change_password(Request *request, GError **error)
{
    g_autoptr(PGresult) person =
        db_query(request->db, "SELECT password_hash AS _hash FROM users WHERE id = $1",
                 DB_ARGS(request->user.text), error);
    if (!person)
        return NULL;
    if (!knows_password(person, request_text(request, "current_password")))
        return fail_null(error, APP_ERROR_FORBIDDEN, "The current password is wrong.");

    g_autofree char *hash = password_hash(request_text(request, "new_password"), error);
    if (!hash || !db_transact(request->db, store_password, &(NewPassword){ request, hash }, error))
        return NULL;
    return json_null();
}

const Operation account_operations[] = {
    { "POST", "/api/login", "account login", ACCESS_PUBLIC, log_in, "Log in, and set the cookie",
      .body = &login_input, .output = &user_shape },
    { "POST", "/api/logout", "account logout", ACCESS_PUBLIC, log_out, "End this browser's login",
      .transaction = true },
    { "GET", "/api/me", "account show", ACCESS_VIEWER, show_account, "Show who you are",
      .output = &user_shape, .tool = true },
    { "PATCH", "/api/me", "account update", ACCESS_VIEWER, update_account, "Change your name",
      .body = SHAPE(NAME_FIELD), .output = &user_shape },
    { "POST", "/api/me/password", "account password", ACCESS_VIEWER, change_password,
      "Change your password, and log out other browsers", .body = &password_input },
    { 0 },
};
