#include "services/sandbox/command/cell.h"

#include "common/descriptor.h"
#include "common/error.h"
#include "common/settings.h"
#include "services/sandbox/bundles.h"
#include "services/sandbox/command/syscalls.h"
#include "services/sandbox/folders.h"
#include "services/sandbox/inside/init.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/mman.h>

#define SHARED_HOME "/home/shared"
#define LINKS "/run/bin" /* to covey-inside, by the names under which commands call it */
#define PATH "/usr/local/bin:/usr/bin:/bin:" SANDBOX_HOME "/.local/bin:" LINKS
#define PROXY "http://127.0.0.1:" G_STRINGIFY(INIT_PROXY_PORT)
#define ADD(arguments, ...) g_strv_builder_add_many(arguments, __VA_ARGS__, NULL)

/* bubblewrap's descriptors, after the standard three. It closes all but the first. */
enum { FD_CONTROL = INIT_CONTROL_FD, FD_FILTER, FD_PASSWD, FD_GROUP, FD_HOSTS, N_FDS };

/* Of /etc, only what programs need and what holds no secret. */
static const char system_paths[] =
    "{/usr,/bin,/sbin,/lib,/lib32,/lib64,/etc/{alternatives,fonts,java-*,ld.so.cache,mime.types,"
    "os-release,protocols,services,ssl/certs,ssl/openssl.cnf}}";

static const char private_paths[] = "/usr/etc:/usr/local/etc";

static const char passwd[] = "agent:x:1000:1000:Agent:" SANDBOX_HOME ":/bin/bash\n"
                             "nobody:x:65534:65534::/:/bin/false\n";
static const char group[] = "agent:x:1000:\nnogroup:x:65534:\n";
static const char hosts[] = "127.0.0.1 localhost sandbox\n::1 localhost\n";

static const char *const variables[][2] = {
    { "PATH", PATH },
    { "HOME", SANDBOX_HOME },
    { "USER", "agent" },
    { "EMAIL", "agent@sandbox.invalid" }, /* git makes no commit without one */
    { "LANG", "C.UTF-8" },
    { "TERM", "dumb" },
    { "PIP_BREAK_SYSTEM_PACKAGES", "1" }, /* Debian's pip then installs into the home */
};

static GBytes *filter;
static GStrv shared_arguments;
static char *parser;

static void add_number(GStrvBuilder *arguments, const char *option, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    if (option)
        ADD(arguments, option);
    ADD(arguments, text);
}

static void add_variables(GStrvBuilder *arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        ADD(arguments, "--setenv", variables[i][0], variables[i][1]);
}

/* Some programs read only one of the two spellings. */
static void add_proxy(GStrvBuilder *arguments)
{
    /* 127.0.0.1 is the sandbox's own, unless the operator has opened a port of the server's. */
    const char *direct =
        strstr(settings.allowed_addresses, "127.0.0.1:") ? "localhost" : "localhost,127.0.0.1";
    ADD(arguments, "--setenv", "http_proxy", PROXY, "--setenv", "HTTP_PROXY", PROXY);
    ADD(arguments, "--setenv", "https_proxy", PROXY, "--setenv", "HTTPS_PROXY", PROXY);
    ADD(arguments, "--setenv", "no_proxy", direct, "--setenv", "NO_PROXY", direct);
    ADD(arguments, "--setenv", "NODE_USE_ENV_PROXY", "1");
}

static void add_system(GStrvBuilder *arguments)
{
    glob_t found = { 0 };
    glob(system_paths, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *real = realpath(path, NULL);
        if (real && g_str_has_prefix(real, "/usr/")) /* a link costs less than a mount */
            ADD(arguments, "--symlink", real, path);
        else if (real)
            ADD(arguments, "--ro-bind", real, path);
    }
    globfree(&found);
}

