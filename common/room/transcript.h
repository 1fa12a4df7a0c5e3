/* transcript.h - The room_messages and room_reactions tables. Nothing here checks who is a member.
 */
#pragma once

#include "common/work/graph.h"

typedef struct {
    const char *kind; /* person, agent or notice */
    const Origin *origin;
    const char *text;
    const char *agent_id; /* from here on, all may be NULL or 0 */
    const char *chat_id;
    int64_t reply_to;
    const char *dedupe_key;
} RoomMessage;

/* Gives its number, or 0 with error set. */
int64_t transcript_add(const Graph *room, const RoomMessage *message, GError **error);

/* After the commit, tells the open pages of the room's people. */
void room_hint(Db *db, const char *room_id);

typedef struct {
    const char *room_id;
    int64_t number;
    const char *emoji;
    const char *person_id;
    const char *agent_id;        /* if it is an agent's, on that person's behalf */
    const char *conversation_id; /* if only that one's messages are in sight */
    bool removes;
} Reaction;

/* A DbBody, for a Reaction. */
bool transcript_react(Db *db, void *reaction, GError **error);

/* The latest messages between two numbers, as an agent is shown them. */
typedef struct {
    const char *room_id;
    const char *conversation_id; /* if only that one's are in sight */
    const char *except_chat_id;  /* if its own answers are to be left out */
    int64_t after;
    int64_t before;
    int limit;
    size_t max_bytes; /* it goes no further back than this, and cuts a message that is longer */
} Passage;

bool transcript_recite(Db *db, const Passage *passage, GString *out, GError **error);
