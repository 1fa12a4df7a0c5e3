/* engine.h - Calls a container engine by Docker's API, over a local socket or mutual TLS. */
#pragma once

#include "common/http.h"
#include "common/json.h"

#define ENGINE_SOCKET_PREFIX "unix://"

typedef struct {
    const char *url; /* an HTTPS origin, or the prefix above and a path */
    HttpTrust trust;
    char version[16]; /* what paths begin with, once engine_greet() has asked */
} Engine;

/* These block. A refusal has the engine's own message, and is APP_ERROR_NOT_FOUND or
 * APP_ERROR_CONFLICT where its status says so. */

/* Comes before the others. */
bool engine_greet(Engine *engine, GError **error);

/* body may be NULL. Returns a new reference, which is null if the answer has no body. */
json_t *engine_call(const Engine *engine, const char *method, const char *path, const json_t *body,
                    GError **error);

/* For an answer that is not JSON. Caller frees. */
char *engine_get_text(const Engine *engine, const char *path, GError **error);
