/* conversation.h - One chat, a turn at a time: what `covey run` and `covey chat` share.
 *
 * Once the server has answered, every step outlasts a restart of it, and a message is never sent
 * twice. Ctrl-C cancels the run at hand and gives APP_ERROR_CANCELLED.
 */
#pragma once

#include "cli/client.h"
#include "cli/reply.h"

typedef struct {
    Client *client;
    char *agent_id;         /* whom a new chat is with */
    char *chat_id;          /* NULL until a new chat's first message */
    json_t *attachment_ids; /* for the next message */
} Conversation;

/* Uses the current credentials, and takes over SIGINT; a process has one. */
Conversation *conversation_new(GError **error);

/* The next message starts a chat with this agent. */
void conversation_start(Conversation *conversation, const char *agent_id);

/* The next message continues the chat with this id or title, or it is a WORKSPACE_ERROR. */
bool conversation_continue(Conversation *conversation, const char *name, GError **error);

/* Uploads a file, or an array of them (or NULL), to go with the next message. */
bool conversation_attach(Conversation *conversation, const char *path, GError **error);
bool conversation_attach_all(Conversation *conversation, const json_t *paths, GError **error);

/* The chat's latest page of messages, as a new reference. */
json_t *conversation_latest(Conversation *conversation, int limit, GError **error);

/* These send a message, or a failed run's message again, and follow its run to the end. They
 * return true if it completed. */
bool conversation_say(Conversation *conversation, const char *text, Reply *reply, GError **error);
bool conversation_retry(Conversation *conversation, const char *run_id, Reply *reply,
                        GError **error);

void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)
