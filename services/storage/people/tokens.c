#include "services/storage/people/tokens.h"

#include "common/api/auth.h"
#include "common/api/page.h"
#include "common/api/scope.h"
#include "common/secret.h"
#include "services/storage/operations.h"

#define DEFAULT_DAYS "365"

#define TOKEN_COLUMNS "id, name, to_json(scopes) AS scopes, expires_at, last_used_at, created_at"
#define NAME_FIELD                                                                                 \
    {                                                                                              \
        "name", FIELD_LINE, .max = 100, .about = "What the token is for."                          \
    }
#define TOKEN_FIELDS                                                                               \
    ID_FIELD, NAME_FIELD,                                                                          \
        { "scopes", FIELD_TEXT, .list = true, .nullable = true,                                    \
          .about = "What it is limited to, if anything." },                                        \
        { "expires_at", FIELD_TIME, .nullable = true,                                              \
          .about = "When it stops working, if ever." },                                            \
        { "last_used_at", FIELD_TIME, .nullable = true, .about = "Its last use, to a minute." },   \
        CREATED_FIELD

static const Shape token_shape = {
    .name = "Token",
    .fields = FIELDS(TOKEN_FIELDS),
};

static const Shape new_token_shape = {
    .name = "NewToken",
    .fields = FIELDS(TOKEN_FIELDS, { "token", FIELD_TEXT, .about = "Shown only this once." }),
};

static const Shape token_input = {
    .fields = FIELDS(
        NAME_FIELD,
        { "scopes", FIELD_TEXT, .optional = true, .list = true, .max_items = 100,
          .about = "What to limit it to, from /api/scopes. Without any, it has your rights." },
        { "expires_in_days", FIELD_INTEGER, .optional = true, .min = 1, .max = 3650,
          .about = "How long it works; " DEFAULT_DAYS " days unless you say." },
        { "expires_at", FIELD_TIME, .optional = true, .nullable = true,
          .about = "Or when it stops working; null for never." }),
};

static const Shape scope_shape = {
    .name = "Scope",
    .fields = FIELDS({ "name", FIELD_TEXT, .about = "What to put in a token's scopes." },
                     { "about", FIELD_TEXT, .about = "What it allows." }),
};

void token_revoke_all(Db *db, const char *user_id)
{
    db_defer(db, "DELETE FROM tokens WHERE owner_id = $1 RETURNING true", DB_ARGS(user_id),
             auth_announce_removed);
}

static json_t *list_scopes(Request *request, GError **error)
{
    json_t *scopes = scope_list(request->db, error);
    return scopes ? page_whole(scopes) : NULL;
}

static bool check_scopes(Db *db, const json_t *wanted, GError **error)
{
    if (json_array_size(wanted) == 0)
        return fail(error, APP_ERROR_INVALID,
                    "scopes is empty. Name one, or leave it out for all your rights.");
    json_auto_t *known = scope_list(db, error);
    for (size_t i = 0; known && i < json_array_size(wanted); i++) {
        const char *name = json_string_value(json_array_get(wanted, i));
        if (!json_list_find(known, "name", name))
            return fail(
                error, APP_ERROR_INVALID,
                "scopes[%zu] is not a scope. Give each name by itself; /api/scopes lists them.", i);
    }
    return known != NULL;
}

static bool check_expiry(const json_t *input, GError **error)
{
    if (json_object_get(input, "expires_at") && json_object_get(input, "expires_in_days"))
        return fail(error, APP_ERROR_INVALID, "Give expires_in_days or expires_at, not both.");
    const char *text = json_get_text(input, "expires_at");
    if (!text)
        return true;

    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    if (!time)
        return fail(error, APP_ERROR_INVALID,
                    "expires_at must be a time with its zone, such as 2040-01-31T09:00:00Z.");
    if (g_date_time_to_unix(time) < g_get_real_time() / G_USEC_PER_SEC)
        return fail(error, APP_ERROR_INVALID, "expires_at must be in the future.");
    return true;
}

