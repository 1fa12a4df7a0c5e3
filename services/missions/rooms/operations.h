/* operations.h - The API of rooms. */
#pragma once

#include "common/api/operation.h"
#include "common/work/graph.h"

extern const Operation room_operations[];
extern const Operation room_message_operations[];

/* To anyone who is not in the room of the request's path, these say that there is none. */
bool room_check_member(Request *request, GError **error);
bool room_lock(Request *request, Graph *room, GError **error);
