/* seat.h - On what terms a coding agent works for one person in one chat.
 *
 * A seat has its own process, home, session and relay, so nothing of it serves anybody else.
 */
#pragma once

#include "services/chat/turn/turn_state.h"

typedef struct {
    Id id;
    bool read_only;
    bool network;
    char mark[sizeof CODING_MARK + sizeof(Id) + 2]; /* names all that, for Run.progress */
} Seat;

/* For the model in use, with the rights that the lineup now has. */
Seat seat_of(const Turn *turn);

bool seat_has_login(const Turn *turn);

/* Fails if it has a subscription's login that may not be used here. */
bool seat_check(Turn *turn, GError **error);
