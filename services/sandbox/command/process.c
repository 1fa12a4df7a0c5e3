#include "services/sandbox/command/process.h"

#include "common/descriptor.h"
#include "common/error.h"
#include "common/sandbox/userns.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/sandbox/command/cell.h"
#include "services/sandbox/inside/init.h"
#include "services/sandbox/inside/report.h"
#include "services/sandbox/proxy/connection.h"
#include "services/sandbox/relay/line.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { START_PATIENCE_MS = 30 * 1000, END_PATIENCE_MS = 5 * 1000, READ_BYTES = 64 * 1024 };

struct Process {
    const SandboxCommand *command;
    pid_t pid; /* bubblewrap's, until it has been reaped */
    Descriptor output;
    Descriptor errors;
    Descriptor control;
    Descriptor listener; /* for its questions */
    Descriptor terminal; /* its pty's master */
    Proxy *proxy;
    Proxy *relay; /* for its model calls */
    int64_t deadline;
    bool ending;
    Limit limit;
};

static int last_one_started;

void outcome_init(Outcome *outcome)
{
    g_mutex_init(&outcome->lock);
    outcome->result = (SandboxResult){ .output = g_string_new(NULL), .errors = g_string_new(NULL) };
}

void outcome_clear(Outcome *outcome)
{
    g_mutex_clear(&outcome->lock);
    sandbox_result_clear(&outcome->result);
}

static int reap(Process *process)
{
    int status = 0;
    waitpid(process->pid, &status, 0);
    process->pid = -1;
    return exit_code_of(status);
}

void process_free(Process *process)
{
    descriptor_clear(&process->control);
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        reap(process);
    }
    descriptor_clear(&process->output);
    descriptor_clear(&process->errors);
    descriptor_clear(&process->listener);
    descriptor_clear(&process->terminal);
    g_clear_pointer(&process->proxy, proxy_close);
    g_clear_pointer(&process->relay, proxy_close);
    g_free(process);
}

static bool spawn(Process *process, int input, GError **error)
{
    int output[2] = { -1, -1 };
    int errors[2] = { -1, -1 };
    int control[2] = { -1, -1 };
    bool merged = process->command->merge_errors;

    if (pipe2(output, O_CLOEXEC) < 0 || (!merged && pipe2(errors, O_CLOEXEC) < 0) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0) {
        fail(error, APP_ERROR_UNAVAILABLE, "Commands cannot run: %s.", g_strerror(errno));
    } else {
        const CellChannels channels = { output[1], merged ? output[1] : errors[1], control[1],
                                        input };
        process->pid = cell_spawn(process->command, &channels, error);
    }
    process->output = output[0];
    process->errors = errors[0];
    process->control = control[0];
    descriptor_clear(&output[1]);
    descriptor_clear(&errors[1]);
    descriptor_clear(&control[1]);
    return process->pid > 0;
}

static bool is_readable(int fd, int patience_ms)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, patience_ms) > 0;
}

/* No command has run, so the words are bubblewrap's own. */
static bool explain_failure(const Process *process, GError **error)
{
    int fd = process->errors >= 0 ? process->errors : process->output;
    char bytes[1024];
    ssize_t length = is_readable(fd, 0) ? read(fd, bytes, sizeof bytes) : 0;
    g_autofree char *text = text_from_bytes(bytes, (size_t)MAX(length, 0));
    g_autofree char *reason = text_summary(text, sizeof bytes);
    g_autofree char *cause = userns_explain("/proc", reason);
    return fail(error, APP_ERROR_UNAVAILABLE,
                "Commands cannot run: bubblewrap makes no sandbox on this server (%s).%s%s",
                *reason ? reason : "it gave no reason", cause ? " " : "", cause ?: "");
}

static bool await_report(const Process *process, Report *report, GError **error)
{
    if (is_readable(process->control, START_PATIENCE_MS) &&
        report_receive(process->control, report))
        return true;
    return explain_failure(process, error);
}

static bool await_start(Process *process, GError **error)
{
    Report report = { .listener = -1 };
    if (!await_report(process, &report, error))
        return false;
    if (report.listener >= 0)
        process->proxy = connection_listen(report.listener, &process->command->remote);

    if (*process->command->model_relay.text) {
        if (!await_report(process, &report, error))
            return false;
        process->relay =
            line_listen(report.listener, &process->command->folder, &process->command->model_relay);
    }
    if (process->command->may_ask) {
        if (!await_report(process, &report, error))
            return false;
        process->listener = report.listener;
    }
    if (process->command->in_terminal) {
        if (!await_report(process, &report, error))
            return false;
        process->terminal = report.listener;
    }
    process->deadline = time_after_ms(process->command->timeout_ms);
    return true;
}

Process *process_start(const SandboxCommand *command, GError **error)
{
    return process_start_fed(command, -1, error);
}

