/* person.h - Whoever a waiting run turns to, for an approval or an answer. */
#pragma once

#include "cli/client.h"
#include "cli/editor.h"
#include "cli/reply.h"

typedef enum {
    PERSON_ABSENT, /* a script: the agent is told no, so that nothing hangs */
    PERSON_AT_TERMINAL,
    PERSON_AT_INBOX, /* decides somewhere else, and is waited for */
} Whereabouts;

typedef struct {
    Whereabouts whereabouts;
    Editor *editor; /* made when it is first needed, unless the owner has put one here */
} Person;

/* At the terminal, Ctrl-C and Ctrl-D give APP_ERROR_CANCELLED from both of these. */

/* Sees to the approval that the run waits for. */
bool person_approve(Person *person, Client *client, const Reply *reply, GError **error);

/* Sets *answer to a new string to send, or leaves it if there is nothing to send. */
bool person_answer(Person *person, const Reply *reply, char **answer, GError **error);

void person_clear(Person *person);
