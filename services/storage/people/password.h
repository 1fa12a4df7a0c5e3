/* password.h - Argon2id. Each call takes 64 MiB and tens of milliseconds, so few run at once; do
 * not call inside a transaction. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Caller frees. */
char *password_hash(const char *password, GError **error);

/* With no hash this is false and takes as long, so timing does not tell who has an account. */
bool password_matches(const char *password, const char *hash);

/* Any other use of Argon2id goes between these, and so counts towards the same limit. */
void password_enter(void);
void password_leave(void);
