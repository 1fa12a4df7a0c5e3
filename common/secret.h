/* secret.h - Tokens, hashes and what the master key protects. Callers free every result. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Call once, before the rest. The key is 64 hexadecimal digits. */
bool secret_init(const char *master_key, GError **error);

/* prefix and 256 random bits, safe in a URL or header. */
char *secret_new_token(const char *prefix);

/* What is stored in a token's place. It is fast, so it is no good for passwords. */
char *secret_hash(const char *token);

/* A token that only the master key's holders can work out from its purpose. */
char *secret_derive(const char *purpose);

/* Compares in constant time. */
bool secret_equal(const char *a, const char *b);

/* Encrypts text for one record: it opens only with the same record_id. */
char *secret_seal(const char *text, const char *record_id);

/* NULL if it was altered, or sealed under another master key. */
char *secret_open(const char *sealed, const char *record_id);

/* The same two for an object. Here sealed may be NULL, which gives NULL. */
char *secret_seal_json(const json_t *value, const char *record_id);
json_t *secret_open_json(const char *sealed, const char *record_id);

/* The rest take master keys of their own, and need no secret_init(). */

char *secret_new_key(void);

/* Tells one key from another, and gives nothing of it away. NULL if it is not a key. */
char *secret_key_check(const char *master_key);

/* The same text under another key; NULL if it does not open. */
char *secret_reseal(const char *sealed, const char *record_id, const char *from, const char *to);
