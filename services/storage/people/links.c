#include "services/storage/people/links.h"

#include "common/audit.h"
#include "common/login.h"
#include "common/secret.h"
#include "common/settings.h"
#include "services/storage/operations.h"
#include "services/storage/people/account.h"
#include "services/storage/people/factors.h"
#include "services/storage/people/guess.h"
#include "services/storage/people/password.h"
#include "services/storage/people/tokens.h"
#include "services/storage/people/users.h"

#define INVITATION_LIFE "7 days"
#define RESET_LIFE "24 hours"

#define TOKEN_FIELD                                                                                \
    {                                                                                              \
        "token", FIELD_SECRET, .max = 1000, .about = "The link, or what follows its #."            \
    }
#define OPTIONAL_NAME_FIELD                                                                        \
    {                                                                                              \
        "name", FIELD_LINE, .optional = true, .max = 100, .about = "What to call the person."      \
    }

static const Shape invitation_input = {
    .fields = FIELDS(EMAIL_FIELD, OPTIONAL_NAME_FIELD, ROLE_FIELD(.fallback = "\"member\"")),
};

static const Shape redeem_input = {
    .fields = FIELDS(TOKEN_FIELD, NEW_PASSWORD_FIELD("password"), OPTIONAL_NAME_FIELD),
};

static const Shape linked_user_shape = {
    .name = "LinkedUser",
    .fields = FIELDS(USER_FIELDS,
                     { "link_path", FIELD_TEXT,
                       .about = "Give them this, after Covey's address. Shown only this once." },
                     { "expires_at", FIELD_TIME, .about = "When the link stops working." }),
};

static const Shape link_shape = {
    .name = "PasswordLink",
    .fields = FIELDS({ "kind", FIELD_TEXT, .choices = "invitation reset",
                       .about = "Whether the person is new." },
                     EMAIL_FIELD, NAME_FIELD),
};

void link_withdraw(Db *db, const char *user_id)
{
    db_defer(db, "DELETE FROM password_links WHERE owner_id = $1", DB_ARGS(user_id), NULL);
}

/* ---- Making a link ---- */

/* Replaces the person's link, and adds the new one to their record. The token follows a #, which
 * browsers do not send, so no proxy can log it. */
static bool issue(Db *db, json_t *person, const char *issuer_id, GError **error)
{
    if (json_has_text(person, "status", "erased"))
        return fail(error, APP_ERROR_CONFLICT, "That person was erased. Invite them afresh.");
    if (json_has_text(person, "status", "deactivated"))
        return fail(error, APP_ERROR_CONFLICT, "That person is deactivated. Restore them first.");

    const char *id = json_get_text(person, "id");
    bool is_new = json_has_text(person, "status", "invited");
    g_autofree char *token = secret_new_token("");
    g_autofree char *hash = secret_hash(token);
    link_withdraw(db, id);
    json_auto_t *link =
        db_query_record(db,
                        "INSERT INTO password_links (owner_id, hash, kind, issuer_id, expires_at)"
                        " VALUES ($1, $2, $3, $4, now() + $5::interval) RETURNING expires_at",
                        DB_ARGS(id, hash, is_new ? "invitation" : "reset", issuer_id,
                                is_new ? INVITATION_LIFE : RESET_LIFE),
                        "link", error);
    if (!link)
        return false;

    json_object_set_new(person, "link_path", json_sprintf("/join#%s", token));
    json_object_update(person, link);

    const char *deed =
        issuer_id
            ? "An admin made a link that resets your password."
            : "Someone at the server made a link that resets your password and removes your second factor.";
    return is_new || user_warn(db, id, deed, error);
}

/* Whoever invites an address again has usually lost the link, or forgotten a leaver. */
static bool check_address_is_free(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(request->db, "SELECT status FROM users WHERE lower(email) = lower($1)",
                 DB_ARGS(request_text(request, "email")), error);
    if (PQntuples(rows) == 0)
        return rows != NULL;

    const char *status = row_text(rows, 0, "status");
    const char *remedy = g_str_equal(status, "deactivated")
                             ? "Restore them instead."
                             : "For a new link, use their menu under Team > People, or "
                               "`covey users reset-link`.";
    return fail(error, APP_ERROR_CONFLICT, "Someone already has that email address, and is %s. %s",
                status, remedy);
}

static json_t *invite(Request *request, GError **error)
{
    if (!check_address_is_free(request, error))
        return NULL;
    json_auto_t *person =
        user_insert(request->db, request->input, request_text(request, "role"), NULL, error);
    if (!person || !issue(request->db, person, request->user.text, error))
        return NULL;
    return g_steal_pointer(&person);
}

static json_t *renew(Request *request, GError **error)
{
    /* Whoever found an admin's browser open could otherwise do without the password. */
    if (g_str_equal(request->id.text, request->user.text))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "You cannot make a link for yourself. Change your password in your "
                         "account, or ask another admin.");

    json_auto_t *person = user_lock(request->db, request->id.text, error);
    if (!person || !issue(request->db, person, request->user.text, error))
        return NULL;
    return g_steal_pointer(&person);
}

typedef struct {
    const char *email;
    json_t *person;
} Rescue;

