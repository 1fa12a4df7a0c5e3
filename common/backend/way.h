/* way.h - How to reach one covey-sandbox. Once filled in, any number of threads may share a way. */
#pragma once

#include "common/backend/ssh_client.h"
#include "common/http.h"
#include "common/id.h"
#include "common/json.h"
#include "common/sandbox/patience.h"
#include "common/sandbox/signature.h"

/* It owns its members. */
typedef struct {
    char *url; /* as internal_start() takes it */
    char *pin; /* for HTTPS, as HttpTrust has it */
    char *key; /* signs the requests */
    Id store;
    Tunnel *tunnel; /* may be NULL */
} Way;

Way *way_new(const char *key, const Id *store);
Way *way_ref(Way *way);
void way_unref(Way *way);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Way, way_unref)

/* Signs the request, and starts it. The way must outlive the transfer. */
HttpTransfer *way_send(const Way *way, Signed request, Patience patience, Cancel *cancel);

/* Makes a request that has no body and is answered at once. Returns the answer as text, which the
 * caller frees, or fails with a cause for an admin to read. */
char *way_ask(const Way *way, const char *method, const char *path, GError **error);