static int longest_first(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

static void hide_private_folders(GStrvBuilder *arguments)
{
    g_autofree char *list =
        g_strjoin(":", private_paths, settings.sandbox_folders, settings.sandbox_hidden, NULL);
    g_auto(GStrv) paths = g_strsplit(list, ":", -1);
    /* A link, such as /lib, may lead into /usr. */
    for (char **path = paths; *path; path++) {
        g_autofree char *given = *path;
        *path = realpath(given, NULL) ?: g_strdup("");
    }
    /* Nothing can be mounted below a folder that is already hidden. */
    qsort(paths, g_strv_length(paths), sizeof *paths, longest_first);
    for (char **path = paths; *path; path++)
        if (g_str_has_prefix(*path, "/usr/") && g_file_test(*path, G_FILE_TEST_IS_DIR))
            ADD(arguments, "--tmpfs", *path, "--remount-ro", *path);
}

static void add_file(GStrvBuilder *arguments, int fd, const char *path)
{
    add_number(arguments, "--file", fd);
    ADD(arguments, path);
}

static void add_scratch(GStrvBuilder *arguments, const char *path)
{
    add_number(arguments, "--size", (int64_t)settings.sandbox_memory_mb * 1024 * 1024);
    ADD(arguments, "--tmpfs", path);
}

bool cell_prepare(GError **error)
{
    if (!settings.sandbox_folders)
        return fail(error, APP_ERROR_INVALID, "COVEY_SANDBOX_FOLDERS must be set.");
    filter = syscalls_filter(error);
    g_autofree char *program = filter ? g_file_read_link("/proc/self/exe", error) : NULL;
    if (!program)
        return false;
    g_autofree char *programs = g_path_get_dirname(program);
    g_autofree char *inside = g_build_filename(programs, "covey-inside", NULL);
    parser = g_build_filename(programs, "covey-parse", NULL);

    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    ADD(arguments, "bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1",
        "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000",
        "--hostname", "sandbox", "--chdir", SANDBOX_FOLDER);
    add_number(arguments, "--seccomp", FD_FILTER);
    add_variables(arguments);
    add_system(arguments);
    hide_private_folders(arguments);
    add_file(arguments, FD_PASSWD, "/etc/passwd");
    add_file(arguments, FD_GROUP, "/etc/group");
    add_file(arguments, FD_HOSTS, "/etc/hosts");
    ADD(arguments, "--ro-bind", inside, SANDBOX_INSIDE, "--proc", "/proc", "--dev", "/dev");
    ADD(arguments, "--symlink", SANDBOX_INSIDE, LINKS "/swarm-msg");
    ADD(arguments, "--symlink", SANDBOX_INSIDE, LINKS "/covey-done");
    add_scratch(arguments, INIT_TMP);
    add_scratch(arguments, INIT_SHM);
    shared_arguments = g_strv_builder_end(arguments);
    bundles_start_sweeping();
    return true;
}

/* What was installed in the usual home can still be run. */
static bool add_own_home(GStrvBuilder *arguments, const SandboxCommand *command, const char *usual,
                         GError **error)
{
    g_autofree char *own = folder_open(&command->folder, command->own_home, error);
    if (own)
        ADD(arguments, "--bind", own, SANDBOX_HOME, "--ro-bind", usual, SHARED_HOME, "--setenv",
            "PATH", PATH ":" SHARED_HOME "/.local/bin");
    return own != NULL;
}

/* Of a project and its worktree, adds the one that the command only sees. Leaves in workplace the
 * other. A tree is not made by the way, since an empty one would pass for work that deleted all. */
static bool add_neighbour(GStrvBuilder *arguments, const SandboxCommand *command, Folder *workplace,
                          GError **error)
{
    const Folder *tree = &command->folder;
    const Folder project = { .id = tree->id, .store = tree->store };
    if (command->tree_use == TREE_MADE ? !folder_exists(&project) : !folder_has_tree(tree))
        return fail(error, APP_ERROR_NOT_FOUND, "The task's worktree has been removed.");

    bool is_beside = command->tree_use == TREE_BESIDE;
    g_autofree char *files = folder_open(is_beside ? tree : &project, FOLDER_FILES, error);
    if (files)
        ADD(arguments, "--ro-bind", files, is_beside ? SANDBOX_TREE : SANDBOX_ORIGIN);
    *workplace = is_beside ? project : *tree;
    return files != NULL;
}

/* A document may be anyone's work, so what parses it sees nobody's files. */
static bool add_folders(GStrvBuilder *arguments, const SandboxCommand *command, GError **error)
{
    if (g_strcmp0(command->argv[0], SANDBOX_PARSER) == 0) {
        ADD(arguments, "--ro-bind", parser, SANDBOX_PARSER, "--dir", SANDBOX_FOLDER);
        return true;
    }
    if (command->needs_folder && !folder_exists(&command->folder))
        return fail(error, APP_ERROR_NOT_FOUND, "The folder has been deleted.");
    Folder workplace = command->folder;
    if (*workplace.tree.text && !add_neighbour(arguments, command, &workplace, error))
        return false;
    g_autofree char *files = folder_open(&workplace, FOLDER_FILES, error);
    g_autofree char *home = files ? folder_open(&command->folder, FOLDER_HOME, error) : NULL;
    if (!home)
        return false;

    const char *bind = command->read_only ? "--ro-bind" : "--bind";
    ADD(arguments, bind, files, SANDBOX_FOLDER);
    if (command->own_home)
        return add_own_home(arguments, command, home, error);

    /* The home holds settings and programs that later commands obey. */
    ADD(arguments, bind, home, SANDBOX_HOME);
    if (command->read_only)
        ADD(arguments, "--setenv", "XDG_CACHE_HOME", INIT_TMP "/cache");
    return true;
}

static bool add_history(GStrvBuilder *arguments, const Folder *folder, GError **error)
{
    g_autofree char *history = folder_open(folder, FOLDER_HISTORY, error);
    if (history)
        ADD(arguments, "--bind", history, SANDBOX_HISTORY);
    return history != NULL;
}

static bool add_mounts(GStrvBuilder *arguments, const SandboxCommand *command, GError **error)
{
    for (size_t i = 0; i < command->n_mounts; i++) {
        const SandboxMount *mount = &command->mounts[i];
        g_autofree char *folder = bundles_find(&command->folder.store, mount->digest, error);
        if (!folder)
            return false;
        ADD(arguments, "--ro-bind", folder, mount->path);
    }
    return true;
}

static const char *name_channels(const SandboxCommand *command)
{
    if (command->in_terminal)
        return "terminal";
    return command->may_ask ? "asks" : "silent";
}

static GStrv list_arguments(const SandboxCommand *command, GError **error)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_addv(arguments, (const char **)shared_arguments);
    if (command->network)
        add_proxy(arguments);
    if (!add_mounts(arguments, command, error) || !add_folders(arguments, command, error))
        return NULL;
    if (command->sees_history && !add_history(arguments, &command->folder, error))
        return NULL;
    /* Both are in memory, where files would escape the count. */
    ADD(arguments, "--remount-ro", "/dev", "--remount-ro", "/");

    ADD(arguments, "--", SANDBOX_INSIDE, "init", command->network ? "online" : "offline",
        *command->model_relay.text ? "relayed" : "unrelayed", name_channels(command));
    add_number(arguments, NULL, settings.sandbox_memory_mb);
    add_number(arguments, NULL, settings.sandbox_processes);
    add_number(arguments, NULL, settings.sandbox_file_mb);
    add_number(arguments, NULL, settings.sandbox_spare_disk_mb);
    g_strv_builder_addv(arguments, (const char **)command->argv);
    return g_strv_builder_end(arguments);
}

