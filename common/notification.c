#include "common/notification.h"

#include "common/event.h"
#include "common/id.h"
#include "common/redis/bus.h"

typedef struct {
    const char *sql;
    DbArgs args;
    const char *new_id; /* if it adds one */
} Change;

static void announce(const PGresult *rows)
{
    if (PQntuples(rows) > 0)
        bus_publish(NEWS_NOTIFICATION, row_text(rows, 0, "owner_id"), "", NULL);
}

static bool apply(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const Change *change = data;
    db_defer(db, change->sql, change->args, announce);
    if (change->new_id)
        event_notification_created(db, change->new_id);
    return true;
}

bool notification_add(Db *db, const char *owner_id, const char *text, const char *path,
                      GError **error)
{
    Id id = id_new();
    Change change = {
        "INSERT INTO notifications (id, owner_id, text, path) VALUES ($1, $2, $3, $4)"
        " RETURNING owner_id",
        DB_ARGS(id.text, owner_id, text, path),
        id.text,
    };
    return db_transact(db, apply, &change, error);
}

bool notification_remind(Db *db, const char *owner_id, const char *text, const char *path,
                         GError **error)
{
    g_autoptr(PGresult) unread = db_query(
        db,
        "SELECT FROM notifications WHERE owner_id = $1 AND text = $2 AND path = $3 AND NOT read",
        DB_ARGS(owner_id, text, path), error);
    return unread && (PQntuples(unread) > 0 || notification_add(db, owner_id, text, path, error));
}

bool notification_read(Db *db, const char *owner_id, const char *through_id, GError **error)
{
    Change change = {
        "UPDATE notifications SET read = true"
        " WHERE owner_id = $1 AND id <= coalesce($2, id) AND NOT read RETURNING owner_id",
        DB_ARGS(owner_id, through_id),
        NULL,
    };
    return db_transact(db, apply, &change, error);
}
