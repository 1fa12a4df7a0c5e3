/* sweep.h - Makes up for lost announcements, and clears up after deleted graphs. */
#pragma once

#include "common/db/db.h"

/* Announces each graph that has something to do. */
bool graph_sweep(Db *db, GError **error);

/* Deletes the chats of graphs and nodes that are gone. */
bool graph_sweep_chats(Db *db, GError **error);
