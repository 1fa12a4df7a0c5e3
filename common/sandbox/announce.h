/* announce.h - Tells open pages that a folder's files may have changed. */
#pragma once

#include "common/db/db.h"

/* Sends the hint `folder` to those who may open it. A failure loses only the hint. */
void folder_announce(Db *db, const char *folder_id);

/* The same for another kind of thing that belongs to the folder; see common/hint.h. */
void folder_hint(Db *db, const char *kind, const char *folder_id);
