#include "services/sandbox/inside/init.h"

#include "common/descriptor.h"
#include "common/sandbox/question.h"
#include "common/sandbox/relay.h"
#include "services/sandbox/inside/report.h"
#include "services/sandbox/inside/usage.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <utmp.h>

enum {
    ARG_NETWORK = 1,
    ARG_RELAY,
    ARG_QUESTIONS,
    ARG_MEMORY,
    ARG_PROCESSES,
    ARG_FILE_SIZE,
    ARG_SPARE_DISK,
    ARG_PROGRAM
};

enum {
    MIB = 1024 * 1024,
    CHECK_MS = 25,
    RESTING_CHECK_MS = 250, /* for a terminal with one thread that has stopped growing */
    CHECKS_BEFORE_REST = 8,
    NICENESS = 10,       /* Covey, and these checks, come before any command */
    MAX_FILES = 4096,    /* bounds what can be held in pipes and sockets */
    SPARE_TASKS = 8,     /* lets a runaway pass the limit, and so be seen, before fork() fails */
    SPARE_FILES = 10000, /* inodes that must stay free */
    LAST_FILES = 1000,   /* what may still be made and written on a disk that is too full */
    LAST_BYTES = MIB,
    WAITING_QUESTIONS = 8, /* more than these wait in connect() */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

typedef struct {
    int64_t memory;
    int64_t tasks;
    int64_t file_size;  /* 0 if the disk was too full from the start */
    int64_t free_bytes; /* the least that must stay free on the disk */
    int64_t free_files;
    bool may_rest;
} Bounds;

static int64_t number(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

static Bounds read_bounds(char **argv)
{
    const FreeDisk disk = usage_free_disk();
    int64_t spare = number(argv[ARG_SPARE_DISK]) * MIB;
    return (Bounds){
        .memory = number(argv[ARG_MEMORY]) * MIB,
        .tasks = number(argv[ARG_PROCESSES]),
        .file_size = disk.bytes < spare ? 0 : number(argv[ARG_FILE_SIZE]) * MIB,
        .free_bytes = spare,
        .free_files = MIN(SPARE_FILES, disk.files - LAST_FILES),
        .may_rest = g_str_equal(argv[ARG_QUESTIONS], "terminal"),
    };
}

static int listen_on(uint16_t port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(EX_OSERR, "cannot listen on port %d", port);
    return listener;
}

/* Programs differ on which address localhost is. This takes both, if the kernel has both. */
static int listen_for_models(void)
{
    const struct sockaddr_in6 any = { .sin6_family = AF_INET6,
                                      .sin6_port = htons(MODEL_RELAY_PORT) };
    g_auto(Descriptor) listener = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(listener, (const struct sockaddr *)&any, sizeof any) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return listen_on(MODEL_RELAY_PORT);
    return g_steal_fd(&listener);
}

static int listen_for_questions(void)
{
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (bind(listener, (const struct sockaddr *)&question_address, sizeof question_address) < 0 ||
        listen(listener, WAITING_QUESTIONS) < 0)
        err(EX_OSERR, "cannot listen for questions");
    return listener;
}

/* The listener may be -1. */
static void hand_over(Descriptor listener)
{
    if (!report_send(INIT_CONTROL_FD, (Report){ LIMIT_NONE, listener }))
        err(EX_OSERR, "cannot reach the service");
    descriptor_clear(&listener);
}

/* The pty is of this sandbox's own devpts. We keep its slave open, so that the service sees it hang
 * up only at the end. Returns that. */
static int open_terminal(void)
{
    int master = -1;
    int slave = -1;
    struct termios modes;
    if (openpty(&master, &slave, NULL, NULL, NULL) < 0 || tcgetattr(slave, &modes) < 0)
        err(EX_OSERR, "cannot make a pty");
    modes.c_iflag |= IUTF8;
    tcsetattr(slave, TCSANOW, &modes);
    fcntl(master, F_SETFL, O_NONBLOCK);
    hand_over(master);
    return slave;
}

/* If the whole server runs out of memory, the kernel then kills commands and not PostgreSQL. */
static void volunteer_for_oom_killer(void)
{
    g_auto(Descriptor) score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (dprintf(score, "1000") < 0)
        err(EX_OSERR, "cannot set oom_score_adj");
}

static void lower(int resource, int64_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, (rlim_t)value);
    if (setrlimit(resource, &limit) < 0)
        err(EX_OSERR, "cannot set a limit");
}

G_NORETURN static void become_command(char **argv, const Bounds *bounds)
{
    /* The kernel counts processes for each user namespace, so this is the sandbox's own count. */
    lower(RLIMIT_NPROC, bounds->tasks + SPARE_TASKS);
    lower(RLIMIT_FSIZE, bounds->file_size);
    lower(RLIMIT_NOFILE, MAX_FILES);
    lower(RLIMIT_CORE, 0);
    lower(RLIMIT_NICE, 0);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    umask(S_IWGRP | S_IWOTH);
    closefrom(INIT_CONTROL_FD);

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    int failure = errno;
    warn("%s", argv[0]);
    _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Everyone shares the disk, so only a command that goes on writing to a full one is at fault. */
static bool fills_disk(const Bounds *bounds)
{
    static int64_t written_when_full = -1;
    const FreeDisk disk = usage_free_disk();
    if (disk.files < bounds->free_files)
        return true;
    if (disk.bytes >= bounds->free_bytes) {
        written_when_full = -1;
        return false;
    }
    int64_t written = usage_written();
    if (written_when_full < 0)
        written_when_full = written;
    return bounds->file_size > 0 && written > written_when_full + LAST_BYTES;
}

static Limit find_excess(const Bounds *bounds, Usage usage)
{
    if (usage.tasks > bounds->tasks)
        return LIMIT_PROCESSES;
    if (usage.memory > bounds->memory && usage_measure(true).memory > bounds->memory)
        return LIMIT_MEMORY;
    return fills_disk(bounds) ? LIMIT_DISK : LIMIT_NONE;
}

G_NORETURN static void finish(int exit_code, Limit limit)
{
    if (limit != LIMIT_NONE)
        report_send(INIT_CONTROL_FD, (Report){ limit, -1 });
    _exit(exit_code);
}

/* Orphans come to us too. Does not return if the command is among the dead. */
static void reap(int child_signals, pid_t command, const Bounds *bounds)
{
    struct signalfd_siginfo signal;
    if (read(child_signals, &signal, sizeof signal) < 0)
        err(EX_OSERR, "cannot read signals");

    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0 && pid != command)
        continue;
    if (pid != command)
        return;

    int exit_code = exit_code_of(status);
    if (exit_code == EXIT_SIGNALLED + SIGXFSZ)
        finish(exit_code, bounds->file_size > 0 ? LIMIT_FILE_SIZE : LIMIT_DISK);
    finish(exit_code, exit_code == 0 ? LIMIT_NONE : find_excess(bounds, usage_measure(false)));
}

/* A shell at its prompt may stay there for hours, and hundreds of them at once. */
static int choose_pause(const Bounds *bounds, Usage usage)
{
    static int64_t last_memory;
    static int n_unchanged;
    bool is_unchanged = usage.tasks == 1 && usage.memory == last_memory;
    n_unchanged = is_unchanged ? MIN(n_unchanged + 1, CHECKS_BEFORE_REST) : 0;
    last_memory = usage.memory;
    return bounds->may_rest && n_unchanged == CHECKS_BEFORE_REST ? RESTING_CHECK_MS : CHECK_MS;
}

G_NORETURN static void supervise(int child_signals, pid_t command, const Bounds *bounds)
{
    int pause_ms = CHECK_MS;
    for (int64_t next_check = 0;;) {
        struct pollfd fds[] = {
            { INIT_CONTROL_FD, .events = POLLIN },
            { child_signals, .events = POLLIN },
        };
        poll(fds, G_N_ELEMENTS(fds), pause_ms);
        if (fds[0].revents)
            finish(EXIT_SIGNALLED + SIGKILL, LIMIT_NONE);
        if (fds[1].revents)
            reap(child_signals, command, bounds);
        if (g_get_monotonic_time() < next_check)
            continue;

        next_check = g_get_monotonic_time() + CHECK_MS * G_TIME_SPAN_MILLISECOND;
        const Usage usage = usage_measure(false);
        pause_ms = choose_pause(bounds, usage);
        Limit limit = find_excess(bounds, usage);
        if (limit != LIMIT_NONE)
            finish(EXIT_SIGNALLED + SIGKILL, limit);
    }
}

int init_main(int argc, char **argv)
{
    if (argc <= ARG_PROGRAM || getpid() != 1)
        errx(EX_USAGE, "init is the first process of a sandbox");
    const Bounds bounds = read_bounds(argv);
    volunteer_for_oom_killer();

    /* Blocked signals keep even a sanitizer's handlers from being a way to end us. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int child_signals = signalfd(-1, &signals, SFD_CLOEXEC);
    if (child_signals < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        err(EX_OSERR, "cannot protect the first process");

    hand_over(g_str_equal(argv[ARG_NETWORK], "online") ? listen_on(INIT_PROXY_PORT) : -1);
    if (g_str_equal(argv[ARG_RELAY], "relayed"))
        hand_over(listen_for_models());
    if (!g_str_equal(argv[ARG_QUESTIONS], "silent"))
        hand_over(listen_for_questions());
    int terminal = g_str_equal(argv[ARG_QUESTIONS], "terminal") ? open_terminal() : -1;

    pid_t command = fork();
    if (command < 0)
        err(EX_OSERR, "cannot start the command");
    if (command == 0 && terminal >= 0 && login_tty(terminal) < 0)
        err(EX_OSERR, "cannot take the terminal");
    if (command == 0)
        become_command(argv + ARG_PROGRAM, &bounds);
    supervise(child_signals, command, &bounds);
}
