/* chat.h - The chats table.
 *
 * Whoever changes a chat's runs or messages locks the chat first, numbers each change from its
 * version, and saves it. Every function here needs a transaction.
 */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"

/* Kinds of news on the bus, whose subject is the chat. */
#define NEWS_CHAT "chat" /* it was created or edited */
#define NEWS_CHAT_DELETED "deleted"
#define NEWS_MESSAGE "message" /* the body of these two is a change */
#define NEWS_RUN "run"
#define NEWS_PIECE "piece"         /* more of a reply that is being written */
#define NEWS_PIECE_OUT "piece-out" /* the same, of one that also goes to a chat platform */
#define NEWS_AGAIN "again"         /* asks its worker for all of that reply so far */

/* {folder, origin}: nobody wants what a run or a chat left running there. */
#define NEWS_ABANDONED "abandoned"

#define CHAT_MODES "general build plan debug"

#define ONLY_VIEWS "This chat is shared with you to view, not to take part."
#define CHAT_DELETED "The chat was deleted."
#define NO_AGENT "This chat's agent was deleted or is no longer shared. Give the chat another."

/* What one model call used. */
typedef struct {
    int64_t input_tokens;
    int64_t output_tokens;
    int64_t nano_usd;
    bool unpriced;
} Spend;

/* Whether chat `c` may hold messages or runs of anyone but its owner. A group's chat on a platform
 * is shared from birth, and a direct one is its sender's. */
#define SQL_OPEN_TO_OTHERS "c.was_shared"

/* A locked chat, and what chat_save() will write. */
typedef struct {
    Id id;
    Id person; /* for whom the change is made, who need not be the chat's owner */
    bool shared;
    int64_t version;
    const char *title; /* used if it has none yet */
    bool spoken_in;    /* moves it to the top of the list */
    Spend spend;
    int64_t context_used; /* 0 to leave it */
} Chat;

typedef struct {
    const char *owner_id;
    const char *agent_id;
    const char *parent_id; /* from here on, all may be NULL */
    const char *project_id;
    const char *title;
    const char *mode;
    const char *instructions;
    const char *api_name; /* if the owner has this agent's chat of that name, it is used instead */
    const char *connector_id; /* which may lend it the agent */
    const char *graph_id;     /* it is deleted after that graph of work */
    bool one_off;
    bool shared; /* for good, and so are its branches */
} NewChat;

/* Leaves the chat locked. An agent that the owner may not use is APP_ERROR_NOT_FOUND. */
bool chat_create(Db *db, const NewChat *new_chat, Chat *chat, GError **error);

/* Takes the lock with the next query, which therefore sees the chat as it stands. */
void chat_lock(Db *db, const char *id);

void chat_save(Db *db, const Chat *chat);

/* Has the sweep delete a chat that a graph made. id may be NULL. */
void chat_orphan(Db *db, const char *id);

/* Gives a locked chat the tools of a mission, and this title if it has none. */
void chat_note_mission(Db *db, const char *id, const char *title);

/* After the commit, tells everyone who can see the chat now. */
void chat_tell(Db *db, const char *kind, const char *id);

/* Call after changing who may see a locked chat. A NULL team_access is left as it is. */
void chat_set_sharing(Db *db, const char *id, const char *team_access);

/* What is NULL is left as it is. */
typedef struct {
    const char *title;
    const char *agent_id;
    const char *mode;
} ChatEdit;

/* These two are for the chat's owner alone. */
bool chat_edit(Db *db, const char *owner_id, const char *id, const ChatEdit *edit, GError **error);

/* Also stops its run, and deletes the attachments that no other chat uses. */
bool chat_delete(Db *db, const char *owner_id, const char *id, GError **error);

/* After the commit, says that the commands begun by the person's open runs in the chat, or by one
 * of them, are not wanted. Call it before they are cancelled. */
void chat_abandon_runs(Db *db, const Chat *chat, const char *run_id);

/* The same for what the person's finished runs, in any chat, may have left in the background. */
void chat_abandon_person(Db *db, const char *person_id);

/* If a coding agent has worked in the chat, the same for all that runs for it, and for everyone's
 * sessions there, in each folder that sharing may have had it in. */
void chat_abandon_sessions(Db *db, const char *id);

/* A row of MESSAGE_COLUMNS or RUN_COLUMNS as a change: {kind, version, draft, record}. */
json_t *chat_change(const char *kind, const PGresult *rows, int row);

/* Puts that change on the bus. */
void chat_publish(const char *kind, const PGresult *rows, int row);
