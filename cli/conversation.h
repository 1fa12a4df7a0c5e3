/* conversation.h - One chat, a turn at a time: what `covey run` and `covey chat` share.
 *
 * Once the server has answered, every step outlasts a restart of it, and a message is never sent
 * twice. Ctrl-C cancels the run at hand and gives APP_ERROR_CANCELLED.
 */
#pragma once

#include "cli/person.h"

#define MODE_CHOICES "general, build, plan or debug"

typedef struct {
    Client *client;
    Person person;          /* absent, unless the owner says otherwise */
    char *project_id;       /* where new chats work, or NULL */
    const char *mode;       /* of new chats, or NULL */
    char *agent_id;         /* whom a new chat is with */
    char *chat_id;          /* NULL until a new chat's first message */
    json_t *attachment_ids; /* for the next message */
} Conversation;

/* Uses the current credentials, and takes over SIGINT; a process has one. */
Conversation *conversation_new(GError **error);

/* The next message starts a chat with this agent. */
void conversation_start(Conversation *conversation, const char *agent_id);

/* New chats work in the project with this name or id; NULL is none. */
bool conversation_use_project(Conversation *conversation, const char *name, GError **error);

/* Puts the chat at hand, if it has begun, and new ones into the mode with this name. NULL leaves
 * them as they are. */
bool conversation_use_mode(Conversation *conversation, const char *name, GError **error);

/* The next message continues the chat with this id or title, or it is a WORKSPACE_ERROR. */
bool conversation_continue(Conversation *conversation, const char *name, GError **error);

/* Uploads a file, or an array of them (or NULL), to go with the next message. */
bool conversation_attach(Conversation *conversation, const char *path, GError **error);
bool conversation_attach_all(Conversation *conversation, const json_t *paths, GError **error);

/* The chat's latest page of messages, as a new reference. */
json_t *conversation_latest(Conversation *conversation, int limit, GError **error);

/* These follow a run to its end, and return true if it completed. The run is for a message, for a
 * failed run's message sent again, for a summary, or one that a page of messages shows waiting. */
bool conversation_say(Conversation *conversation, const char *text, Reply *reply, GError **error);
bool conversation_retry(Conversation *conversation, const char *run_id, Reply *reply,
                        GError **error);
bool conversation_compact(Conversation *conversation, Reply *reply, GError **error);
bool conversation_rejoin(Conversation *conversation, const json_t *page, json_t *run, Reply *reply,
                         GError **error);

void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)
