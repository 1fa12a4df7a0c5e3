/* tokens.c - The tokens table: API tokens, of which only a hash is kept. */
#include "common/api/auth.h"
#include "common/api/page.h"
#include "common/secret.h"
#include "services/storage/operations.h"

#define TOKEN_COLUMNS "id, name, created_at"
#define NAME_FIELD                                                                                 \
    {                                                                                              \
        "name", FIELD_LINE, .max = 100, .about = "What the token is for."                          \
    }

static const Shape token_shape = {
    .name = "Token",
    .fields = FIELDS(ID_FIELD, NAME_FIELD, CREATED_FIELD),
};

static const Shape new_token_shape = {
    .name = "NewToken",
    .fields = FIELDS(ID_FIELD, NAME_FIELD, CREATED_FIELD,
                     { "token", FIELD_TEXT, .about = "Shown only this once." }),
};

static json_t *create_token(Request *request, GError **error)
{
    Id id = id_new();
    g_autofree char *token = secret_new_token("covey_");
    g_autofree char *hash = secret_hash(token);

    json_t *record = db_query_record(
        request->db,
        "INSERT INTO tokens (id, owner_id, name, hash) VALUES ($1, $2, $3, $4)"
        " RETURNING " TOKEN_COLUMNS,
        DB_ARGS(id.text, request->user.text, request_text(request, "name"), hash), "token", error);
    if (record)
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
    json_t *deleted = db_query_record(
        request->db, "DELETE FROM tokens WHERE owner_id = $1 AND id = $2 RETURNING id",
        DB_ARGS(request->user.text, request->id.text), "token", error);
    if (deleted)
        auth_announce_revocation();
    return deleted;
}

const Operation token_operations[] = {
    { "POST", "/api/tokens", "tokens create", ACCESS_VIEWER, create_token,
      "Make an API token that acts as you", .body = SHAPE(NAME_FIELD), .output = &new_token_shape,
      .status = 201 },
    { "GET", "/api/tokens", "tokens list", ACCESS_VIEWER, list_tokens, "List your API tokens",
      .query = &page_query, .output = &token_shape, .list = true },
    { "GET", "/api/tokens/{id}", "tokens get", ACCESS_VIEWER, get_token,
      "Show an API token's record", .output = &token_shape },
    { "PATCH", "/api/tokens/{id}", "tokens update", ACCESS_VIEWER, update_token,
      "Rename an API token", .body = SHAPE(NAME_FIELD), .output = &token_shape },
    { "DELETE", "/api/tokens/{id}", "tokens delete", ACCESS_VIEWER, delete_token,
      .summary = "Revoke an API token" },
    { 0 },
};
