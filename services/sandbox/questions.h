/* questions.h - Carries a command's questions to its caller, and the answers back, one at a time.
 *
 * A question leaves as a line of the response that the caller is waiting for: {question,
 * answer_to}. The answer comes as a request of its own, so the sandbox still calls nobody.
 */
#pragma once

#include "services/sandbox/caller.h"

typedef struct Questions Questions;

/* Borrows the listener. Nobody else may use the caller until they are closed. */
Questions *questions_open(int listener, Caller *caller, GError **error);

/* Call once nothing of the command is left. */
void questions_close(Questions *questions);

/* Any thread may call. An answer that nothing waits for is dropped: its command has ended. */
void questions_answer(const char *answer_to, GBytes *answer);