static bool issue_by_email(Db *db, void *data, GError **error)
{
    Rescue *rescue = data;
    json_decref(rescue->person);
    rescue->person = db_query_record(
        db, "SELECT id, status FROM users WHERE lower(email) = lower(btrim($1)) FOR NO KEY UPDATE",
        DB_ARGS(rescue->email), "email address among Covey's people", error);

    const AuditEntry entry = { "users reset-link",
                               .subject_id = json_get_text(rescue->person, "id") };
    return rescue->person && issue(db, rescue->person, NULL, error) && audit_add(db, &entry, error);
}

bool link_print(char **arguments, GError **error)
{
    g_autoptr(Db) db = db_new();
    Rescue rescue = { arguments[0], NULL };
    bool issued = db_transact(db, issue_by_email, &rescue, error);
    json_auto_t *person = rescue.person;
    if (issued)
        g_print("%s%s\n", settings_address(), json_get_text(person, "link_path"));
    return issued;
}

/* ---- Using one ---- */

static PGresult *find(Request *request, GError **error)
{
    const char *typed = request_text(request, "token");
    const char *mark = strrchr(typed, '#');
    g_autofree char *token = g_strstrip(g_strdup(mark ? mark + 1 : typed));
    g_autofree char *hash = secret_hash(token);

    /* An invitation lapses if its person comes in by single sign-on. */
    g_autoptr(PGresult) link =
        db_query(request->db,
                 "SELECT l.kind, u.email, u.name, u.id AS _owner_id, l.issuer_id AS _issuer_id"
                 " FROM password_links l JOIN users u ON u.id = l.owner_id"
                 " LEFT JOIN users issuer ON issuer.id = l.issuer_id"
                 " WHERE l.hash = $1 AND l.expires_at > now()"
                 " AND u.status = CASE l.kind WHEN 'invitation' THEN 'invited' ELSE 'active' END"
                 " AND (issuer.id IS NULL OR issuer.role = 'admin' AND issuer.status = 'active')",
                 DB_ARGS(hash), error);
    if (link && PQntuples(link) == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND,
                         "That link has been used, has expired or was cut short. Ask an admin for "
                         "a new one.");
    return g_steal_pointer(&link);
}

static PGresult *find_as_guess(Request *request, GError **error)
{
    g_auto(Guess) guess = guess_at_link(request);
    PGresult *link = guess_begin(&guess, error) ? find(request, error) : NULL;
    if (link)
        guess_forgive(&guess);
    return link;
}

static json_t *inspect(Request *request, GError **error)
{
    g_autoptr(PGresult) link = find_as_guess(request, error);
    return link ? row_json(link, 0) : NULL;
}

typedef struct {
    Request *request;
    const char *password_hash;
} Redemption;

/* A reset is how an account is won back, so its last holder's logins and tokens end. */
static void hand_over(Db *db, const PGresult *link, const char *password_hash)
{
    const char *id = row_text(link, 0, "_owner_id");
    link_withdraw(db, id);
    user_set_password(db, id, password_hash);
    login_end_all(db, id);
    token_revoke_all(db, id);
    if (!row_text(link, 0, "_issuer_id"))
        factor_remove(db, id);
}

static bool spend(Db *db, void *data, GError **error)
{
    const Redemption *redemption = data;
    Request *request = redemption->request;
    const char *id = request->user.text;

    /* Under the person's lock, only one of two who hold the same link still finds it. */
    json_auto_t *locked = user_lock(db, id, error);
    g_autoptr(PGresult) link = locked ? find(request, error) : NULL;
    if (!link)
        return false;
    hand_over(db, link, redemption->password_hash);

    json_auto_t *person = user_update(db, id, request->input, error);
    return person && (json_get_bool(person, "has_totp") || login_begin(request, id, error)) &&
           audit_success(request, person, error);
}

static json_t *redeem(Request *request, GError **error)
{
    g_autoptr(PGresult) link = find_as_guess(request, error);
    g_autofree char *hash = link ? password_hash(request_text(request, "password"), error) : NULL;
    if (!hash)
        return NULL;

    request->user = id_from(row_text(link, 0, "_owner_id"));
    if (!db_transact(request->db, spend, &(Redemption){ request, hash }, error))
        return NULL;
    account_remember_browser(request, hash);
    return user_get(request->db, request->user.text, error);
}

const Operation link_operations[] = {
    { "POST", "/api/invitations", "users invite", ACCESS_ADMIN, invite,
      "Invite a person, who chooses their own password", .body = &invitation_input,
      .output = &linked_user_shape, .status = 201, .transaction = true },
    { "POST", "/api/users/{id}/reset-link", "users reset-link", ACCESS_ADMIN, renew,
      "Make a link with which a person sets a new password, and tell them",
      .output = &linked_user_shape, .transaction = true },
    { "POST", "/api/links/inspect", "links inspect", ACCESS_PUBLIC, inspect,
      "Show whom an invitation or reset link is for", .body = SHAPE(TOKEN_FIELD),
      .output = &link_shape, .audit = AUDIT_NEVER },
    { "POST", "/api/links/redeem", "links redeem", ACCESS_PUBLIC, redeem,
      "Set a password with a link, and log in unless the person has a second factor",
      .body = &redeem_input, .output = &user_shape },
    { 0 },
};
