#include "common/backend/ssh_client.h"

#include "common/cancel.h"
#include "common/descriptor.h"
#include "common/error.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Tells covey-backend's answer from whatever the account's shell prints as it starts. */
#define ANSWER_MARK "covey-backend: "
#define NEAR_SOCKET "./socket"

enum {
    PATIENCE_MS = 20 * 1000,
    MAX_OUTPUT_BYTES = 64 * 1024,
    MAX_ERROR_BYTES = 4096,
    CAUSE_CHARS = 400,
};

static const char *const options[] = {
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "HostKeyAlias=backend",
    "StrictHostKeyChecking=yes",
    "UpdateHostKeys=no",
    "GlobalKnownHostsFile=/dev/null",
    "LogLevel=ERROR",
    "ExitOnForwardFailure=yes",
    "IPQoS=none",
    "PreferredAuthentications=publickey",
};

/* The first row whose sign is in what ssh printed gives the cause. */
static const struct {
    const char *sign;
    AppError code;
    const char *cause;
} causes[] = {
    { "Host key verification failed", APP_ERROR_FORBIDDEN,
      "The host's key is not the one that was saved, so nothing was sent to it. If it has "
      "changed, enter the new one; if not, another machine is answering." },
    { "Permission denied (", APP_ERROR_FORBIDDEN,
      "The host refuses Covey's key. Add the backend's authorized key to that account's "
      "~/.ssh/authorized_keys." },
    { "not found", APP_ERROR_UPSTREAM,
      "covey-backend is not installed there, or not on that account's PATH." },
};

typedef struct {
    GPid pid;
    Descriptor output;
    Descriptor errors;
    Descriptor identity;
    Descriptor known_hosts;
} Client;

#define NO_CLIENT                                                                                  \
    {                                                                                              \
        0, -1, -1, -1, -1                                                                          \
    }

struct Tunnel {
    Client client;
    Descriptor input;
    Descriptor socket;
};

