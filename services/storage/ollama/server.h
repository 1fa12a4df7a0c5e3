/* server.h - Ollama's own API, which stands beside the /v1 that a provider's base_url names.
 *
 * Any thread may call. What the server or the network does wrong is APP_ERROR_UPSTREAM.
 */
#pragma once

#include "common/endpoint.h"
#include "common/http.h"

/* A model's name as Ollama lists it: with its tag, and without the default registry. Takes the
 * command that Ollama's library offers to copy, too. Caller frees. */
char *ollama_name(const char *typed, GError **error);

/* Returns a new array of {model, bytes, parameters, quantization}. */
json_t *ollama_list(const Endpoint *endpoint, GError **error);

/* One that is not there is APP_ERROR_NOT_FOUND. */
bool ollama_remove(const Endpoint *endpoint, const char *model, GError **error);

/* Ollama stops the download when this transfer ends, and keeps what it has for the next. */
HttpTransfer *ollama_pull(const Endpoint *endpoint, const char *model, Cancel *cancel);

/* Fails with the error in an answer, which may be NULL or not Ollama's at all. */
bool ollama_fail(const json_t *answer, GError **error);
