#pragma once

#include "services/missions/graph/face.h"

extern const Face room_face;

/* Of the room $1. Every answer has a lane, and saying so lets an index find them. */
#define SELECT_OPEN_ANSWERS                                                                        \
    "SELECT * FROM nodes WHERE graph_id = $1 AND finished_at IS NULL AND lane IS NOT NULL"

/* Cancels those that such a query found. It fails if the query did. why may be NULL. */
bool room_cancel(const Graph *room, const PGresult *nodes, const char *why, GError **error);