/* If the caller is itself a token, its limits are the defaults, and the most that it can give. */
static PGresult *insert(Request *request, const char *hash, GError **error)
{
    Id id = id_new();
    g_autofree char *input = json_format(request->input);
    return db_query(
        request->db,
        "WITH maker AS (SELECT scopes AS own_scopes, expires_at AS own_end FROM tokens"
        "  WHERE hash = $4),"
        " made AS (INSERT INTO tokens (id, owner_id, hash, name, scopes, expires_at)"
        "  SELECT $1, $2, $3, name, coalesce(scopes, own_scopes), CASE"
        "   WHEN $5::jsonb ? 'expires_at' THEN expires_at"
        "   WHEN expires_in_days > 0 THEN now() + expires_in_days * interval '24 hours'"
        "   ELSE least(own_end, now() + " DEFAULT_DAYS " * interval '24 hours') END"
        "  FROM jsonb_to_record($5) AS input (name text, scopes text[], expires_at timestamptz,"
        "   expires_in_days integer) LEFT JOIN maker ON true RETURNING *)"
        " SELECT " TOKEN_COLUMNS ", NOT scopes <@ own_scopes AS _is_wider,"
        " coalesce(expires_at, 'infinity') > own_end AS _is_longer"
        " FROM made LEFT JOIN maker ON true",
        DB_ARGS(id.text, request->user.text, hash, request->credential, input), error);
}

static json_t *create_token(Request *request, GError **error)
{
    const json_t *scopes = json_object_get(request->input, "scopes");
    if (!check_expiry(request->input, error) ||
        (scopes && !check_scopes(request->db, scopes, error)))
        return NULL;

    g_autofree char *token = secret_new_token("covey_");
    g_autofree char *hash = secret_hash(token);
    g_autoptr(PGresult) made = auth_hold(request, error) ? insert(request, hash, error) : NULL;
    if (!made)
        return NULL;
    if (row_bool(made, 0, "_is_wider"))
        return fail_null(
            error, APP_ERROR_FORBIDDEN,
            "A token cannot give a scope that it lacks. Make this one in the web app.");
    if (row_bool(made, 0, "_is_longer"))
        return fail_null(
            error, APP_ERROR_FORBIDDEN,
            "A token cannot make one that outlives it. Choose an earlier end, or make this one in the web app.");

    json_t *record = row_json(made, 0);
    json_object_set_new(record, "token", json_string(token));
    return record;
}

static json_t *list_tokens(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " TOKEN_COLUMNS ", id AS _cursor FROM tokens"
                      " WHERE owner_id = $3 AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_token(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT " TOKEN_COLUMNS " FROM tokens WHERE owner_id = $1 AND id = $2",
                           DB_ARGS(request->user.text, request->id.text), "token", error);
}

static json_t *update_token(Request *request, GError **error)
{
    return db_query_record(
        request->db,
        "UPDATE tokens SET name = coalesce($3, name)"
        " WHERE owner_id = $1 AND id = $2 RETURNING " TOKEN_COLUMNS,
        DB_ARGS(request->user.text, request->id.text, request_text(request, "name")), "token",
        error);
}

static json_t *delete_token(Request *request, GError **error)
{
    json_t *record = get_token(request, error);
    db_defer(request->db, "DELETE FROM tokens WHERE owner_id = $1 AND id = $2 RETURNING true",
             DB_ARGS(request->user.text, request->id.text), auth_announce_removed);
    return record;
}

const Operation token_operations[] = {
    { "POST", "/api/tokens", "tokens create", ACCESS_VIEWER, create_token,
      "Make an API token that acts as you", .body = &token_input, .output = &new_token_shape,
      .status = 201, .transaction = true },
    { "GET", "/api/tokens", "tokens list", ACCESS_VIEWER, list_tokens, "List your API tokens",
      .query = &page_query, .output = &token_shape, .list = true },
    { "GET", "/api/tokens/{id}", "tokens get", ACCESS_VIEWER, get_token,
      "Show an API token's record", .output = &token_shape },
    { "PATCH", "/api/tokens/{id}", "tokens update", ACCESS_VIEWER, update_token,
      "Rename an API token", .body = SHAPE(NAME_FIELD), .output = &token_shape,
      .transaction = true },
    { "DELETE", "/api/tokens/{id}", "tokens delete", ACCESS_VIEWER, delete_token,
      "Revoke an API token", .transaction = true },
    { "GET", "/api/scopes", "tokens scopes", ACCESS_VIEWER, list_scopes,
      "List what an API token can be limited to", .output = &scope_shape, .list = true },
    { 0 },
};
