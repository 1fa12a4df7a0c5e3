#include "services/storage/people/users.h"

#include "common/notification.h"

const Shape user_shape = {
    .name = "User",
    .fields = FIELDS(USER_FIELDS),
    .columns = "id email name role status last_login_at",
};

json_t *user_insert(Db *db, const json_t *input, const char *role, const char *password_hash,
                    GError **error)
{
    Id id = id_new();
    return db_query_record(
        db,
        "INSERT INTO users (id, email, name, role, password_hash)"
        " VALUES ($1, $2, coalesce(btrim($3), left(split_part($2, '@', 1), 100)), $4, $5)"
        " RETURNING " USER_COLUMNS,
        DB_ARGS(id.text, json_get_text(input, "email"), json_get_text(input, "name"), role,
                password_hash),
        "person", error);
}

json_t *user_get(Db *db, const char *id, GError **error)
{
    return db_query_record(db,
                           "SELECT " USER_COLUMNS " FROM users WHERE id = $1 AND role <> 'guest'",
                           DB_ARGS(id), "person", error);
}

json_t *user_lock(Db *db, const char *id, GError **error)
{
    return db_query_record(db,
                           "SELECT " USER_COLUMNS
                           " FROM users WHERE id = $1 AND role <> 'guest' FOR NO KEY UPDATE",
                           DB_ARGS(id), "person", error);
}

json_t *user_update(Db *db, const char *id, const json_t *changes, GError **error)
{
    const char *zone = json_get_text(changes, "time_zone");
    if (zone && !zone_find(zone, error))
        return NULL;
    return db_query_record(
        db,
        "UPDATE users SET name = coalesce(btrim($2), name), email = coalesce($3, email),"
        " role = coalesce($4, role), deactivated_at = CASE $5::boolean WHEN true THEN NULL"
        "  WHEN false THEN coalesce(deactivated_at, now()) ELSE deactivated_at END,"
        " time_zone = CASE WHEN $6 THEN $7 ELSE time_zone END"
        " WHERE id = $1 AND role <> 'guest' RETURNING " USER_COLUMNS,
        DB_ARGS(id, json_get_text(changes, "name"), json_get_text(changes, "email"),
                json_get_text(changes, "role"), db_flag(changes, "active"),
                DB_BOOL(json_object_get(changes, "time_zone")), zone),
        "person", error);
}

void user_set_password(Db *db, const char *id, const char *password_hash)
{
    db_defer(db, "UPDATE users SET password_hash = $2 WHERE id = $1", DB_ARGS(id, password_hash),
             NULL);
}

bool user_withdraw(Db *db, const char *id, GError **error)
{
    json_auto_t *person = user_lock(db, id, error);
    if (!person)
        return false;
    if (json_get_text(person, "last_login_at"))
        return fail(error, APP_ERROR_CONFLICT,
                    "That person has logged in, and may own records. Deactivate them instead.");
    return db_write(db, "DELETE FROM users WHERE id = $1", DB_ARGS(id), error);
}

/* It counts those whom heir_of() does, so that there is always an heir. */
bool user_check_not_last_admin(Db *db, const char *id, GError **error)
{
    db_defer(db, "SELECT pg_advisory_xact_lock(hashtext('covey admins'))", DB_NO_ARGS, NULL);
    g_autoptr(PGresult) admins = db_query(
        db,
        "SELECT every(id = $1) AS is_last FROM users WHERE role = 'admin' AND status = 'active'"
        " AND last_login_at IS NOT NULL",
        DB_ARGS(id), error);
    if (admins && row_bool(admins, 0, "is_last"))
        return fail(
            error, APP_ERROR_CONFLICT,
            "That is the last active admin. Make someone else an admin first, and have them log in.");
    return admins != NULL;
}

bool user_warn(Db *db, const char *id, const char *deed, GError **error)
{
    g_autofree char *text = g_strconcat(
        deed, " If you did not ask for that, tell another admin: the audit log has the details.",
        NULL);
    return notification_add(db, id, text, NULL, error);
}
