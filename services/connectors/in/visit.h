/* visit.h - One event from the inbox, inside the transaction that deals with it. */
#pragma once

#include "common/chat/run.h"
#include "services/connectors/in/senders.h"

typedef struct Visit {
    Db *db;
    const Bot *bot;
    const char *conversation_id;
    const json_t *event; /* has the fields of an Inbound */
    Sender sender;

    Id agent; /* "" if the connector has none that its owner may use */
    Id chat;  /* "" until the conversation has one with that agent and this owner */
    Id chat_owner;
    Id room; /* if set, it takes the place of the agent and the chat */
} Visit;

/* Finds the sender and locks the conversation, making either if it is new. */
bool visit_begin(Visit *visit, GError **error);

static inline bool visit_is_in_group(const Visit *visit)
{
    return json_get_bool(visit->event, "is_group");
}

/* Answers the event, with Markdown. */
void visit_reply(const Visit *visit, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sends the sender's message to the conversation's chat, making that if need be. Of the request,
 * only what is said is filled in. */
bool visit_ask(Visit *visit, RunRequest request, GError **error);

/* The conversation's next message begins a new chat. */
void visit_leave_chat(const Visit *visit);
