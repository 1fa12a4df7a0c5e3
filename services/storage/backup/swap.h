/* swap.h - The three schemas of a restore, and how they change places.
 *
 * The staged one has rows only inside the restore's transaction. Each schema's `installation` names
 * its store, so one commit swaps files and rows together.
 */
#pragma once

#include "common/installation.h"

typedef struct {
    char name[64];
    int64_t migration;         /* 0 if it is missing or empty; may be newer than this Covey's */
    Installation installation; /* zeroed if so */
} Schema;

typedef struct {
    Schema live;
    Schema displaced; /* what the last restore replaced */
    char staged[64];
} Schemas;

/* Inside a transaction, in the live schema. */
bool swap_look(PGconn *pg, Schemas *schemas, GError **error);

/* "3 people, 40 chats, …". Inside a transaction, whose schema it changes. Caller frees. */
char *swap_count_rows(PGconn *pg, const Schema *schema, GError **error);

/* Fails if the live schema holds what is not Covey's, which would be swapped away with it. */
bool swap_check_alone(PGconn *pg, const Schemas *schemas, GError **error);

/* Makes the staged one anew, and empty. */
bool swap_make_staged(PGconn *pg, const Schemas *schemas, GError **error);

/* These join the caller's transaction; the first two need maintenance. Run swap_tidy() after. */
bool swap_in_staged(PGconn *pg, const Schemas *schemas, GError **error);
bool swap_back(PGconn *pg, const Schemas *schemas, GError **error);
bool swap_drop(PGconn *pg, const Schema *schema, GError **error);

/* Takes a turn on a connection of its own, and deletes a staged schema, and the stores that are no
 * longer needed. */
bool swap_tidy(GError **error);
