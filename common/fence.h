/* fence.h - Marks text from outside, so that a model can tell it from instructions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define UNTRUSTED_TAG "untrusted-"

/* Appends text between markers that say not to obey it. The markers hold a hash of the text, so
 * the text cannot hold them. */
void fence_append(GString *out, const char *text);

/* The same for an agent's result. If it has read nothing from outside, the markers show that, so
 * that whoever is handed the result does not count as having done so either. */
void fence_append_result(GString *out, const char *text, bool has_read_outside);

/* Whether a message holds a fence other than those. */
#define SQL_HOLDS_OUTSIDE_TEXT "text ~ '</?" UNTRUSTED_TAG "(?!agent-[\\w-]{16}>)'"

/* For fence_append_result(), of the chat that did the work. True if that is gone. */
#define SQL_HAS_READ_OUTSIDE(chat)                                                                 \
    " NOT EXISTS (SELECT FROM chats doer JOIN agents ON agents.id = doer.agent_id"                 \
    " WHERE doer.id = " chat " AND NOT EXISTS (SELECT FROM messages WHERE chat_id = doer.id"       \
    "  AND (" SQL_HOLDS_OUTSIDE_TEXT " OR network AND tool ~ '^(shell|terminal_|coding_)')))"      \
    " AS has_read_outside"
