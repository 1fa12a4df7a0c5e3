/* A record passes only to someone who could already open it, so erasure shows nobody anything new.
 * In each statement $1 is the person, and `u` a possible heir. */
#include "services/storage/records/bequeath.h"

#include "common/db/rows.h"
#include "common/notification.h"

/* The id of the fittest colleague that meets a condition, or NULL. Someone who has never logged in
 * can still be withdrawn, and so must own nothing. */
#define HEIR(condition, preferred)                                                                 \
    "(SELECT u.id FROM users u WHERE u.id <> $1 AND u.role <> 'guest' AND u.erased_at IS NULL"     \
    " AND u.last_login_at IS NOT NULL AND " condition                                              \
    " ORDER BY u.status = 'active' DESC, u.role > 'viewer' DESC, " preferred                       \
    " u.role DESC, u.id LIMIT 1)"

#define PROJECT_HEIR HEIR("may(p, u.id, 'view')", "may(p, u.id, 'participate') DESC,")
#define ROOM_HEIR HEIR("is_in_room(r.id, u.id)", "")
#define CHAT_HEIR                                                                                  \
    HEIR("may(c, u.id, 'view') AND u.id = ANY (array("                                             \
         "SELECT DISTINCT owner_id FROM messages WHERE chat_id = c.id))",                          \
         "")

/* An owner's runs need no acceptance, so any other heir's schedules would run what they have not
 * read. */
#define WORKFLOW_HEIR HEIR("is_accepted(w, u.id)", "")

/* A project's board has the project's id. */
static const char pass_projects[] =
    "WITH heirs AS MATERIALIZED (SELECT id, " PROJECT_HEIR " AS heir"
    "  FROM projects p WHERE owner_id = $1),"
    " passed AS (UPDATE projects p SET owner_id = heir FROM heirs"
    "  WHERE p.id = heirs.id AND heir IS NOT NULL RETURNING p.id, heir, name),"
    " board AS (UPDATE graphs g SET owner_id = heir FROM passed WHERE g.id = passed.id),"
    " caps AS (UPDATE budgets b SET owner_id = heir FROM passed"
    "  WHERE b.scope_id = passed.id AND b.owner_id = $1 AND NOT by_admin),"
    " unshared AS (DELETE FROM shares USING passed WHERE (subject_id, user_id) = (id, heir))"
    " SELECT heir, format('The project “%s”', name) AS what, '/projects#' || id AS path FROM passed";

static const char pass_rooms[] =
    "WITH heirs AS MATERIALIZED (SELECT id, " ROOM_HEIR
    " AS heir FROM rooms r WHERE owner_id = $1),"
    " passed AS (UPDATE rooms r SET owner_id = heir FROM heirs"
    "  WHERE r.id = heirs.id AND heir IS NOT NULL RETURNING r.id, heir, name),"
    " graph AS (UPDATE graphs g SET owner_id = heir FROM passed WHERE g.id = passed.id)"
    " SELECT heir, format('The room “%s”', name) AS what, '/rooms/' || id AS path FROM passed";

/* The heir may have a private one of the same name. */
static const char pass_workflows[] =
    "WITH heirs AS MATERIALIZED (SELECT id, " WORKFLOW_HEIR " AS heir"
    "  FROM workflows w WHERE owner_id = $1 AND visibility = 'team')"
    " UPDATE workflows w SET owner_id = heir, name = name || coalesce((SELECT '-' || right(w.id::text, 6)"
    "  FROM workflows own WHERE (own.owner_id, own.name) = (heir, w.name)), '')"
    " FROM heirs WHERE w.id = heirs.id AND heir IS NOT NULL"
    " RETURNING heir, format('The workflow “%s”', name) AS what, '/workflows/' || w.id AS path";

/* Messages are indexed on the shelf of their chat's owner, so the heir's next search does that
 * afresh. A chat that was made for a graph goes with the graph. */
static const char pass_chats[] =
    "WITH heirs AS MATERIALIZED (SELECT id, " CHAT_HEIR " AS heir"
    "  FROM chats c WHERE owner_id = $1 AND shared AND face IS NULL),"
    " passed AS (UPDATE chats c SET owner_id = heir, api_name = NULL, instructions = '' FROM heirs"
    "  WHERE c.id = heirs.id AND heir IS NOT NULL RETURNING c.id, heir),"
    " unshelved AS (DELETE FROM passages WHERE message_id = ANY (array("
    "  SELECT m.id FROM passed JOIN messages m ON m.chat_id = passed.id))),"
    " unindexed AS (DELETE FROM indexed_chats USING passed WHERE chat_id = id),"
    " unshared AS (DELETE FROM shares USING passed WHERE (subject_id, user_id) = (id, heir))"
    " SELECT heir, 'A chat that you wrote in' AS what, '/chats/' || id AS path FROM passed";

static bool pass(Db *db, const char *sql, const char *user_id, GError **error)
{
    g_autoptr(PGresult) passed = db_query(db, sql, DB_ARGS(user_id), error);
    for (int row = 0; row < PQntuples(passed); row++) {
        g_autofree char *news = g_strdup_printf("%s is now yours, because its owner was erased.",
                                                row_text(passed, row, "what"));
        if (!notification_add(db, row_text(passed, row, "heir"), news,
                              row_text(passed, row, "path"), error))
            return false;
    }
    return passed != NULL;
}

bool bequeath(Db *db, const char *user_id, GError **error)
{
    return pass(db, pass_rooms, user_id, error) && pass(db, pass_projects, user_id, error) &&
           pass(db, pass_workflows, user_id, error) && pass(db, pass_chats, user_id, error);
}
