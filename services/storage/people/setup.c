/* The link's token is derived from the master key and the installation's id, so every copy agrees
 * on it and nothing is stored. It stops working as soon as anyone has an account. */
#include "services/storage/people/setup.h"

#include "common/api/validate.h"
#include "common/login.h"
#include "common/secret.h"
#include "common/settings.h"
#include "services/storage/operations.h"
#include "services/storage/people/guess.h"
#include "services/storage/people/password.h"
#include "services/storage/people/users.h"

#define ALREADY_SET_UP "Covey is already set up. Log in instead."

static const Shape setup_input = {
    .fields = FIELDS({ "token", FIELD_SECRET, .about = "What follows # in the one-time link." },
                     EMAIL_FIELD, NAME_FIELD, NEW_PASSWORD_FIELD("password")),
};

static const Shape settings_input = {
    .fields = FIELDS(EMAIL_FIELD, NAME_FIELD, NEW_PASSWORD_FIELD("password")),
};

/* Sets token, to be freed, only while set-up is needed. */
static bool find_token(Db *db, char **token, GError **error)
{
    g_autoptr(PGresult) rows = db_query(
        db, "SELECT 'setup ' || id AS purpose FROM installation WHERE NOT EXISTS (TABLE users)",
        DB_NO_ARGS, error);
    if (rows && PQntuples(rows) > 0)
        *token = secret_derive(row_text(rows, 0, "purpose"));
    return rows != NULL;
}

typedef struct {
    const json_t *input;
    const char *hash;
    json_t *user;
} FirstAdmin;

static bool insert_if_first(Db *db, void *data, GError **error)
{
    FirstAdmin *admin = data;
    g_autofree char *token = NULL;
    db_defer(db, "SELECT FROM installation FOR UPDATE", DB_NO_ARGS, NULL);
    if (!find_token(db, &token, error))
        return false;
    if (!token)
        return fail(error, APP_ERROR_CONFLICT, ALREADY_SET_UP);

    json_decref(admin->user);
    admin->user = user_insert(db, admin->input, "admin", admin->hash, error);
    return admin->user != NULL;
}

static json_t *create_first_admin(Db *db, const json_t *input, GError **error)
{
    g_autofree char *hash = password_hash(json_get_text(input, "password"), error);
    FirstAdmin admin = { input, hash, NULL };
    if (!hash || !db_transact(db, insert_if_first, &admin, error))
        g_clear_pointer(&admin.user, json_decref);
    return admin.user;
}

static json_t *input_from_settings(GError **error)
{
    json_auto_t *schema = shape_schema(&settings_input, NULL);
    json_auto_t *input = json_pack("{s:s*, s:s, s:s*}", "email", settings.admin_email, "name",
                                   "Admin", "password", settings.admin_password);
    if (!input)
        fail(error, APP_ERROR_INVALID, "both must be UTF-8.");
    if (!input || !validate(schema, input, error)) {
        g_prefix_error(error, "COVEY_ADMIN_EMAIL and COVEY_ADMIN_PASSWORD: ");
        return NULL;
    }
    return g_steal_pointer(&input);
}

bool setup_unattended(GError **error)
{
    g_autoptr(Db) db = db_new();
    g_autofree char *token = NULL;
    if (!find_token(db, &token, error))
        return false;
    if (!token || (!settings.admin_email && !settings.admin_password))
        return true;

    json_auto_t *input = input_from_settings(error);
    if (!input)
        return false;
    g_autoptr(GError) cause = NULL;
    json_auto_t *admin = create_first_admin(db, input, &cause);
    if (admin || error_is(cause, APP_ERROR_CONFLICT)) /* another copy was quicker */
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool setup_print_link(char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Db) db = db_new();
    g_autofree char *token = NULL;
    if (!find_token(db, &token, error))
        return false;
    if (token)
        g_print("%s/setup#%s\n", settings_address(), token);
    return true;
}

static json_t *show_setup(Request *request, GError **error)
{
    g_autofree char *token = NULL;
    return find_token(request->db, &token, error) ? json_pack("{s:b}", "needed", token != NULL)
                                                  : NULL;
}

static json_t *finish_setup(Request *request, GError **error)
{
    g_autofree char *token = NULL;
    if (!find_token(request->db, &token, error))
        return NULL;
    if (!token)
        return fail_null(error, APP_ERROR_CONFLICT, ALREADY_SET_UP);

    g_auto(Guess) guess = guess_at_link(request);
    if (!guess_begin(&guess, error))
        return NULL;
    if (!secret_equal(token, request_text(request, "token")))
        return fail_null(
            error, APP_ERROR_FORBIDDEN,
            "That set-up link is wrong. Open the one that Covey printed as it started.");
    guess_forgive(&guess);

    json_auto_t *admin = create_first_admin(request->db, request->input, error);
    if (!admin || !login_begin(request, json_get_text(admin, "id"), error))
        return NULL;
    return user_get(request->db, request->user.text, error);
}

const Operation setup_operations[] = {
    { "GET", "/api/setup", "setup status", ACCESS_PUBLIC, show_setup,
      "Say whether the first admin is still to be made",
      .output = SHAPE({ "needed", FIELD_BOOLEAN, .about = "True until someone has an account." }) },
    { "POST", "/api/setup", "setup finish", ACCESS_PUBLIC, finish_setup,
      "Make the first admin, and log in", .body = &setup_input, .output = &user_shape,
      .status = 201 },
    { 0 },
};
