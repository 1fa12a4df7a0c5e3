/* minutes.h - Writes down a coding agent's turn as a chat's messages.
 *
 * An agent runs calls side by side and speaks while they run. A chat only grows, and each call's
 * result follows it. So one call is open at a time, and the others wait their turn. If the agent
 * speaks or asks meanwhile, the open one gets a result that says so, and is entered again when it
 * has ended.
 *
 * Records are numbered, and kept until a reader asks for later ones. One is a reply, {text,
 * reasoning, call: {id, name, arguments}?}, or a result, {call_id, tool, text, is_error, details,
 * writes?}. What has been said since the last reply is the draft. Use it from one thread at a time.
 */
#pragma once

#include "common/json.h"

typedef struct Minutes Minutes;

Minutes *minutes_new(int64_t first_number);
void minutes_free(Minutes *minutes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Minutes, minutes_free)

/* Takes a `session/update` or a `session/request_permission`; false for any other message. */
bool minutes_hear(Minutes *minutes, const json_t *message);

/* Whether it holds more than a well-behaved agent could make it. */
bool minutes_overflow(const Minutes *minutes);

/* Settles the question about this call; refusal is NULL to allow it. Returns the response for the
 * agent, or NULL if that is not the open question. */
json_t *minutes_decide(Minutes *minutes, const char *call_id, const char *refusal);

/* Gives the open call a result, and enters those that are done unless it has overflowed. Returns
 * the responses that its unanswered questions are owed. */
json_t *minutes_close(Minutes *minutes);

/* How much a reader has had: the records before a number, and so many bytes of the draft. */
typedef struct {
    int64_t number;
    size_t text_at;
    size_t reasoning_at;
} Bookmark;

/* The first is true of any news, and the second of any but more of the draft. */
bool minutes_have_news(const Minutes *minutes, const Bookmark *bookmark);
bool minutes_are_urgent(const Minutes *minutes, const Bookmark *bookmark);

/* Returns {records}, or if there are none {text, reasoning, question: {id, name, arguments}?,
 * is_writing}, the last if a call that changes files is running beside the open one. NULL if the
 * bookmark is at records that are gone or not yet made. */
json_t *minutes_read(Minutes *minutes, const Bookmark *bookmark);
