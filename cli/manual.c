#include "cli/manual.h"

#include "cli/help.h"

/* Appends one line of text, in which roff finds no request and curls no quote. */
static void append_text(GString *out, const char *text)
{
    g_string_append(out, "\\&");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '-')
            g_string_append(out, "\\-");
        else if (character > '~' || strchr("\\'`\"", (int)character))
            g_string_append_printf(out, "\\[u%04X]", character);
        else
            g_string_append_c(out, character == '\n' ? ' ' : *at);
    }
    g_string_append_c(out, '\n');
}

static void append_server_help(GString *out, const Command *command)
{
    g_auto(GStrv) lines = help_from_server(command);
    g_string_append(out, ".PP\n.nf\n");
    for (char **line = lines; *line; line++)
        append_text(out, *line);
    g_string_append(out, ".fi\n");
}

static void append_command(GString *out, const Spec *spec, const Command *command)
{
    g_autofree char *usage = help_usage(command);
    append_text(g_string_append(out, ".SS\n"), usage);
    g_autofree char *sentence = g_strconcat(command->summary, ".", NULL);
    append_text(out, sentence);
    if (command->description)
        append_text(out, command->description);
    if (!command->run)
        append_server_help(out, command);

    for (size_t i = 0; i < command->n_fields; i++) {
        g_autofree char *term = help_term(&command->fields[i]);
        g_autofree char *meaning = help_meaning(spec, command, &command->fields[i]);
        append_text(g_string_append(out, ".TP\n.B\n"), term);
        append_text(out, meaning);
    }
}

char *manual_commands(const Command *const *built_in, const Spec *spec)
{
    GString *out = g_string_new(".SH COMMANDS\n");
    for (; *built_in; built_in++)
        append_command(out, spec, *built_in);

    g_string_append(out, ".SH NOUNS AND VERBS\n");
    for (guint i = 0; i < spec->operations->len; i++)
        append_command(out, spec, &spec_operation(spec, i)->command);
    return g_string_free(out, false);
}
