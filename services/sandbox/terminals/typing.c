#include "services/sandbox/terminals/typing.h"

#include "common/error.h"
#include "services/sandbox/terminals/roll.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#define PASTE_BEGIN "\033[200~"
#define PASTE_END "\033[201~"
#define CLEAR_LINE "\005\025" /* Ctrl-E and Ctrl-U, after which Ctrl-Y brings it back */

enum {
    PATIENCE_MS = 5000, /* for a program to read, or a shell to show its prompt */
    ENTER_DELAY_MS = 30,
    UNREAD_CHECK_MS = 10,
    MAX_LINE_BYTES = 4095, /* of a program that reads by lines; the kernel drops the rest */
};

static bool refuse_as_ended(GError **error)
{
    return fail(error, APP_ERROR_CONFLICT, "That terminal has ended.");
}

/* Needs the typing lock, as do all that touch the master. */
static bool write_all(const Terminal *terminal, const char *text, GError **error)
{
    int64_t deadline = time_after_ms(PATIENCE_MS);
    size_t total = strlen(text);
    for (size_t sent = 0; sent < total;) {
        ssize_t length = write(terminal->master, text + sent, total - sent);
        if (length < 0 && errno != EAGAIN)
            return refuse_as_ended(error);
        sent += (size_t)MAX(length, 0);

        struct pollfd room = { terminal->master, .events = POLLOUT };
        int64_t left_ms = time_left_ms(deadline);
        if (sent < total && (left_ms <= 0 || poll(&room, 1, (int)left_ms) <= 0))
            return fail(error, APP_ERROR_CONFLICT,
                        "The program is not reading its input: it took %zu of %zu bytes.", sent,
                        total);
        if (room.revents & POLLHUP)
            return refuse_as_ended(error);
    }
    return true;
}

static void note_input(Terminal *terminal, bool enters)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    terminal->used_at = g_get_monotonic_time();
    if (!enters)
        return;
    terminal->entered_at = terminal->used_at;
    terminal->entered_offset = terminal->log.end;
    terminal->at_prompt = false;
}

bool typing_keys(Terminal *terminal, const char *keys, GError **error)
{
    g_autoptr(GMutexLocker) typing = g_mutex_locker_new(&terminal->typing);
    note_input(terminal, strpbrk(keys, "\r\n") != NULL);
    return write_all(terminal, keys, error);
}

bool typing_resize(Terminal *terminal, int columns, int rows, GError **error)
{
    g_autoptr(GMutexLocker) typing = g_mutex_locker_new(&terminal->typing);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    const struct winsize size = { .ws_col = (uint16_t)columns, .ws_row = (uint16_t)rows };
    if (ioctl(terminal->master, TIOCSWINSZ, &size) < 0)
        return refuse_as_ended(error);
    terminal->columns = columns;
    terminal->rows = rows;
    return true;
}

/* Pasting */

char *typing_disarm(const char *text)
{
    GString *safe = g_string_sized_new(strlen(text));
    while (*text) {
        gunichar character = g_utf8_get_char(text);
        if (strncmp(text, PASTE_BEGIN, strlen(PASTE_BEGIN)) == 0 ||
            strncmp(text, PASTE_END, strlen(PASTE_END)) == 0) {
            text += strlen(PASTE_END);
            continue;
        }
        text = g_utf8_next_char(text);
        if (character == '\r' && *text != '\n')
            g_string_append_c(safe, '\n');
        else if (character == '\n' || character == '\t' || !g_unichar_iscntrl(character))
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, false);
}

static bool check_lines_fit(const Terminal *terminal, const char *text, GError **error)
{
    struct termios modes;
    if (tcgetattr(terminal->master, &modes) < 0)
        return refuse_as_ended(error);
    for (const char *line = text; (modes.c_lflag & ICANON) && *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        if (length > MAX_LINE_BYTES)
            return fail(error, APP_ERROR_TOO_LARGE,
                        "This program reads by lines, each of at most %d bytes. Nothing was sent.",
                        MAX_LINE_BYTES);
        line += length;
    }
    return true;
}

static bool paste(const Terminal *terminal, const char *text, bool bracketed, GError **error)
{
    g_autofree char *whole =
        bracketed ? g_strconcat(PASTE_BEGIN, text, PASTE_END, NULL) : g_strdup(text);
    return !*text || write_all(terminal, whole, error);
}

