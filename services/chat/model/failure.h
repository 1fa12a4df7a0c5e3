/* failure.h - Turns a provider's complaint into a MODEL_ERROR that a person can act on.
 *
 * What the provider said is quoted on one short line, less the key. All of these return false.
 */
#pragma once

#include "services/chat/model/model.h"

bool model_fail(GError **error, ModelError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For a response that is no reply: an error status, or a web page. */
bool failure_from_response(const Endpoint *endpoint, int status, const GString *body,
                           GError **error);

/* For an object that reports an error under a successful status. */
bool failure_from_event(const Endpoint *endpoint, const json_t *event, GError **error);

/* For an error of the HTTP client. A cancellation stays one. */
bool failure_from_transfer(const GError *cause, GError **error);

/* For a reply that the provider stopped under its content rules. */
bool failure_filtered(GError **error);
