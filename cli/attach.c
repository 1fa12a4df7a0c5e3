/* attach.c - `covey terminal attach`: shows a terminal in this one, and passes on what is typed. */
#include "cli/command.h"
#include "cli/lookup.h"
#include "cli/terminal.h"
#include "common/descriptor.h"
#include "common/error.h"
#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

/* Undoes what a program may have left on: colours, a hidden cursor, pastes, mouse and focus
 * reports, the keypad's and cursor keys' modes, and the alternate screen. */
#define RESET_MODES "\033[m\033[?25h\033[?1;1000;1002;1003;1004;1006;1047;2004l\033>"

enum {
    DETACH_KEY = 0x1D, /* Ctrl-] */
    KEYS_BYTES = 4096,
    MAX_SIDE = 1000,
    MAX_CHARACTER_BYTES = 4,
    PATIENCE_MS = 60 * 1000,
    REPLIES_MS = 100, /* for this terminal to answer the queries in a replay */
};

typedef struct {
    Client *keys;   /* the main thread's */
    Client *output; /* the follower's */
    char *path;
    bool types;
    Cancel leaving;
    Descriptor ended; /* readable once the follower has finished */
    GError *failure;  /* the follower's */
    int64_t offset;
} Attachment;

/* Showing */

/* The log as a screen takes it has nothing that could set a title or fill the clipboard. */
static json_t *show_more(Attachment *attachment, int wait_seconds, GError **error)
{
    g_autofree char *path = g_strdup_printf(
        "%s/log?format=%s&max_bytes=1048576&wait_seconds=%d&offset=%" G_GINT64_FORMAT,
        attachment->path, terminal_is(stdout) ? "screen" : "text", wait_seconds,
        attachment->offset);
    json_t *log = client_call(attachment->output, &(Request){ "GET", .path = path }, error);
    if (!log)
        return NULL;
    if (json_get_int(log, "dropped_bytes") > 0)
        fprintf(stderr, "[%" G_GINT64_FORMAT " bytes are no longer kept]\r\n",
                json_get_int(log, "dropped_bytes"));
    fputs(json_get_text(log, "text") ?: "", stdout);
    fflush(stdout);
    attachment->offset = json_get_int(log, "next_offset");
    return log;
}

static void *follow(void *data)
{
    enum { WAIT_SECONDS = 25 };
    Attachment *attachment = data;
    for (bool goes_on = true; goes_on;) {
        json_auto_t *log = show_more(attachment, WAIT_SECONDS, &attachment->failure);
        goes_on = log && (json_has_text(log, "status", "running") ||
                          attachment->offset < json_get_int(log, "total_bytes"));
    }
    eventfd_write(attachment->ended, 1);
    return NULL;
}

/* Typing */

/* Takes the reference to body. It is sent once: keys that may have arrived are not typed again. */
static void post(const Attachment *attachment, const char *verb, json_t *body)
{
    g_autofree char *path = g_strconcat(attachment->path, verb, NULL);
    json_auto_t *owned = body;
    json_auto_t *answer =
        client_call(attachment->keys, &(Request){ "POST", path, .json = owned }, NULL);
    if (!answer && terminal_is(stderr))
        fputc('\a', stderr);
}

static void tell_size(const Attachment *attachment)
{
    struct winsize size;
    if (attachment->types && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
        size.ws_row > 0)
        post(attachment, "/size",
             json_pack("{s:i, s:i}", "columns", MIN(size.ws_col, MAX_SIDE), "rows",
                       MIN(size.ws_row, MAX_SIDE)));
}

/* Sends all of typed but a character whose last bytes are still to come. */
static void send_keys(const Attachment *attachment, GString *typed)
{
    size_t whole = typed->len;
    for (size_t back = 1; back < MAX_CHARACTER_BYTES && back <= typed->len; back++)
        if (g_utf8_skip[(unsigned char)typed->str[typed->len - back]] > (char)back)
            whole = typed->len - back;

    g_autofree char *keys = text_from_bytes(typed->str, whole);
    if (*keys && attachment->types)
        post(attachment, "/keys", json_pack("{s:s}", "keys", keys));
    g_string_erase(typed, 0, (gssize)whole);
}

typedef enum { INPUT_GOES_ON, INPUT_ENDED, INPUT_DETACHES } Input;

static Input take_keys(const Attachment *attachment, GString *typed)
{
    char bytes[KEYS_BYTES];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
    ssize_t at = 0;
    for (; at < length && bytes[at] != DETACH_KEY; at++)
        if (bytes[at] != '\0') /* which text cannot hold */
            g_string_append_c(typed, bytes[at]);
    send_keys(attachment, typed);
    if (length <= 0)
        return INPUT_ENDED;
    return at < length ? INPUT_DETACHES : INPUT_GOES_ON;
}

/* Returns when the follower has finished, or the person leaves. */
static void attend(const Attachment *attachment, int signals)
{
    enum { KEYS, SIGNAL, ENDED };
    struct pollfd fds[] = {
        [KEYS] = { STDIN_FILENO, .events = POLLIN },
        [SIGNAL] = { signals, .events = POLLIN },
        [ENDED] = { attachment->ended, .events = POLLIN },
    };
    g_autoptr(GString) typed = g_string_new(NULL);
    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[ENDED].revents) {
        struct signalfd_siginfo signal = { 0 };
        if (fds[SIGNAL].revents && read(signals, &signal, sizeof signal) > 0) {
            if (signal.ssi_signo != SIGWINCH)
                return;
            tell_size(attachment);
        }
        Input input = fds[KEYS].revents ? take_keys(attachment, typed) : INPUT_GOES_ON;
        if (input == INPUT_DETACHES)
            return;
        if (input == INPUT_ENDED)
            fds[KEYS].fd = -1;
    }
}

