/* chat_index.h - Puts the words of a person's messages into the index, once that person searches.
 *
 * So a turn does nothing for it, and people who never search have no index. A message leaves the
 * index with its own row.
 */
#pragma once

/* Starts that in the background, and returns at once. Any thread may call. */
void chat_index_refresh(const char *person_id);

void chat_index_start(void);
void chat_index_stop(void);
