#include "common/chat/chain.h"

#include "common/chat/undone.h"
#include "common/notification.h"

static bool tell_of_cut(Db *db, const PGresult *run, const char *what, GError **error)
{
    g_autofree char *path = g_strconcat("/chats/", row_text(run, 0, "chat_id"), NULL);
    g_autofree char *text = g_strdup_printf(
        "Agents had set one another going %d times in a row with no word from you, so Covey did not "
        "let them start %s.",
        MAX_CHAIN_DEPTH, what);
    return notification_remind(db, row_text(run, 0, "owner_id"), text, path, error);
}

bool chain_extend(Db *db, const PGresult *run, const char *what, int *depth, GError **error)
{
    *depth = (int)row_int(run, 0, "depth") + 1;
    return *depth <= MAX_CHAIN_DEPTH ||
           (tell_of_cut(db, run, what, error) &&
            fail(error, APP_ERROR_FORBIDDEN,
                 NOT_DONE ": agents have set one another going %d times in a row."
                          " The person has been told.",
                 MAX_CHAIN_DEPTH));
}

bool chain_depth_after(Db *db, const char *run_id, const char *what, int *depth, GError **error)
{
    *depth = 0;
    if (!run_id || !*run_id)
        return true;
    g_autoptr(PGresult) run =
        db_query_one(db, "SELECT owner_id, chat_id, depth, mission_id FROM runs WHERE id = $1",
                     DB_ARGS(run_id), "run", error);
    if (run && row_text(run, 0, "mission_id"))
        return fail(
            error, APP_ERROR_FORBIDDEN,
            "A mission may not start %s, which its caps would not cover. To go on later, use wait.",
            what);
    return run && chain_extend(db, run, what, depth, error);
}
