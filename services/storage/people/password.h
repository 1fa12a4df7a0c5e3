/* password.h - Argon2id. Each call takes 64 MiB and tens of milliseconds, so few run at once; do
 * not call inside a transaction. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Caller frees. */
char *password_hash(const char *password, GError **error);

/* Fails if it cannot tell. With no hash nothing matches, and that takes as long, so timing does not
 * tell who has an account. */
bool password_compare(const char *password, const char *hash, bool *matches, GError **error);

/* Fails if there is no memory for a hash, which libsodium 1.0.18 reports as a mismatch. */
bool password_check_room(GError **error);

/* Any other use of Argon2id goes between these, and so counts towards the same limit. */
void password_enter(void);
void password_leave(void);
