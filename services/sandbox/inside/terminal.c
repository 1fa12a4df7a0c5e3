#include "services/sandbox/inside/terminal.h"

#include "common/error.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/sandbox/inside/ask.h"
#include "services/sandbox/inside/init.h"

#include <err.h>
#include <sys/ioctl.h>
#include <sysexits.h>
#include <unistd.h>

#define STARTUP_FILE INIT_TMP "/bashrc"

enum { ARG_VERB = 1, ARG_ID, ARG_COLUMNS, ARG_ROWS, ARG_NAME, ARG_EMAIL, ARG_COMMAND };
enum { ARG_NUMBER = ARG_VERB + 1, MESSAGE_CHARS = 1000 };

/* Ours comes last, so that a person's own settings cannot undo it. */
static const char startup[] =
    "rm " STARTUP_FILE "\n"
    "PS1='\\[\\e[1;34m\\]\\w\\[\\e[0m\\]\\$ '\n"
    "[ -r ~/.bashrc ] && . ~/.bashrc\n"
    "bind 'set enable-bracketed-paste on' 'set enable-active-region off'\n"
    "HISTIGNORE+=':covey-begin *'\n"
    "covey-begin() { " SANDBOX_INSIDE " terminal begin \"$1\"; }\n"
    "PROMPT_COMMAND=(\"${PROMPT_COMMAND[@]:-}\" '" SANDBOX_INSIDE " terminal prompt $?')\n";

static int64_t number(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

/* The home is everyone's, so its .gitconfig cannot say who this is. */
static void introduce(const char *name, const char *email)
{
    g_setenv("GIT_AUTHOR_NAME", name, true);
    g_setenv("GIT_AUTHOR_EMAIL", email, true);
    g_setenv("GIT_COMMITTER_NAME", name, true);
    g_setenv("GIT_COMMITTER_EMAIL", email, true);
}

G_NORETURN static void become_bash(char **argv)
{
    const struct winsize size = { .ws_col = (uint16_t)number(argv[ARG_COLUMNS]),
                                  .ws_row = (uint16_t)number(argv[ARG_ROWS]) };
    struct winsize now = { 0 };
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &now) == 0 && now.ws_col == 0) /* or it was resized */
        ioctl(STDIN_FILENO, TIOCSWINSZ, &size);
    g_setenv("TERM", "xterm-256color", true);
    g_setenv("COVEY_TERMINAL_ID", argv[ARG_ID], true);
    if (*argv[ARG_EMAIL])
        introduce(argv[ARG_NAME], argv[ARG_EMAIL]);

    if (argv[ARG_COMMAND])
        execlp("bash", "bash", "-c", "--", argv[ARG_COMMAND], NULL);
    else if (g_file_set_contents(STARTUP_FILE, startup, -1, NULL))
        execlp("bash", "bash", "--rcfile", STARTUP_FILE, "-i", NULL);
    err(EX_OSERR, "cannot start bash");
}

/* Takes the reference to word. */
static int say(json_t *word)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *question = word;
    json_auto_t *answer = ask_caller(question, &error);
    if (answer)
        return EXIT_SUCCESS;
    warnx("%s",
          error_is(error, APP_ERROR_NOT_FOUND) ? "this works only in a terminal" : error->message);
    return EX_UNAVAILABLE;
}

int terminal_main(int argc, char **argv)
{
    if (argc > ARG_EMAIL && g_str_equal(argv[ARG_VERB], "open"))
        become_bash(argv);
    if (argc <= ARG_NUMBER)
        errx(EX_USAGE, "terminal is run by covey-sandbox");
    const char *field = g_str_equal(argv[ARG_VERB], "begin") ? "task" : "exit_code";
    return say(json_pack("{s:s, s:I}", "says", argv[ARG_VERB], field,
                         (json_int_t)number(argv[ARG_NUMBER])));
}

int terminal_done_main(int argc, char **argv)
{
    bool failed = argc > 1 && g_str_equal(argv[1], "--failed");
    if (argc > 1 && !failed && g_str_has_prefix(argv[1], "-")) {
        g_printerr("Usage: covey-done [--failed] [MESSAGE]\n"
                   "Tells whoever waits for this terminal that its work is finished.\n");
        return EX_USAGE;
    }
    g_autofree char *words = g_strjoinv(" ", argv + 1 + failed);
    g_autofree char *text = text_from_bytes(words, strlen(words));
    g_autofree char *message = text_summary(text, MESSAGE_CHARS);
    return say(
        json_pack("{s:s, s:i, s:s}", "says", "done", "exit_code", (int)failed, "message", message));
}
