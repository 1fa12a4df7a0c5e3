/* operations.h - The operations on webhooks in both directions, and what they share. */
#pragma once

#include "common/api/operation.h"
#include "services/connectors/webhooks/signing.h"

extern const Operation webhook_operations[];
extern const Operation receipt_operations[];
extern const Operation subscription_operations[];

#define GIVEN_SECRET_FIELD                                                                         \
    {                                                                                              \
        "secret", FIELD_SECRET, .optional = true, .max = 1000,                                     \
                                .about = "The signing secret; by default, a new one."              \
    }

/* Of a record whose secret has just been made or replaced. */
#define SHAPE_WITH_SECRET(record, ...)                                                             \
    {                                                                                              \
        .name = record "WithSecret", .whole = true,                                                \
        .fields = FIELDS(__VA_ARGS__, { "secret", FIELD_TEXT,                                      \
                                        .about = "The signing secret. It is not shown again." })   \
    }

extern const Shape rotation_input;

/* The secrets that a request with a GIVEN_SECRET_FIELD, or a rotation_input, asks for. replaced is
 * what its record holds now, sealed; it may be NULL. */
json_t *secrets_from_request(const Request *request, Scheme scheme, const char *replaced,
                             GError **error);

/* Adds the secret to a record, which may be NULL, and returns that. */
json_t *secrets_show(json_t *record, const json_t *secrets);

/* A request's `events` as JSON text, to be freed; NULL if it has none. */
char *events_from_request(const Request *request);