/* The session */

/* This terminal answers the old queries in what has been printed so far, and nobody is asking. */
static bool replay(Attachment *attachment, GError **error)
{
    json_auto_t *log = show_more(attachment, 0, error);
    if (log && terminal_is(stdin) && strstr(json_get_text(log, "text") ?: "", "\033[")) {
        g_usleep(REPLIES_MS * G_TIME_SPAN_MILLISECOND);
        tcflush(STDIN_FILENO, TCIFLUSH);
    }
    return log != NULL;
}

static bool hold_session(Attachment *attachment, int signals, GError **error)
{
    if (!replay(attachment, error))
        return false;
    tell_size(attachment);
    GThread *follower = g_thread_new("follow", follow, attachment);
    attend(attachment, signals);
    cancel_trigger(&attachment->leaving);
    g_thread_join(follower);

    g_autoptr(GError) failure = g_steal_pointer(&attachment->failure);
    if (!failure || error_is(failure, APP_ERROR_CANCELLED))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* In raw mode every key goes to the far side, Ctrl-C too. One who only watches keeps that. */
static bool hold_raw_session(Attachment *attachment, int signals, GError **error)
{
    struct termios before;
    bool is_terminal = tcgetattr(STDIN_FILENO, &before) == 0;
    if (is_terminal) {
        struct termios raw = before;
        cfmakeraw(&raw);
        raw.c_lflag |= attachment->types ? 0 : ISIG;
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }
    bool held = hold_session(attachment, signals, error);
    if (is_terminal)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &before);
    if (terminal_is(stdout))
        puts(RESET_MODES);
    return held;
}

static bool tell_end(const Attachment *attachment, GError **error)
{
    json_auto_t *record =
        client_call(attachment->keys, &(Request){ "GET", .path = attachment->path }, error);
    if (!record)
        return false;
    const char *reason = json_get_text(record, "reason");
    int exit_code = (int)json_get_int(record, "exit_code");
    if (json_has_text(record, "status", "running"))
        terminal_note("Detached. The terminal goes on.");
    else if (reason)
        return fail(error, APP_ERROR_CONFLICT, "%s", reason);
    else if (exit_code != 0)
        return fail(error, APP_ERROR_CONFLICT, "It exited with code %d.", exit_code);
    return true;
}

static bool attach(Attachment *attachment, const json_t *options, int signals, GError **error)
{
    g_autofree char *id =
        lookup_id(attachment->keys, "terminals", json_get_text(options, "terminal"), error);
    g_autofree char *path = id ? client_path("/api/terminals/", id, "") : NULL;
    json_auto_t *record =
        path ? client_call(attachment->keys, &(Request){ "GET", .path = path }, error) : NULL;
    if (!record)
        return false;

    attachment->path = path;
    attachment->types =
        json_has_text(record, "access", "participate") && !json_get_bool(options, "watch");
    if (terminal_is(stdin))
        terminal_note("%s “%s”. Ctrl-] detaches.", attachment->types ? "Attached to" : "Watching",
                      json_get_text(record, "name"));
    return hold_raw_session(attachment, signals, error) && tell_end(attachment, error);
}

/* Before any thread starts, so that all of them leave these to the descriptor. */
static int catch_signals(void)
{
    static const int caught[] = { SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&signals, caught[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool run(const Command *command G_GNUC_UNUSED, const Args *args, GError **error)
{
    const json_t *options = args->in[IN_OPTIONS];
    if (!json_has_text(options, "action", "attach"))
        return fail(error, APP_ERROR_INVALID, "The action must be attach.");

    g_auto(Descriptor) signals = catch_signals();
    g_auto(Descriptor) ended = eventfd(0, EFD_CLOEXEC);
    g_autoptr(Client) keys = client_new_current(error);
    g_autoptr(Client) output = keys ? client_new_current(error) : NULL;
    if (!output)
        return false;

    Attachment attachment = { keys, output, .ended = ended };
    keys->silence_ms = output->silence_ms = output->patience_ms = PATIENCE_MS;
    output->cancel = &attachment.leaving;
    bool succeeded = attach(&attachment, options, signals, error);
    cancel_clear(&attachment.leaving);
    return succeeded;
}

static const Field fields[] = {
    { .name = "action", .description = "attach.", .positional = true, .required = true },
    { .name = "terminal", .description = "Its id or name.", .positional = true, .required = true },
    { .name = "watch", .description = "Only look: send no keys.", .type = FIELD_BOOLEAN },
};

const Command command_terminal = {
    .name = "terminal",
    .summary = "Attach to one of a project's terminals",
    .description =
        "Shows what it has printed, follows it, and passes on your keys. Ctrl-] detaches "
        "and leaves it running. Into a pipe it writes clean text. `covey terminals` "
        "opens, lists and closes them.",
    .fields = fields,
    .n_fields = G_N_ELEMENTS(fields),
    .run = run,
};