/* Copies fd to a number that none of bubblewrap's can overwrite as they are put in place. */
static int lift(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, N_FDS);
}

static int sealed_file(const void *bytes, size_t length)
{
    g_auto(Descriptor) fd = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (pwrite(fd, bytes ? bytes : "", length, 0) != (ssize_t)length ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return -1;
    return lift(fd);
}

static int sealed_bytes(GBytes *bytes)
{
    return bytes ? sealed_file(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                 : sealed_file("", 0);
}

/* The child gets these descriptors and nothing else of ours: no variable and no signal mask.
 * Returns an error number. */
static int spawn(pid_t *pid, char **argv, const int fds[N_FDS])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = 0;
    for (int i = 0; i < N_FDS && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    if (!failure)
        failure = posix_spawn_file_actions_addclosefrom_np(&actions, N_FDS);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    if (!failure)
        failure = posix_spawnp(pid, argv[0], &actions, &attributes, argv, (char *[]){ NULL });
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

pid_t cell_spawn(const SandboxCommand *command, const CellChannels *channels, GError **error)
{
    g_auto(GStrv) argv = list_arguments(command, error);
    if (!argv)
        return -1;

    Descriptor fds[N_FDS] = {
        [STDIN_FILENO] =
            channels->input >= 0 ? lift(channels->input) : sealed_bytes(command->input),
        [STDOUT_FILENO] = lift(channels->output),
        [STDERR_FILENO] = lift(channels->errors),
        [FD_CONTROL] = lift(channels->control),
        [FD_FILTER] = sealed_bytes(filter),
        [FD_PASSWD] = sealed_file(passwd, strlen(passwd)),
        [FD_GROUP] = sealed_file(group, strlen(group)),
        [FD_HOSTS] = sealed_file(hosts, strlen(hosts)),
    };
    pid_t pid = -1;
    int failure = spawn(&pid, argv, fds);
    for (int i = 0; i < N_FDS; i++)
        descriptor_clear(&fds[i]);

    for (size_t i = 0; i < command->n_mounts && !failure; i++)
        bundles_hold(command->mounts[i].digest, pid);

    if (failure == E2BIG)
        fail(error, APP_ERROR_TOO_LARGE,
             "A command may be at most 128 KiB long. Put it in a file, and run that.");
    else if (failure)
        fail(error, APP_ERROR_UNAVAILABLE, "Commands cannot run: bubblewrap does not start (%s).",
             g_strerror(failure));
    return failure ? -1 : pid;
}