static void client_clear(Client *client)
{
    if (client->pid > 0 && kill(client->pid, SIGKILL) == 0)
        waitpid(client->pid, NULL, 0);
    descriptor_clear(&client->output);
    descriptor_clear(&client->errors);
    descriptor_clear(&client->identity);
    descriptor_clear(&client->known_hosts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

/* A private file in memory, which cannot grow. Returns -1 if there is none to be had. */
static int memory_file(const char *bytes, size_t length)
{
    g_auto(Descriptor) fd = memfd_create("ssh", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool is_ready = fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
                    pwrite(fd, bytes, length, 0) == (ssize_t)length &&
                    fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == 0;
    return is_ready ? g_steal_fd(&fd) : -1;
}

/* ssh closes the descriptors that it inherits, so it is shown ours. */
static void add_file(GStrvBuilder *arguments, const char *option, int fd)
{
    g_autofree char *text = g_strdup_printf("%s=/proc/%d/fd/%d", option, getpid(), fd);
    g_strv_builder_add_many(arguments, "-o", text, NULL);
}

static GStrv list_arguments(const Client *client, const SshLogin *login, const char *forward,
                            const char *command)
{
    g_autofree char *port = g_strdup_printf("%d", login->port);
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, "ssh", "-F", "none", "-T", "-p", port, "-l", login->user,
                            NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_strv_builder_add_many(arguments, "-o", options[i], NULL);
    add_file(arguments, "IdentityFile", client->identity);
    add_file(arguments, "UserKnownHostsFile", client->known_hosts);
    if (forward)
        g_strv_builder_add_many(arguments, "-L", forward, NULL);
    g_strv_builder_add_many(arguments, "--", login->host, command, NULL);
    return g_strv_builder_end(arguments);
}

typedef struct {
    const char *command;
    int input;
    const char *forward; /* these two may be NULL */
    const char *folder;
} Errand;

static bool start(Client *client, const SshLogin *login, const Errand *errand, GError **error)
{
    static const char blank[MAX_ERROR_BYTES];
    g_autofree char *known = g_strdup_printf("backend %s\n", login->host_key);
    client->identity = memory_file(login->private_key, strlen(login->private_key));
    client->known_hosts = memory_file(known, strlen(known));
    client->errors = memory_file(blank, sizeof blank);
    if (client->identity < 0 || client->known_hosts < 0 || client->errors < 0 || errand->input < 0)
        return fail(error, APP_ERROR_UNAVAILABLE, "ssh cannot start: %s.", g_strerror(errno));

    g_auto(GStrv) argv = list_arguments(client, login, errand->forward, errand->command);
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes_and_fds(
               errand->folder, (const char *const *)argv, (const char *[]){ NULL },
               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
               errand->input, -1, client->errors, NULL, NULL, 0, &client->pid, NULL,
               &client->output, NULL, &cause) ||
           fail(error, APP_ERROR_UNAVAILABLE, "Install openssh-client on Covey's server. %s.",
                cause->message);
}

static void explain(const Client *client, GError **error)
{
    char printed[MAX_ERROR_BYTES + 1] = "";
    if (pread(client->errors, printed, MAX_ERROR_BYTES, 0) < 0 || !*printed) {
        fail(error, APP_ERROR_UPSTREAM, "covey-backend gave no answer over SSH.");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (strstr(printed, causes[i].sign)) {
            fail(error, causes[i].code, "%s", causes[i].cause);
            return;
        }
    }
    g_autofree char *text = text_from_bytes(printed, strlen(printed));
    g_autofree char *cause = text_summary(text, CAUSE_CHARS);
    fail(error, APP_ERROR_UPSTREAM, "%s", cause);
}

static bool read_more(int fd, GString *out, int64_t deadline)
{
    char bytes[1024];
    struct pollfd watched = { fd, POLLIN, 0 };
    ssize_t length = poll(&watched, 1, (int)MAX(time_left_ms(deadline), 0)) > 0
                         ? read(fd, bytes, sizeof bytes)
                         : 0;
    g_string_append_len(out, bytes, MAX(length, 0));
    return length > 0;
}

/* Caller frees. */
static char *read_answer(const Client *client, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    int64_t deadline = time_after_ms(PATIENCE_MS);
    while (output->len < MAX_OUTPUT_BYTES && read_more(client->output, output, deadline)) {
        const char *mark = strstr(output->str, ANSWER_MARK);
        const char *answer = mark ? mark + strlen(ANSWER_MARK) : "";
        const char *end = strchr(answer, '\n');
        if (end)
            return text_from_bytes(answer, (size_t)(end - answer));
    }
    explain(client, error);
    return NULL;
}

char *ssh_ask(const SshLogin *login, const char *command, const GString *input, GError **error)
{
    g_auto(Client) client = NO_CLIENT;
    g_auto(Descriptor) fd = memory_file(input->str, input->len);
    return start(&client, login, &(Errand){ command, .input = fd }, error)
               ? read_answer(&client, error)
               : NULL;
}

/* ssh has bound the socket before the command starts. */
static bool dig(Tunnel *tunnel, const SshLogin *login, Errand errand, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;
    g_auto(Descriptor) input = ends[0];
    tunnel->input = ends[1];
    errand.input = input;
    g_autofree char *answer =
        start(&tunnel->client, login, &errand, error) ? read_answer(&tunnel->client, error) : NULL;
    return answer != NULL;
}

/* The socket is kept by a descriptor and loses its name, so a crash leaves nothing behind. */
Tunnel *tunnel_open(const SshLogin *login, const char *far_socket, const char *command,
                    GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("covey-ssh-XXXXXX", error);
    if (!folder)
        return NULL;
    g_autofree char *near_socket = g_build_filename(folder, NEAR_SOCKET, NULL);
    g_autofree char *forward = g_strconcat(NEAR_SOCKET ":", far_socket, NULL);

    Tunnel *tunnel = g_new(Tunnel, 1);
    *tunnel = (Tunnel){ NO_CLIENT, -1, -1 };
    if (dig(tunnel, login, (Errand){ command, .forward = forward, .folder = folder }, error))
        tunnel->socket = open(near_socket, O_PATH | O_CLOEXEC);
    else
        g_clear_pointer(&tunnel, tunnel_close);
    unlink(near_socket);
    rmdir(folder);
    return tunnel;
}

char *tunnel_url(const Tunnel *tunnel)
{
    return g_strdup_printf("unix:/proc/self/fd/%d", tunnel->socket);
}

void tunnel_close(Tunnel *tunnel)
{
    client_clear(&tunnel->client);
    descriptor_clear(&tunnel->input);
    descriptor_clear(&tunnel->socket);
    g_free(tunnel);
}

/* Caller frees. */
static char *take_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    unlink(path);
    return text;
}

bool ssh_make_key(char **private_key, char **public_key, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("covey-ssh-XXXXXX", error);
    if (!folder)
        return false;
    const char *argv[] = { "ssh-keygen", "-q",    "-t", "ed25519", "-N", "",
                           "-C",         "covey", "-f", "key",     NULL };
    g_spawn_sync(folder, (char **)argv, (char *[]){ NULL }, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                 NULL, NULL, NULL);
    *private_key = take_file(folder, "key");
    *public_key = take_file(folder, "key.pub");
    rmdir(folder);
    return (*private_key && *public_key) ||
           fail(error, APP_ERROR_UNAVAILABLE,
                "ssh-keygen made no key. Install openssh-client on Covey's server.");
}
