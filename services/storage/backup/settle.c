#include "services/storage/backup/settle.h"

#include "services/storage/backup/sql.h"

/* How an id that is made now begins, as in id_new(). Lists are in the order of ids. */
#define ID_START                                                                                   \
    "regexp_replace(lpad(to_hex((date_part('epoch', now()) * 1000)::bigint), 12, '0'),"            \
    " '(.{8})(.{4})', '\\1-\\2-7')"

/* What was under way has most likely been done since, and must not be done twice. So it ends where
 * people can see it and ask again. A run that waits for a person does nothing without them, and
 * stays. Leases lapse, and reservations are charged, as after any crash. */
static const char end_work[] =
    "WITH open AS (SELECT r.id, c.version + row_number() OVER (PARTITION BY c.id ORDER BY turn)"
    "  AS version FROM runs r JOIN chats c ON c.id = r.chat_id WHERE finished_at IS NULL"
    "  AND (status <> 'waiting' OR waiting_for IN ('timer', 'workers', 'terminals'))),"
    " ended AS (UPDATE runs r SET status = 'failed', finished_at = now(), version = open.version,"
    "  deadline = NULL, lease = NULL, waiting_for = NULL, notice = NULL,"
    "  error = 'Covey was restored from a backup that was made before this was finished."
    " Some of it may have been done since.' FROM open WHERE r.id = open.id"
    "  RETURNING chat_id, r.version)"
    " UPDATE chats c SET version = last.version"
    " FROM (SELECT chat_id, max(version) AS version FROM ended GROUP BY 1) last"
    " WHERE c.id = last.chat_id;"

    /* An archive lacks the records with which turns are undone. */
    "UPDATE runs SET edited_files = 0, edits_undone = false, edits_have_gaps = true"
    " WHERE edited_files > 0;"

    "UPDATE deliveries SET status = 'unknown', finished_at = now(),"
    " error = 'Covey was restored from a backup that was made before this was sent.'"
    " WHERE status = 'pending';"

    /* The keys stay, so that an event which its platform sends again is still known. */
    "WITH struck AS (UPDATE inbox SET event = NULL WHERE event IS NOT NULL RETURNING connector_id)"
    " INSERT INTO notifications (id, owner_id, text, path)"
    " SELECT overlay(gen_random_uuid()::text PLACING id_start FROM 1)::uuid, k.owner_id,"
    "  format('Covey was restored from a backup. Messages to “%s” that were then waiting (%s) have"
    " most likely been answered since, so they are not answered now.', k.name, count(*)),"
    "  '/connectors/' || k.id"
    " FROM struck JOIN connectors k ON k.id = connector_id, " ID_START " id_start"
    " GROUP BY k.id, id_start;"

    /* Or trying several backups in a row would rotate the older ones away. */
    "UPDATE backup_schedule SET last_at = now(), retry_at = NULL, asked = false, problem = NULL";

/* Under a new id, nothing that Redis holds applies to it. */
bool settle(PGconn *pg, const Id *store, const char *backed_up_at, GError **error)
{
    return plain_exec(pg, end_work, DB_NO_ARGS, error) &&
           plain_exec(pg, "UPDATE installation SET id = DEFAULT, store_id = $1, store_made = true",
                      DB_ARGS(store->text), error) &&
           sql_audit(pg, "backups restore", backed_up_at, error);
}

bool settle_retention(PGconn *pg, bool *had_rules, GError **error)
{
    g_autoptr(PGresult) rules = plain_query(
        pg, "DELETE FROM retention WHERE days IS NOT NULL RETURNING kind", DB_NO_ARGS, error);
    *had_rules = PQntuples(rules) > 0;
    return rules != NULL;
}
