/* ssh.c - A covey-backend that Covey starts over SSH, and reaches through a forwarded socket. */
#include "common/backend/backend.h"
#include "common/settings.h"

/* Covey needs no terminal, agent or X11. sshd has no narrower right to forward a socket. */
#define KEY_OPTIONS "restrict,port-forwarding "
#define PLAIN_PATH "[A-Za-z0-9_./][A-Za-z0-9_./+@-]*"

enum { SSH_PORT = 22 };

/* Takes a line of a .pub file, of known_hosts or of ssh-keyscan. */
static bool clean_host_key(json_t *values, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\\d+)\\s+(AAAA[A-Za-z0-9+/]{40,}=*)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, json_get_text(values, "host_key"), 0, &match))
        return fail(error, APP_ERROR_INVALID,
                    "host_key must be the host's public key, such as ssh-ed25519 AAAA…, and not "
                    "its fingerprint.");
    g_autofree char *clean = g_match_info_expand_references(match, "\\1 \\2", NULL);
    json_object_set_new(values, "host_key", json_string(clean));
    return true;
}

static bool add_identity(json_t *values, GError **error)
{
    g_autofree char *private_key = NULL;
    g_autofree char *public_key = NULL;
    if (!ssh_make_key(&private_key, &public_key, error))
        return false;
    json_object_set_new(values, "private_key", json_string(private_key));
    json_object_set_new(values, "authorized_key",
                        json_sprintf(KEY_OPTIONS "%s", g_strchomp(public_key)));
    return true;
}

static bool prepare(json_t *values, GError **error)
{
    backend_default(values, "port", json_integer(SSH_PORT));
    backend_default(values, "user", json_string("covey-backend"));
    backend_default(values, "program", json_string("covey-backend"));
    return backend_expect(values, "host", "[A-Za-z0-9:][A-Za-z0-9_.:-]*",
                          "a name or an IP address, without a user or a port", error) &&
           backend_expect(values, "user", "[A-Za-z0-9_][A-Za-z0-9_.-]*", "an account's name",
                          error) &&
           backend_expect(values, "program", PLAIN_PATH, "a path without spaces or quotes",
                          error) &&
           clean_host_key(values, error) &&
           (json_object_get(values, "private_key") || add_identity(values, error));
}

static SshLogin login_of(const Backend *backend)
{
    return (SshLogin){
        .host = json_get_text(backend->settings, "host"),
        .port = (int)json_get_int(backend->settings, "port"),
        .user = json_get_text(backend->settings, "user"),
        .host_key = json_get_text(backend->settings, "host_key"),
        .private_key = json_get_text(backend->settings, "private_key") ?: "",
    };
}

/* Caller frees. */
static char *command_for(const Backend *backend, const char *verb)
{
    return g_strjoin(" ", json_get_text(backend->settings, "program"), verb, backend->id.text,
                     NULL);
}

/* Returns the path of its socket. The key goes as input, which other accounts cannot see. */
static char *start_sandbox(const Backend *backend, const SshLogin *login, GError **error)
{
    g_auto(GStrv) variables = g_environ_setenv(settings_list_limits(), "COVEY_SANDBOX_KEY",
                                               json_get_text(backend->settings, "key"), true);
    g_autoptr(GString) input = g_string_new(NULL);
    for (char **variable = variables; *variable; variable++)
        g_string_append_len(input, *variable, (gssize)strlen(*variable) + 1);

    g_autofree char *command = command_for(backend, backend->is_visited ? "visit" : "start");
    g_autofree char *socket = ssh_ask(login, command, input, error);
    if (socket && !g_regex_match_simple("\\A/" PLAIN_PATH "\\z", socket, 0, 0))
        return fail_null(error, APP_ERROR_UPSTREAM,
                         "The path of that account's home has characters that SSH cannot forward.");
    return g_steal_pointer(&socket);
}

static bool connect_to(const Backend *backend, Way *way, GError **error)
{
    const SshLogin login = login_of(backend);
    g_autofree char *socket = start_sandbox(backend, &login, error);
    g_autofree char *command = command_for(backend, "hold");
    way->tunnel = socket ? tunnel_open(&login, socket, command, error) : NULL;
    if (!way->tunnel)
        return false;

    way->url = tunnel_url(way->tunnel);
    g_autofree char *report = way_ask(way, "GET", "/sandbox/copy", error);
    if (!report)
        g_prefix_error(error, "Covey can log in. Does that sshd allow forwarding, as it does by "
                              "default (AllowTcpForwarding, AllowStreamLocalForwarding)? ");
    return report != NULL;
}

static bool stop(const Backend *backend, GError **error)
{
    const SshLogin login = login_of(backend);
    g_autofree char *command = command_for(backend, "stop");
    g_autoptr(GString) nothing = g_string_new(NULL);
    g_autofree char *answer = ssh_ask(&login, command, nothing, error);
    return answer != NULL;
}

const BackendKind backend_ssh = {
    .name = "ssh",
    .title = "SSH",
    .about =
        "Covey logs in to another machine and starts a sandbox there. No other port is needed.",
    .steps =
        (const BackendStep[]){
            { "On that machine, in a checkout of this version of Covey:",
              "sudo make install-backend" },
            { "Enter the host key that this prints there. Covey trusts no other.",
              "cat /etc/ssh/ssh_host_ed25519_key.pub" },
            { .text = "Saving makes a key for Covey. Add its line to the account's "
                      "~/.ssh/authorized_keys." },
            { 0 },
        },
    .required = (const char *const[]){ "host", "host_key", NULL },
    .optional = (const char *const[]){ "port", "user", "program", NULL },
    .prepare = prepare,
    .connect = connect_to,
    .stop = stop,
};
