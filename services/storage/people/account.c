#include "services/storage/people/account.h"

#include "common/api/auth.h"
#include "common/audit.h"
#include "common/login.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/storage/operations.h"
#include "services/storage/people/factors.h"
#include "services/storage/people/guess.h"
#include "services/storage/people/links.h"
#include "services/storage/people/password.h"
#include "services/storage/people/users.h"

#define WRONG_LOGIN "The email address or password is wrong."

static const Shape login_input = {
    .fields = FIELDS({ "email", FIELD_TEXT, .max = 300, .about = "Your email address." },
                     { "password", FIELD_SECRET, .max = 1000, .about = "Your password." },
                     { "code", FIELD_TEXT, .optional = true, .max = 40,
                       .about = "If you have a second factor: its code, or a recovery code." }),
};

static const Shape password_input = {
    .fields = FIELDS({ "current_password", FIELD_SECRET, .max = 1000, .about = "The one in use." },
                     NEW_PASSWORD_FIELD("new_password")),
};

typedef struct {
    Request *request;
    const char *hash;
} Password;

/* The hash's salt ties a mark to one person, and to one password of theirs. */
static char *browser_mark(const char *password_hash)
{
    g_autofree char *purpose = g_strconcat("browser ", password_hash, NULL);
    return secret_derive(purpose);
}

void account_remember_browser(Request *request, const char *password_hash)
{
    g_autofree char *mark = browser_mark(password_hash);
    auth_mark_browser(request, mark);
}

static bool is_own_browser(const Request *request, const char *password_hash)
{
    g_autofree char *mark = auth_browser_mark(request);
    g_autofree char *expected = password_hash ? browser_mark(password_hash) : NULL;
    return mark && expected && secret_equal(mark, expected);
}

static bool check_login_password(Request *request, const PGresult *person, GError **error)
{
    const char *hash = row_text(person, 0, "password_hash");
    g_auto(Guess) guess = is_own_browser(request, hash)
                              ? guess_from_own_browser(request)
                              : guess_at_login(request, row_text(person, 0, "email"));
    bool matches = false;
    if (!guess_begin(&guess, error) ||
        !password_compare(request_text(request, "password"), hash, &matches, error))
        return false;
    if (!matches)
        return fail(error, APP_ERROR_UNAUTHENTICATED, WRONG_LOGIN);
    guess_forgive(&guess);
    return true;
}

static bool check_login_code(Request *request, GError **error)
{
    const char *code = request_text(request, "code");
    if (text_is_blank(code))
        return fail(error, APP_ERROR_CODE_REQUIRED,
                    "Enter the code from your authenticator app, or a recovery code.");
    return factor_spend_code(request, code, error);
}

/* Checking a password is slow enough for a reset to overtake it. */
static bool begin_if_current(Db *db, void *data, GError **error)
{
    const Password *shown = data;
    Request *request = shown->request;
    g_autoptr(PGresult) current =
        db_query(db, "SELECT FROM users WHERE id = $1 AND password_hash = $2 FOR NO KEY UPDATE",
                 DB_ARGS(request->user.text, shown->hash), error);
    if (current && PQntuples(current) == 0)
        return fail(error, APP_ERROR_UNAUTHENTICATED, WRONG_LOGIN);
    return current && login_begin(request, request->user.text, error) &&
           audit_success(request, NULL, error);
}

static json_t *log_in(Request *request, GError **error)
{
    /* There is always one row, so that an unknown address takes the same path as a known one. */
    g_autoptr(PGresult) person =
        db_query(request->db,
                 "SELECT typed AS email, id, password_hash, " USER_HAS_TOTP
                 " FROM lower(btrim($1)) typed LEFT JOIN users ON lower(email) = typed",
                 DB_ARGS(request_text(request, "email")), error);
    if (!person)
        return NULL;
    request->user = id_from(row_text(person, 0, "id") ?: "");

    Password shown = { request, row_text(person, 0, "password_hash") };
    if (!check_login_password(request, person, error) ||
        (row_bool(person, 0, "has_totp") && !check_login_code(request, error)) ||
        !db_transact(request->db, begin_if_current, &shown, error))
        return NULL;
    account_remember_browser(request, shown.hash);
    return user_get(request->db, request->user.text, error);
}

static json_t *log_out(Request *request, GError **error)
{
    if (!login_end(request, error))
        return NULL;
    request->audited = !request->user.text[0]; /* or any stranger could fill the log */
    return json_null();
}

static json_t *show_account(Request *request, GError **error)
{
    return user_get(request->db, request->user.text, error);
}

static json_t *update_account(Request *request, GError **error)
{
    return user_update(request->db, request->user.text, request->input, error);
}

bool account_check_password(Request *request, const char *password, GError **error)
{
    g_autoptr(PGresult) person =
        db_query_one(request->db, "SELECT password_hash FROM users WHERE id = $1",
                     DB_ARGS(request->user.text), "person", error);
    if (!person)
        return false;
    const char *hash = row_text(person, 0, "password_hash");
    if (!hash)
        return fail(error, APP_ERROR_CONFLICT,
                    "You have no password. To get one, ask an admin for a reset link.");

    g_auto(Guess) guess = guess_from_inside(request);
    bool matches = false;
    if (!guess_begin(&guess, error) || !password_compare(password, hash, &matches, error))
        return false;
    if (!matches)
        return fail(error, APP_ERROR_FORBIDDEN, "The current password is wrong.");
    guess_forgive(&guess);
    return true;
}

static bool store_password(Db *db, void *data, GError **error)
{
    const Password *chosen = data;
    Request *request = chosen->request;
    if (!auth_hold(request, error))
        return false;
    user_set_password(db, request->user.text, chosen->hash);
    link_withdraw(db, request->user.text);
    login_end_others(request);
    return audit_success(request, NULL, error);
}

static json_t *change_password(Request *request, GError **error)
{
    if (!account_check_password(request, request_text(request, "current_password"), error))
        return NULL;
    g_autofree char *hash = password_hash(request_text(request, "new_password"), error);
    if (!hash || !db_transact(request->db, store_password, &(Password){ request, hash }, error))
        return NULL;
    account_remember_browser(request, hash);
    return json_null();
}

const Operation account_operations[] = {
    { "POST", "/api/login", "account login", ACCESS_PUBLIC, log_in, "Log in, and set the cookie",
      .body = &login_input, .output = &user_shape },
    { "POST", "/api/logout", "account logout", ACCESS_PUBLIC, log_out, "End this browser's login",
      .transaction = true },
    { "GET", "/api/me", "account show", ACCESS_VIEWER, show_account, "Show who you are",
      .output = &user_shape, .tool = true },
    { "PATCH", "/api/me", "account update", ACCESS_VIEWER, update_account,
      "Change your name or time zone", .body = SHAPE(NAME_FIELD, TIME_ZONE_FIELD),
      .output = &user_shape, .transaction = true },
    { "POST", "/api/me/password", "account password", ACCESS_VIEWER, change_password,
      "Change your password, and log out other browsers", .body = &password_input },
    { 0 },
};
