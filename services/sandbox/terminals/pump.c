#include "services/sandbox/terminals/pump.h"

#include "common/error.h"
#include "common/sandbox/question.h"
#include "common/settings.h"
#include "common/text.h"
#include "services/sandbox/terminals/roll.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

enum {
    READ_BYTES = 16 * 1024,
    MAX_QUEUED_BYTES = 256 * 1024, /* more than the kernel holds for a pty */
    WORD_BYTES = 16 * 1024,
    WORD_PATIENCE_MS = 1000,
    MESSAGE_CHARS = 1000,
    MAX_EXIT_CODE = 255,
    FLOOD_BYTES_PER_MS = 16 * 1000,
    NICENESS = 10, /* a flood of output takes the processor only as its command does */
};

struct Pump {
    Terminal *terminal;
    int listener;
    Descriptor finish_fd;
    GThread *thread;
};

/* Returns whether the marker was among them. */
static bool log_output(Terminal *terminal, const char *bytes, size_t length)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    g_autoptr(GString) text = terminal->marker ? g_string_sized_new(length) : NULL;
    scrollback_add(&terminal->log, bytes, length, text);
    terminal->used_at = g_get_monotonic_time();
    g_cond_broadcast(&terminal->changed);

    bool is_marked = text && marker_scan(terminal->marker, text->str);
    if (is_marked)
        terminal_finish_task(terminal, "marker", -1, NULL);
    return is_marked;
}

/* Takes all that was written before the call. Returns false if nothing can write any more. */
static bool take_output(Terminal *terminal)
{
    char bytes[READ_BYTES];
    for (ssize_t total = 0; total < MAX_QUEUED_BYTES;) {
        ssize_t length = read(terminal->master, bytes, sizeof bytes);
        if (length <= 0)
            return length < 0 && errno == EAGAIN;
        if (log_output(terminal, bytes, (size_t)length))
            roll_note_change();
        total += length;
    }
    return true;
}

/* Anything in the terminal may have written the word; inside/terminal.h has its forms. Returns
 * whether the state has changed. */
static bool heed(Terminal *terminal, const json_t *word)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    int64_t version = terminal->version;
    int exit_code = (int)CLAMP(json_get_int(word, "exit_code"), 0, MAX_EXIT_CODE);

    if (json_has_text(word, "says", "done")) {
        g_autofree char *message =
            text_summary(json_get_text(word, "message") ?: "", MESSAGE_CHARS);
        terminal_finish_task(terminal, "done", exit_code, *message ? message : NULL);
    } else if (json_has_text(word, "says", "begin") && terminal->command == COMMAND_TYPED &&
               json_get_int(word, "task") == terminal->task) {
        terminal->command = COMMAND_BEGUN;
        terminal->task_offset = terminal->log.end;
        terminal->at_prompt = false;
    } else if (json_has_text(word, "says", "prompt")) {
        if (terminal->command == COMMAND_BEGUN) {
            terminal_finish_task(terminal, "command", exit_code, NULL);
            terminal->command = COMMAND_NONE;
        }
        terminal->at_prompt = true;
        g_cond_broadcast(&terminal->changed);
    }
    return terminal->version != version;
}

/* The speaker waits for the answer, so the log then ends exactly where the word was said. */
static void take_word(const Pump *pump)
{
    g_auto(Descriptor) fd = accept4(pump->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 || poll(&(struct pollfd){ fd, .events = POLLIN }, 1, WORD_PATIENCE_MS) <= 0)
        return;
    char bytes[WORD_BYTES];
    ssize_t length = recv(fd, bytes, sizeof bytes, 0);
    json_auto_t *word = json_parse(bytes, (size_t)MAX(length, 0), NULL);

    take_output(pump->terminal);
    if (heed(pump->terminal, word))
        roll_note_change();
    const char *answer = json_get_text(word, "says")
                             ? "{}"
                             : "{\"error\": \"No run answers questions from a terminal.\"}";
    send(fd, answer, strlen(answer), MSG_NOSIGNAL);
}

/* Returns how long it may yet stay unused, or -1 once it has been stopped for that. */
static int stop_if_idle(Terminal *terminal)
{
    g_mutex_lock(&terminal->lock);
    int64_t left_ms =
        time_left_ms(terminal->used_at + (int64_t)settings.terminal_idle_seconds * G_USEC_PER_SEC);
    g_mutex_unlock(&terminal->lock);
    if (left_ms > 0)
        return (int)left_ms;

    g_autofree char *reason =
        g_strdup_printf("Closed after %d s in which it printed nothing, and nobody used it.",
                        settings.terminal_idle_seconds);
    terminal_stop(terminal, reason);
    return -1;
}

typedef struct {
    int64_t since;
    int64_t offset;
} Pace;

/* Niceness counts only within a session, and not for the kernel's own work on a pty. So a flood is
 * also held to a rate, at which it leaves most of the processor to others. */
static void keep_pace(Pace *pace, Terminal *terminal)
{
    g_mutex_lock(&terminal->lock);
    int64_t n_bytes = (int64_t)terminal->log.end - pace->offset;
    g_mutex_unlock(&terminal->lock);
    if (n_bytes < MAX_QUEUED_BYTES)
        return;

    int64_t due = pace->since + n_bytes * G_TIME_SPAN_MILLISECOND / FLOOD_BYTES_PER_MS;
    g_usleep((gulong)MAX(due - g_get_monotonic_time(), 0));
    *pace = (Pace){ g_get_monotonic_time(), pace->offset + n_bytes };
}

static void *run(void *data)
{
    const Pump *pump = data;
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);

    Pace pace = { 0 };
    enum { OUTPUT, WORD, FINISH };
    struct pollfd fds[] = {
        [OUTPUT] = { pump->terminal->master, .events = POLLIN },
        [WORD] = { pump->listener, .events = POLLIN },
        [FINISH] = { pump->finish_fd, .events = POLLIN },
    };
    while (!fds[FINISH].revents) {
        poll(fds, G_N_ELEMENTS(fds), stop_if_idle(pump->terminal));
        if (fds[OUTPUT].revents && !take_output(pump->terminal))
            fds[OUTPUT].fd = -1;
        if (fds[WORD].revents)
            take_word(pump);
        keep_pace(&pace, pump->terminal);
    }
    take_output(pump->terminal);
    return NULL;
}

Pump *pump_start(Terminal *terminal, int listener, GError **error)
{
    g_autofree Pump *pump = g_new(Pump, 1);
    *pump = (Pump){ terminal, listener, .finish_fd = eventfd(0, EFD_CLOEXEC) };
    pump->thread = pump->finish_fd < 0 ? NULL : g_thread_try_new("terminal", run, pump, NULL);
    if (pump->thread)
        return g_steal_pointer(&pump);
    descriptor_clear(&pump->finish_fd);
    return fail_null(error, APP_ERROR_TOO_MANY,
                     "The server has no thread to spare. Try again later.");
}

void pump_finish(Pump *pump)
{
    eventfd_write(pump->finish_fd, 1);
    g_thread_join(pump->thread);
    close(pump->finish_fd);
    g_free(pump);
}
