/* remote.h - Passes git's requests on to one repository, and adds the credential.
 *
 * The command speaks plain HTTP to GIT_RELAY_URL. Only the two requests of a fetch, or those of a
 * push, are passed on, and each is made anew, so the command chooses no host, path or header name.
 */
#pragma once

#include "common/sandbox/sandbox.h"
#include "services/sandbox/proxy/client.h"
#include "services/sandbox/proxy/head.h"

#include <sys/socket.h>

/* Start with a zeroed one. */
typedef struct {
    char *path;    /* what follows the repository's address */
    GStrv headers; /* those to send on */
    bool has_body;
    int64_t length; /* of that body, or -1 if it comes in chunks */
} RemoteRequest;

void remote_request_clear(RemoteRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RemoteRequest, remote_request_clear)

/* Anything but a request of the permitted kind is APP_ERROR_FORBIDDEN. */
bool remote_request_parse(const Head *head, bool pushes, RemoteRequest *request, GError **error);

/* Why the proxy must not connect to this address for the remote, or NULL if it may. */
const char *remote_refusal(const SandboxRemote *remote, const struct sockaddr *address);

/* Either answers and returns true, or fails without having answered. unread is what the client has
 * sent after the head. */
bool remote_serve(const SandboxRemote *remote, const Head *head, const ProxyClient *client,
                  GString *unread, GError **error);
