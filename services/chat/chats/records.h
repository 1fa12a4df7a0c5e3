/* records.h - The records that several of this service's operations return. */
#pragma once

#include "common/api/shape.h"
#include "common/chat/run.h"

#define USD_FIELDS                                                                                 \
    { "usd", FIELD_NUMBER, .about = "What its model calls have cost." },                           \
    {                                                                                              \
        "unpriced", FIELD_BOOLEAN, .about = "True if usd leaves out a model with no known price."  \
    }

extern const Shape attachment_shape;
extern const Shape message_shape;
extern const Shape run_shape;
extern const Shape ticket_shape;

json_t *ticket_record(const RunTicket *ticket);
