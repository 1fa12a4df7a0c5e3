#include "cli/editor.h"

#include "cli/terminal.h"
#include "common/text.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

enum { HISTORY_ENTRIES = 500, PASTE_GAP_MS = 10 };

struct Editor {
    EditLine *line;
    History *history;
    GString *entry;
    FILE *out;
};

static char *prompt(EditLine *line)
{
    static char first[] = "> ";
    static char later[] = "  ";
    Editor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor->entry->len == 0 ? first : later;
}

Editor *editor_new(FILE *out)
{
    /* In the C locale, libedit would silently drop every character beyond ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");

    Editor *editor = g_new0(Editor, 1);
    editor->line = el_init("covey", stdin, out, stderr);
    editor->out = out;
    editor->history = history_init();
    editor->entry = g_string_new(NULL);

    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    el_set(editor->line, EL_HIST, history, editor->history);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_PROMPT, prompt);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_SIGNAL, 1);
    el_set(editor->line, EL_BIND, "^I", "ed-insert", NULL);
    el_source(editor->line, NULL);
    return editor;
}

/* Nobody types a line's end and the next character this close together. */
static bool is_pasting(void)
{
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
    return poll(&input, 1, PASTE_GAP_MS) > 0;
}

/* Returns true if the entry is now whole. A line from the history may hold breaks of its own. */
static bool add_line(GString *entry, const char *line)
{
    g_string_append_len(entry, line, (gssize)strlen(line) - g_str_has_suffix(line, "\n"));
    bool pasting = is_pasting();
    if (!pasting && !g_str_has_suffix(entry->str, "\\"))
        return true;
    if (!pasting)
        g_string_truncate(entry, entry->len - 1);
    g_string_append_c(entry, '\n');
    return false;
}

/* Returns NULL, and says whether for Ctrl-C, if no entry was made. */
static char *read_entry(Editor *editor, bool *interrupted)
{
    g_string_truncate(editor->entry, 0);
    const char *line = NULL;
    int length = 0;
    do {
        line = el_gets(editor->line, &length);
        if (!line) {
            *interrupted = length < 0 && errno == EINTR;
            terminal_write(editor->out, "\n");
            return NULL;
        }
    } while (!add_line(editor->entry, line));

    char *entry = text_from_bytes(editor->entry->str, editor->entry->len);
    HistEvent event;
    if (!text_is_blank(entry))
        history(editor->history, &event, H_ENTER, entry);
    return entry;
}

char *editor_read(Editor *editor)
{
    bool interrupted = false;
    char *entry = read_entry(editor, &interrupted);
    return interrupted ? g_strdup("") : entry;
}

char *editor_ask(Editor *editor)
{
    for (;;) {
        bool interrupted = false;
        g_autofree char *entry = read_entry(editor, &interrupted);
        if (!entry || !text_is_blank(entry))
            return g_steal_pointer(&entry);
    }
}

void editor_free(Editor *editor)
{
    el_end(editor->line);
    history_end(editor->history);
    g_string_free(editor->entry, true);
    g_free(editor);
}
