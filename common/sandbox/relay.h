/* relay.h - How a program in the sandbox calls a model without holding a key.
 *
 * It speaks its vendor's HTTP API to MODEL_RELAY_URL. The sandbox keeps each request until the
 * worker that follows the program takes it, and that worker sends the response back in pieces.
 */
#pragma once

#include <glib.h>

#define MODEL_RELAY_PORT 3129
#define MODEL_RELAY_URL "http://localhost:" G_STRINGIFY(MODEL_RELAY_PORT)

/* For programs that insist on one. The connection is the only proof of who calls. */
#define MODEL_RELAY_KEY "covey-relay"

enum { RELAY_MAX_BODY_MIB = 32, RELAY_MAX_BODY_BYTES = RELAY_MAX_BODY_MIB << 20 };

/* The start of a response, to which headers and an empty line are added. */
GString *relay_response_new(int status);

/* A whole response that reports an error, in a form that each vendor's client reads. */
GString *relay_refusal_new(int status, const char *message);
