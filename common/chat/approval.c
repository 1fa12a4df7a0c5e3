#include "common/chat/run_state.h"

Id approval_open(Db *db, const Chat *chat, const char *run_id, int64_t turn,
                 const NewApproval *approval, int64_t milliseconds)
{
    Id id = id_new();
    g_autofree char *arguments = json_format(approval->arguments);
    db_defer(db,
             "INSERT INTO approvals (id, owner_id, chat_id, turn, run_id, call_id, tool, arguments,"
             " expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, in_ms($9))",
             DB_ARGS(id.text, chat->person.text, chat->id.text, DB_INT(turn), run_id,
                     approval->call_id, approval->tool, arguments, DB_INT(milliseconds)),
             NULL);
    return id;
}

void approval_close(Db *db, const Chat *chat, const char *status)
{
    db_defer(db,
             "UPDATE approvals SET status = $2, decided_at = now()"
             " WHERE chat_id = $1 AND status = 'pending'",
             DB_ARGS(chat->id.text, status), NULL);
}

static PGresult *read_approval(Db *db, const char *owner_id, const char *id, GError **error)
{
    return db_query_one(db,
                        "SELECT run_id, CASE WHEN status = 'pending' AND expires_at < now()"
                        " THEN 'expired' ELSE status END AS status"
                        " FROM approvals WHERE owner_id = $1 AND id = $2",
                        DB_ARGS(owner_id, id), "approval", error);
}

static bool check_pending(Db *db, const char *owner_id, const char *id, GError **error)
{
    g_autoptr(PGresult) approval = read_approval(db, owner_id, id, error);
    if (!approval)
        return false;

    const char *status = row_text(approval, 0, "status");
    if (g_str_equal(status, "expired"))
        return fail(error, APP_ERROR_CONFLICT, "That request has expired. Ask the agent again.");
    return g_str_equal(status, "pending") ||
           fail(error, APP_ERROR_CONFLICT, "That request was already %s.", status);
}

bool approval_decide(Db *db, const char *owner_id, const char *id, const Decision *decision,
                     GError **error)
{
    RunState state;
    g_autoptr(PGresult) unlocked = read_approval(db, owner_id, id, error);
    if (!unlocked || !run_lock(db, owner_id, row_text(unlocked, 0, "run_id"), &state, error) ||
        !check_pending(db, owner_id, id, error))
        return false;

    db_defer(db,
             "UPDATE approvals SET status = $2, always = $3, reason = $4, decided_at = now()"
             " WHERE id = $1",
             DB_ARGS(id, decision->allow ? "allowed" : "refused",
                     DB_BOOL(decision->allow && decision->always), decision->reason),
             NULL);
    run_wake(db, &state);
    chat_save(db, &state.chat);
    return true;
}

void approval_forget_always(Db *db, const char *owner_id, const char *chat_id)
{
    chat_lock(db, chat_id);
    db_defer(db,
             "UPDATE approvals SET always = false WHERE owner_id = $1 AND chat_id = $2 AND always",
             DB_ARGS(owner_id, chat_id), NULL);
}

void approval_forget_for_other_agent(Db *db, const char *chat_id, const char *agent_id)
{
    db_defer(db,
             "UPDATE approvals SET always = false WHERE chat_id = $1 AND always"
             " AND (SELECT agent_id FROM chats WHERE id = $1) IS DISTINCT FROM $2",
             DB_ARGS(chat_id, agent_id), NULL);
}
