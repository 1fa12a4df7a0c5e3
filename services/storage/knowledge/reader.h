/* reader.h - Takes queued documents, has the sandbox parse them, and indexes their text. */
#pragma once

#include "common/db/db.h"

void reader_start(void);
void reader_drain(void);

/* Puts a document that has text into the index. row has its id, owner_id, scope, project_id and
 * title, and is locked. */
void reader_index(Db *db, const PGresult *row, const char *text);
