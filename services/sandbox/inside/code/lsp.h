/* lsp.h - A language server's process, and the messages to and from it.
 *
 * A wait that passes its deadline fails with APP_ERROR_CONFLICT, and leaves the server at its work.
 * After APP_ERROR_UPSTREAM it is of no more use.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

typedef struct Lsp Lsp;

/* The notification is borrowed. */
typedef void (*LspListener)(const json_t *notification, void *data);

Lsp *lsp_start(const char *const *argv, LspListener listen, void *data, GError **error);

/* Kills it, with all that it started. */
void lsp_free(Lsp *lsp);

bool lsp_has_ended(const Lsp *lsp);

/* Takes params. It is sent during the next wait. */
void lsp_notify(Lsp *lsp, const char *method, json_t *params);

/* Takes params, and returns the result. */
json_t *lsp_ask(Lsp *lsp, const char *method, json_t *params, int64_t deadline, GError **error);

/* Waits until something has been sent or heard. */
bool lsp_wait(Lsp *lsp, int64_t deadline, GError **error);
