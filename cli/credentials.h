/* credentials.h - Which server to call, and as whom.
 *
 * `covey login` keeps one address and its token in the XDG config folder, readable only by their
 * owner. COVEY_URL and COVEY_TOKEN win over them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *url;      /* scheme, host and port only */
    char *token;    /* NULL if there is none */
    char *token_id; /* NULL unless the token is the stored one */
} Credentials;

/* Reduces an address, as typed or pasted, to the form above. Without a scheme, this machine gets
 * http and any other https. Returns a new string, or NULL with APP_ERROR_INVALID. */
char *credentials_origin(const char *address, GError **error);

/* What is stored; all of it NULL if nothing is. */
Credentials *credentials_stored(GError **error);

/* What to use. The stored token is included only with the address it was made for. */
Credentials *credentials_current(GError **error);

bool credentials_store(const Credentials *credentials, GError **error);
bool credentials_forget(GError **error);

void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)