Process *process_start_fed(const SandboxCommand *command, int input, GError **error)
{
    if (!command->argv[0])
        return fail_null(error, APP_ERROR_INVALID, "argv must name a program.");

    g_autoptr(Process) process = g_new(Process, 1);
    *process = (Process){ .command = command, .pid = -1, .listener = -1, .terminal = -1 };
    bool started = spawn(process, input, error) && await_start(process, error);
    g_atomic_int_set(&last_one_started, started);
    return started ? g_steal_pointer(&process) : NULL;
}

int process_listener(const Process *process)
{
    return process->listener;
}

int process_take_terminal(Process *process)
{
    return g_steal_fd(&process->terminal);
}

/* Asks the cell's first process to exit, whereupon the kernel kills the rest. */
static void end(Process *process, Limit limit)
{
    if (process->ending)
        return;
    shutdown(process->control, SHUT_WR);
    process->ending = true;
    process->limit = limit;
    process->deadline = time_after_ms(END_PATIENCE_MS);
}

static void pass_deadline(Process *process)
{
    if (process->ending) {
        kill(process->pid, SIGKILL);
        descriptor_clear(&process->output);
        descriptor_clear(&process->errors);
    }
    end(process, LIMIT_TIME);
}

static void collect(Process *process, Descriptor *fd, Outcome *outcome, GString *stream)
{
    char bytes[READ_BYTES];
    ssize_t length = read(*fd, bytes, sizeof bytes);
    if (length <= 0) {
        descriptor_clear(fd);
        return;
    }
    if (outcome->take) {
        outcome->take(outcome->taker, fd == &process->errors, bytes, (size_t)length);
        return;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&outcome->lock);
    size_t room =
        process->command->max_output - outcome->result.output->len - outcome->result.errors->len;
    g_string_append_len(stream, bytes, MIN(length, (ssize_t)room));
    if ((size_t)length > room)
        end(process, LIMIT_OUTPUT);
}

static char *describe_limit(const Process *process)
{
    g_autofree char *output =
        g_format_size_full(process->command->max_output, G_FORMAT_SIZE_IEC_UNITS);
    switch (process->limit) {
    case LIMIT_NONE:
        break;
    case LIMIT_TIME:
        return g_strdup_printf("Stopped at the time limit of %g s.",
                               (double)process->command->timeout_ms / 1000);
    case LIMIT_OUTPUT:
        return g_strdup_printf("Stopped at the output limit of %s.", output);
    case LIMIT_MEMORY:
        return g_strdup_printf("Stopped at the memory limit of %d MiB, which includes " INIT_TMP
                               ".",
                               settings.sandbox_memory_mb);
    case LIMIT_PROCESSES:
        return g_strdup_printf("Stopped at the limit of %d processes and threads.",
                               settings.sandbox_processes);
    case LIMIT_FILE_SIZE:
        return g_strdup_printf("Stopped at the file size limit of %d MiB.",
                               settings.sandbox_file_mb);
    case LIMIT_STOPPED:
        return g_strdup("Stopped on request, or because the sandbox was shut down.");
    case LIMIT_DISK:
        return g_strdup("Stopped because the server's disk is nearly full. Delete some files.");
    }
    return NULL;
}

static void conclude(Process *process, Outcome *outcome)
{
    int exit_code = reap(process);
    Report report;
    if (process->limit == LIMIT_NONE && is_readable(process->control, 0) &&
        report_receive(process->control, &report))
        process->limit = report.limit;

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&outcome->lock);
    outcome->result.exit_code = exit_code;
    outcome->result.limit_hit = describe_limit(process);
}

void process_follow(Process *process, Outcome *outcome, int stop_fd, int caller_fd)
{
    /* bubblewrap holds the pipes open until the cell is empty. */
    while (process->output >= 0 || process->errors >= 0) {
        int64_t left_ms = (process->deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (left_ms < 0) {
            pass_deadline(process);
            continue;
        }
        enum { OUTPUT, ERRORS, STOP, CALLER };
        struct pollfd fds[] = {
            [OUTPUT] = { process->output, .events = POLLIN },
            [ERRORS] = { process->errors, .events = POLLIN },
            [STOP] = { process->ending ? -1 : stop_fd, .events = POLLIN },
            [CALLER] = { process->ending ? -1 : caller_fd, .events = POLLRDHUP },
        };
        poll(fds, G_N_ELEMENTS(fds), (int)left_ms + 1);
        if (fds[OUTPUT].revents)
            collect(process, &process->output, outcome, outcome->result.output);
        if (fds[ERRORS].revents)
            collect(process, &process->errors, outcome, outcome->result.errors);
        if (fds[STOP].revents || fds[CALLER].revents)
            end(process, LIMIT_STOPPED);
    }
    conclude(process, outcome);
}

bool process_check(const Id *store, GError **error)
{
    if (g_atomic_int_get(&last_one_started))
        return true;

    const SandboxCommand command = {
        .folder.id = id_from("00000000-0000-0000-0000-000000000000"),
        .folder.store = *store,
        .argv = (const char *[]){ "true", NULL },
        .timeout_ms = START_PATIENCE_MS,
    };
    g_autoptr(Process) process = process_start(&command, error);
    if (!process)
        return false;
    reap(process);
    return true;
}
