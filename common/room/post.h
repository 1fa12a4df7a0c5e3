/* post.h - Says something in a locked room, and adds a node for each answer that it calls for.
 *
 * Such a node's data is {asked, cause, hop}: the message that it answers, the person's message that
 * began its chain, and its place in that chain, from 1.
 */
#pragma once

#include "common/room/transcript.h"

enum { MAX_ROOM_AGENTS = 20, MAX_ROOM_PEOPLE = 100, MAX_ANSWERS_A_MESSAGE = 50 };

/* A person's message. Gives its number, which is the first one's if its key has been used, or 0
 * with error set. It does not check that they are a member. */
int64_t room_post(const Graph *room, const RoomMessage *message, GError **error);

/* An agent's message, from a node with that data. */
bool room_post_answer(const Graph *room, const RoomMessage *message, const json_t *data,
                      GError **error);

/* A notice, which also goes to its origin's conversation. Only the room is told the detail, which
 * may be NULL: it may quote a provider, or name a person's spending. */
bool room_notify(const Graph *room, const Origin *origin, const char *text, const char *detail,
                 GError **error);
