/* keyring.h - One person's secrets, for the length of one tool call.
 *
 * A value leaves only through keyring_fill(), and only for an origin that it is bound to.
 */
#pragma once

#include "common/db/rows.h"
#include "services/chat/web/escape.h"

#define PLACEHOLDER_START "{{secret:"

enum { MAX_FILLED_BYTES = 4 * 1024 * 1024 };

typedef struct Keyring Keyring;

Keyring *keyring_new(void);
Keyring *keyring_load(Db *db, const char *owner_id, GError **error);
void keyring_free(Keyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, keyring_free)

/* hosts is a list of origins, of which the keyring takes a reference. value is NULL if it could
 * not be opened. */
void keyring_add(Keyring *keyring, const char *name, const char *value, json_t *hosts);

/* Replaces each {{secret:NAME}} in text that is going to url. A failure never holds a value.
 * Caller frees. */
char *keyring_fill(const Keyring *keyring, GUri *url, const char *text, Escape escape,
                   GError **error);

/* Call before each request, so that even short secrets are scrubbed if they are bound to url's
 * host, on any port. */
void keyring_visit(Keyring *keyring, GUri *url);

/* Removes those, and every secret that is too long to guess. */
void keyring_scrub(const Keyring *keyring, GString *bytes);
