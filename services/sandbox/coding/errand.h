/* errand.h - One turn of a coding agent, which goes on whether or not anyone is following it.
 *
 * Any thread may call. A thread of its own makes the turn's requests.
 */
#pragma once

#include "common/sandbox/folder.h"
#include "services/sandbox/coding/minutes.h"

typedef struct Errand Errand;

/* order is as operations.c has it. Does not wait. */
Errand *errand_start(const Folder *folder, json_t *order, GError **error);
Errand *errand_ref(Errand *errand);
void errand_unref(Errand *errand);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errand, errand_unref)

/* As minutes_decide(), and tells the agent. */
void errand_decide(Errand *errand, const char *call_id, const char *refusal);

/* Answers the command_question that was last read, if any. Each is read only once, since answering
 * it may send a message; if answer is NULL, the command is told that its outcome is unknown. */
void errand_answer(Errand *errand, const char *answer);

/* Waits that long for news. Returns what minutes_read() does, with the id of the session once there
 * is one, any command_question (services/sandbox/questions.h) and, after the last record, end:
 * {reason} or {error, has_started}. */
json_t *errand_read(Errand *errand, const Bookmark *bookmark, int64_t wait_ms, GError **error);

/* Asks the agent to stop, unless the turn has ended. When it has, its process is ended too. */
void errand_cancel(Errand *errand);

/* Ends its process at once, unless the turn has ended. */
void errand_kill(Errand *errand);

/* Waits that long for the turn's end, and for its process to have gone if that is not kept. */
bool errand_await(Errand *errand, int64_t wait_ms);
