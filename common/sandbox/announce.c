#include "common/sandbox/announce.h"

#include "common/db/rows.h"
#include "common/hint.h"
#include "common/redis/bus.h"

void folder_hint(Db *db, const char *kind, const char *folder_id)
{
    g_autoptr(PGresult) people = db_query(
        db,
        "WITH holder AS (SELECT id, owner_id, team_access FROM projects"
        "  WHERE id = coalesce((SELECT project_id FROM worktrees WHERE id = $1), $1)"
        "  UNION ALL SELECT id, owner_id, team_access FROM chats WHERE id = $1"
        "  UNION ALL SELECT id, id, 'none' FROM users WHERE id = $1)"
        " SELECT CASE WHEN team_access = 'none' THEN owner_id END AS id FROM holder"
        " UNION ALL SELECT user_id FROM shares, holder WHERE subject_id = holder.id AND team_access = 'none'",
        DB_ARGS(folder_id), NULL);
    for (int row = 0; row < PQntuples(people); row++)
        hint_now(kind, row_text(people, row, "id") ?: BUS_EVERYONE, folder_id);
}

void folder_announce(Db *db, const char *folder_id)
{
    folder_hint(db, "folder", folder_id);
}
