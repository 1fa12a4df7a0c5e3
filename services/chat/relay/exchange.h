/* exchange.h - One call of a sandboxed program: checked, reserved, passed on, answered, settled. */
#pragma once

#include "services/chat/relay/client.h"
#include "services/chat/turn/lineup.h"

typedef struct {
    const Folder *folder;
    const RelayRequest *request;
    const Candidate *candidate;
    Meter meter; /* its own; wait_ms also bounds the call, and cancel ends it */
    Spend spend; /* set here */
} Exchange;

/* Either gives the program a response, which may be the provider's refusal, or fails without. */
bool exchange_serve(Exchange *exchange, GError **error);

/* Tells the program of that failure. */
void exchange_refuse(const Exchange *exchange, const GError *error);