static bool has_unread_input(const Terminal *terminal)
{
    g_auto(Descriptor) slave =
        ioctl(terminal->master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    struct pollfd input = { slave, .events = POLLIN };
    return poll(&input, 1, 0) > 0 && input.revents == POLLIN;
}

/* Many programs take an Enter that comes in the same read as a paste to be part of it. */
static bool press_enter(Terminal *terminal, GError **error)
{
    int64_t deadline = time_after_ms(PATIENCE_MS);
    while (has_unread_input(terminal) && time_left_ms(deadline) > 0)
        g_usleep(UNREAD_CHECK_MS * G_TIME_SPAN_MILLISECOND);
    g_usleep(ENTER_DELAY_MS * G_TIME_SPAN_MILLISECOND);
    note_input(terminal, true);
    return write_all(terminal, "\r", error);
}

/* A program that has not yet answered the last Enter may be about to hand over to another. */
static bool takes_pastes(const Terminal *terminal)
{
    return terminal->log.state.wants_pastes && terminal->log.end > terminal->entered_offset;
}

/* What is typed before a program has set up its terminal is often thrown away. Asking for pastes
 * is the last step of that, whatever its banner says. Returns whether it has asked. */
static bool await_ready(Terminal *terminal, int64_t ready_ms)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    int64_t deadline = terminal->entered_at + ready_ms * G_TIME_SPAN_MILLISECOND;
    while (terminal->running && !takes_pastes(terminal) &&
           g_cond_wait_until(&terminal->changed, &terminal->lock, deadline))
        continue;
    return terminal->log.state.wants_pastes;
}

static bool begin_task(Terminal *terminal, Marker *marker, GError **error)
{
    g_autoptr(Marker) owned = marker;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    if (!terminal->running)
        return refuse_as_ended(error);
    terminal_begin_task(terminal, g_steal_pointer(&owned));
    return true;
}

/* Without brackets the lines are taken one by one, so anything may come between their echoes. */
static bool check_not_a_line(const char *word, const char *text, GError **error)
{
    g_autoptr(Marker) bare = word ? marker_new(word, "", NULL) : NULL;
    if (bare && (marker_scan(bare, text) || marker_scan(bare, "\n")))
        return fail(error, APP_ERROR_INVALID,
                    "This program takes no pastes, so a line that holds only the marker could not "
                    "be told from its echo. Put it in a sentence.");
    return true;
}

bool typing_send(Terminal *terminal, const Sending *sending, GError **error)
{
    g_autofree char *text = typing_disarm(sending->text);
    g_autoptr(Marker) marker = sending->marker ? marker_new(sending->marker, text, error) : NULL;
    if (sending->marker && !marker)
        return false;

    bool bracketed = await_ready(terminal, sending->ready_ms);
    g_autoptr(GMutexLocker) typing = g_mutex_locker_new(&terminal->typing);
    if ((!bracketed && !check_not_a_line(sending->marker, text, error)) ||
        !check_lines_fit(terminal, text, error) ||
        !begin_task(terminal, g_steal_pointer(&marker), error))
        return false;
    roll_note_change();
    note_input(terminal, false);
    return paste(terminal, text, bracketed, error) &&
           (!sending->enter || press_enter(terminal, error));
}

/* Commands */

static bool is_at_prompt(const Terminal *terminal)
{
    return terminal->running && terminal->at_prompt && terminal->log.state.wants_pastes;
}

static void await_prompt(Terminal *terminal)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    int64_t deadline = time_after_ms(PATIENCE_MS);
    while (terminal->running && !is_at_prompt(terminal) &&
           g_cond_wait_until(&terminal->changed, &terminal->lock, deadline))
        continue;
}

/* A line that was typed ahead may have started a program since the prompt. */
static bool claim_prompt(Terminal *terminal, int64_t *task, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&terminal->lock);
    if (!terminal->running)
        return refuse_as_ended(error);
    if (!is_at_prompt(terminal) || tcgetpgrp(terminal->master) != tcgetsid(terminal->master))
        return fail(error, APP_ERROR_CONFLICT,
                    "That terminal's shell is busy. Wait for it, interrupt it, or open another.");
    terminal->command = COMMAND_NONE;
    terminal_begin_task(terminal, NULL);
    terminal->command = COMMAND_TYPED;
    *task = terminal->task;
    return true;
}

static bool has_controls(const char *text)
{
    for (; *text; text = g_utf8_next_char(text))
        if (g_unichar_iscntrl(g_utf8_get_char(text)) && !strchr("\r\n\t", *text))
            return true;
    return false;
}

bool typing_run(Terminal *terminal, const char *command, int64_t *task, GError **error)
{
    if (!terminal->is_shell)
        return fail(error, APP_ERROR_CONFLICT,
                    "That terminal was opened with a command, and has no shell to run another.");
    if (has_controls(command))
        return fail(error, APP_ERROR_INVALID,
                    "A command cannot hold control characters. Write them as $'\\e' and the like.");

    await_prompt(terminal);
    g_autoptr(GMutexLocker) typing = g_mutex_locker_new(&terminal->typing);
    if (!claim_prompt(terminal, task, error))
        return false;
    roll_note_change();

    /* Under eval, several lines are one command, and an unclosed quote is an error at once. */
    g_autofree char *text = typing_disarm(command);
    g_autofree char *quoted = g_shell_quote(text);
    g_autofree char *line =
        g_strdup_printf("covey-begin %" G_GINT64_FORMAT "; eval -- %s", *task, quoted);
    note_input(terminal, true);
    return write_all(terminal, CLEAR_LINE, error) && paste(terminal, line, true, error) &&
           write_all(terminal, "\r", error);
}
