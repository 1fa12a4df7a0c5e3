/* sweep.h - Makes up for lost announcements, and clears up after deleted graphs. */
#pragma once

#include "common/db/db.h"

/* Announces each graph that has something to do. */
bool graph_sweep(Db *db, GError **error);

/* The same for unwanted nodes that are not under way. That can be done seldom: they cannot start,
 * and there may be thousands to ask, waiting for people. */
bool graph_sweep_idle(Db *db, GError **error);

/* Deletes the chats of graphs and nodes that are gone. */
bool graph_sweep_chats(Db *db, GError **error);
