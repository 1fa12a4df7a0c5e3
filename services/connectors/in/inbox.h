/* inbox.h - The inbox table: what platforms have sent, from before it is acknowledged. */
#pragma once

#include "services/connectors/bot.h"

/* The subject is a conversation with something new, and the owner its connector. */
#define NEWS_INBOX "inbox"

/* Whether a message is meant for the bot. */
typedef enum {
    MEANT_SURELY,   /* a DM, a mention, a reply to the bot, a command or a button */
    MEANT_IF_KNOWN, /* only in a conversation that began with the bot, such as its thread */
    MEANT_IF_ALBUM, /* only if another message of its album is */
} Meant;

/* A person's message or press of a button. Bots' messages, edits and joins are never added. */
typedef struct {
    const char *key;          /* the same for every copy of this event, and for no other event */
    const char *conversation; /* the same for all of one DM, thread or topic */
    const json_t *address;    /* where answers go, in the platform's own terms */
    bool is_group;            /* anyone but the sender can read it */
    bool is_called_in;        /* if this is the first that the bot hears there, others began it */
    Meant meant;
    const char *sender_id;

    const char *sender_name; /* from here on, all may be NULL */
    const char *message_id;  /* its own, or that of the message that had the button */
    const char *text; /* as the model should read it, less the bot's mention; "/new" is a command */
    const json_t *files;   /* [{name, ...}], for Platform.download() */
    const char *album;     /* the same for messages that were sent as one */
    const char *button;    /* the value of the one that was pressed */
    const json_t *context; /* what the platform needs to answer this very command or button */
} Inbound;

/* Commits the event, unless it has come before. One that lacks a part is dropped, since sending it
 * again would not help. So this fails only when the database does. */
bool inbox_add(Db *db, const Bot *bot, const Inbound *inbound, GError **error);

/* A conversation goes on under a new name and address, with the same chat. Telling twice is
 * harmless. */
bool inbox_move_conversation(Db *db, const Bot *bot, const char *from, const char *to,
                             const json_t *address, GError **error);
