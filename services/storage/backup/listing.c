#include "services/storage/backup/listing.h"

#include "common/installation.h"
#include "common/settings.h"
#include "services/storage/backup/shelf.h"
#include "services/storage/backup/stores.h"

bool listing_is_local(void)
{
    return !settings.sandbox_url;
}

json_t *listing_get(Db *db, GError **error)
{
    if (listing_is_local())
        return shelf_list(error);
    g_autoptr(PGresult) rows =
        db_query(db,
                 "SELECT coalesce(json_agg(archive ORDER BY place), '[]') AS list FROM"
                 " backup_schedule, jsonb_array_elements(shelf) WITH ORDINALITY a (archive, place)"
                 " WHERE archive ->> 'name' <> ALL (doomed)",
                 DB_NO_ARGS, error);
    return rows ? row_value(rows, 0, "list") : NULL;
}

json_t *listing_find(Db *db, const char *id, GError **error)
{
    json_auto_t *list = listing_get(db, error);
    if (!list)
        return NULL;
    return json_incref(json_list_find(list, "id", id))
               ?: fail_null(error, APP_ERROR_NOT_FOUND, "No such backup.");
}

bool listing_delete(Db *db, const char *id, GError **error)
{
    json_auto_t *archive = listing_find(db, id, error);
    const char *name = json_get_text(archive, "name");
    if (!name)
        return false;
    if (listing_is_local())
        return shelf_delete(name, error) && listing_publish(db, error);
    return db_exec(db, "UPDATE backup_schedule SET doomed = doomed || $1::text", DB_ARGS(name),
                   error);
}

bool listing_publish(Db *db, GError **error)
{
    if (!settings.backups || !stores_has(&installation.store))
        return true;
    json_auto_t *asked = db_query_record(db, "SELECT to_json(doomed) AS names FROM backup_schedule",
                                         DB_NO_ARGS, "schedule", error);
    json_auto_t *list = asked ? shelf_list(error) : NULL;
    if (!list)
        return false;

    const json_t *doomed = json_object_get(asked, "names");
    for (size_t i = json_array_size(list); i-- > 0;) {
        const char *name = json_get_text(json_array_get(list, i), "name");
        if (!json_list_has(doomed, name))
            continue;
        if (!shelf_delete(name, error))
            return false;
        json_array_remove(list, i);
    }
    g_autofree char *text = json_format(list);
    return db_exec(db,
                   "UPDATE backup_schedule SET shelf = $1, doomed = ARRAY(SELECT unnest(doomed)"
                   " INTERSECT SELECT jsonb_array_elements($1) ->> 'name')"
                   " WHERE shelf <> $1 OR doomed <> '{}'",
                   DB_ARGS(text), error);
}
