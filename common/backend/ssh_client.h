/* ssh_client.h - Runs OpenSSH's client, which reads nobody's configuration and trusts one host key.
 *
 * Any thread may call; calls block, for a bounded time. Failures name the cause for an admin.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *host;
    int port;
    const char *user;
    const char *host_key; /* "TYPE BASE64" */
    const char *private_key;
} SshLogin;

/* Makes a key pair. Caller frees both. */
bool ssh_make_key(char **private_key, char **public_key, GError **error);

/* Runs a command of covey-backend, and returns its answer, which the caller frees. */
char *ssh_ask(const SshLogin *login, const char *command, const GString *input, GError **error);

typedef struct Tunnel Tunnel;

/* Carries connections to a socket of that host for as long as the command runs, which must end
 * with its input. So no tunnel outlives this process. */
Tunnel *tunnel_open(const SshLogin *login, const char *far_socket, const char *command,
                    GError **error);

/* Its near end, as internal_start() takes it. Caller frees. */
char *tunnel_url(const Tunnel *tunnel);

void tunnel_close(Tunnel *tunnel);
