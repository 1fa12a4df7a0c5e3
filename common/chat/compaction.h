/* compaction.h - The compactions table: summaries that stand in for older messages. */
#pragma once

#include "common/chat/chat.h"

/* It covers the chat's history up to and including the message at this place. */
typedef struct {
    int64_t through_turn;
    int64_t through_version;
    const char *summary; /* one of these two is NULL */
    const char *error;
    int64_t tokens_left; /* roughly, in the next prompt; 0 without a summary */
} NewCompaction;

/* In a locked chat, at its current version. */
void compaction_add(Db *db, const Chat *chat, int64_t turn, const NewCompaction *compaction);
