/* approval.h - The approvals table. It changes only while the chat is locked. */
#pragma once

#include "common/chat/chat.h"

#define APPROVAL_COLUMNS                                                                           \
    "id, run_id, chat_id, call_id, tool, arguments, status, always, reason, created_at,"           \
    " expires_at, decided_at"

typedef struct {
    const char *call_id;
    const char *tool;
    const json_t *arguments;
} NewApproval;

typedef struct {
    bool allow;
    bool always;        /* also allow this tool in this chat from now on */
    const char *reason; /* may be NULL */
} Decision;

Id approval_open(Db *db, const Chat *chat, const char *run_id, int64_t turn,
                 const NewApproval *approval, int64_t milliseconds);

/* Ends the chat's pending approval, if there is one, as "expired" or "withdrawn". */
void approval_close(Db *db, const Chat *chat, const char *status);

/* Records the owner's decision and wakes the run. A second one is APP_ERROR_CONFLICT. Needs a
 * transaction. */
bool approval_decide(Db *db, const char *owner_id, const char *id, const Decision *decision,
                     GError **error);

/* Makes the chat ask again about the tools that were allowed for always. Needs a transaction. */
void approval_forget_always(Db *db, const char *owner_id, const char *chat_id);

/* The same for everyone, before a locked chat is given this agent, unless it has it already. */
void approval_forget_for_other_agent(Db *db, const char *chat_id, const char *agent_id);
