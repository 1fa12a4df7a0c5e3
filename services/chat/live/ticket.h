/* ticket.h - Counts each person's event streams, so that nobody takes all of nginx's connections.
 */
#pragma once

#include "common/api/request.h"

typedef struct {
    Id person;
    json_t *open_runs; /* what its stream begins with, if anything; owned */
} Ticket;

/* Fails with APP_ERROR_TOO_MANY. Any thread may call either. */
Ticket *ticket_new(const Request *request, GError **error);
void ticket_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ticket, ticket_free)
