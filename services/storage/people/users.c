#include "services/storage/people/users.h"

#include "common/api/page.h"
#include "services/storage/operations.h"
#include "services/storage/people/password.h"

#define ROLE_FIELD                                                                                 \
    "role", FIELD_TEXT, .choices = "admin member viewer",                                          \
                        .about = "Admins manage people, members chat, and viewers only read."

const Shape user_shape = {
    .name = "User",
    .fields = FIELDS(ID_FIELD, EMAIL_FIELD, NAME_FIELD, { ROLE_FIELD }, CREATED_FIELD),
};

static const Shape user_input = {
    .fields = FIELDS(EMAIL_FIELD, NAME_FIELD, NEW_PASSWORD_FIELD("password"),
                     { ROLE_FIELD, .fallback = "\"member\"" }),
};

json_t *user_insert(Db *db, const json_t *input, const char *role, const char *password_hash,
                    GError **error)
{
    Id id = id_new();
    return db_query_record(db,
                           "INSERT INTO users (id, email, name, role, password_hash)"
                           " VALUES ($1, $2, btrim($3), $4, $5) RETURNING " USER_COLUMNS,
                           DB_ARGS(id.text, json_get_text(input, "email"),
                                   json_get_text(input, "name"), role, password_hash),
                           "person", error);
}

json_t *user_get(Db *db, const char *id, GError **error)
{
    return db_query_record(db, "SELECT " USER_COLUMNS " FROM users WHERE id = $1", DB_ARGS(id),
                           "person", error);
}

json_t *user_rename(Db *db, const char *id, const char *name, GError **error)
{
    return db_query_record(
        db,
        "UPDATE users SET name = coalesce(btrim($2), name) WHERE id = $1 RETURNING " USER_COLUMNS,
        DB_ARGS(id, name), "person", error);
}

void user_set_password(Db *db, const char *id, const char *password_hash)
{
    db_defer(db, "UPDATE users SET password_hash = $2 WHERE id = $1", DB_ARGS(id, password_hash),
             NULL);
}

static json_t *create_user(Request *request, GError **error)
{
    g_autofree char *hash = password_hash(request_text(request, "password"), error);
    if (!hash)
        return NULL;
    return user_insert(request->db, request->input, request_text(request, "role"), hash, error);
}

static json_t *list_users(Request *request, GError **error)
{
    return page_fetch(request,
                      "SELECT " USER_COLUMNS ", id AS _cursor FROM users"
                      " WHERE id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request)), error);
}

static json_t *get_user(Request *request, GError **error)
{
    return user_get(request->db, request->id.text, error);
}

const Operation user_operations[] = {
    { "POST", "/api/users", "users create", ACCESS_ADMIN, create_user, "Add a person",
      .body = &user_input, .output = &user_shape, .status = 201 },
    { "GET", "/api/users", "users list", ACCESS_ADMIN, list_users, "List the team",
      .query = &page_query, .output = &user_shape, .list = true },
    { "GET", "/api/users/{id}", "users get", ACCESS_ADMIN, get_user, "Show a person",
      .output = &user_shape },
    { 0 },
};
