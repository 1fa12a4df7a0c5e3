/* questions.h - Carries a command's questions to its caller, and the answers back, one at a time.
 *
 * A question leaves as a line of the response that the caller is waiting for: {question,
 * answer_to}. The answer comes as a request of its own, so the sandbox still calls nobody.
 */
#pragma once

#include "common/json.h"

typedef struct Questions Questions;

/* Sends such a line on its way, from a thread of the questions' own. False if nobody would hear. */
typedef bool (*QuestionCarrier)(json_t *line, void *data);

/* Borrows the listener. Questions that share one response are limited in number and total size. */
Questions *questions_open(int listener, bool is_limited, QuestionCarrier carry, void *data,
                          GError **error);

/* Call once nothing of the command is left. */
void questions_close(Questions *questions);

/* An answer that says why there is none. */
GBytes *questions_refusal(const char *reason);

/* Any thread may call. An answer that nothing waits for is dropped: its command has ended. */
void questions_answer(const char *answer_to, GBytes *answer);
