#include "cli/help.h"

#include "cli/field.h"
#include "cli/terminal.h"

enum { PAGE_WIDTH = 80, NAME_COLUMN = 18, FLAG_COLUMN = 28 };

/* Continues a line that has reached the column indent, breaking between words, and ends it. */
static void append_wrapped(GString *out, const char *text, size_t indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = indent;

    for (char **word = words; *word; word++) {
        size_t width = terminal_width(*word);
        if (column > indent && column + 1 + width > PAGE_WIDTH) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += width;
    }
    g_string_append_c(out, '\n');
}

static void append_paragraph(GString *out, const char *text)
{
    append_wrapped(g_string_append_c(out, '\n'), text, 0);
}

static void append_entry(GString *out, const char *term, const char *meaning, size_t column)
{
    g_string_append_printf(out, "  %s", term);
    size_t used = 2 + terminal_width(term);
    if (used + 2 > column) {
        g_string_append_c(out, '\n');
        used = 0;
    }
    g_string_append_printf(out, "%*s", (int)(column - used), "");
    append_wrapped(out, meaning, column);
}

static void append_listed(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", item);
}

char *help_overview(const Command *const *built_in, const Spec *spec)
{
    GString *out = g_string_new("Usage: covey COMMAND [FLAGS]\n"
                                "       covey NOUN VERB [ARGUMENTS] [FLAGS]\n"
                                "\nCommands:\n");
    for (; *built_in; built_in++)
        append_entry(out, (*built_in)->name, (*built_in)->summary, NAME_COLUMN);

    g_string_append(out, "\nNouns and their verbs:\n");
    g_autoptr(GPtrArray) nouns = spec_nouns(spec);
    for (guint i = 0; i < nouns->len; i++) {
        g_autoptr(GPtrArray) verbs = spec_verbs(spec, nouns->pdata[i]);
        g_autoptr(GString) list = g_string_new(NULL);
        for (guint j = 0; j < verbs->len; j++)
            append_listed(list, verbs->pdata[j]);
        append_entry(out, nouns->pdata[i], list->str, NAME_COLUMN);
    }
    append_paragraph(out, "Start with `covey login`, or set COVEY_URL and COVEY_TOKEN. Add --help "
                          "to any command or noun to learn more; --version names this release.");
    return g_string_free(out, false);
}

char *help_noun(const Spec *spec, const char *noun)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "Usage: covey %s VERB [ARGUMENTS] [FLAGS]\n\nVerbs:\n", noun);
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (g_str_equal(operation->noun, noun))
            append_entry(out, operation->verb, spec_operation(spec, i)->command.summary,
                         NAME_COLUMN);
    }
    g_string_append_printf(out, "\n`covey %s VERB --help` describes a verb's flags.\n", noun);
    return g_string_free(out, false);
}

char *help_term(const Field *field)
{
    static const char *const placeholders[] = {
        [FIELD_TEXT] = " TEXT", [FIELD_SECRET] = " SECRET", [FIELD_FILE] = " FILE",
        [FIELD_INTEGER] = " N", [FIELD_NUMBER] = " NUMBER", [FIELD_BOOLEAN] = "",
        [FIELD_JSON] = " JSON",
    };
    g_autofree char *spelling = field_spelling(field);
    bool is_id = g_str_has_suffix(field->name, "_id") || g_str_has_suffix(field->name, "_ids");
    if (field->positional)
        return g_steal_pointer(&spelling);
    if (field->is_map)
        return g_strconcat(spelling, " NAME=VALUE", NULL);
    return g_strconcat(spelling, is_id ? " ID" : placeholders[field->type], NULL);
}

/* A value that is absent or empty goes without saying. */
static void append_value(GString *notes, const char *label, const json_t *value)
{
    if (json_string_length(value) > 0) {
        append_listed(notes, label);
        g_string_append(notes, json_string_value(value));
    } else if (json_is_number(value) || json_is_boolean(value)) {
        append_listed(notes, label);
        json_append(notes, value);
    }
}

static void append_members(GString *out, const Field *field)
{
    json_t *members = json_object_get(field->schema, "properties");
    g_autoptr(GString) list = g_string_new(NULL);
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at))
        append_listed(list, json_object_iter_key(at));
    if (list->len > 0)
        g_string_append_printf(out, " An object with: %s.", list->str);
}

/* In /api/chats/{id}, the parameter is "The chat's id." */
static void append_path_meaning(GString *out, const char *path, const char *name)
{
    g_autofree char *placeholder = g_strdup_printf("s/{%s}", name);
    const char *end = strstr(path, placeholder);
    if (!end)
        return;
    const char *start = g_strrstr_len(path, end - path, "/") + 1;
    g_string_append_printf(out, "The %.*s's %s.", (int)(end - start), start, name);
}

char *help_meaning(const Spec *spec, const Command *command, const Field *field)
{
    g_autofree char *description = spec_reword(spec, field->description ?: "");
    GString *out = g_string_new(description);
    if (field->place == IN_PATH && !field->description)
        append_path_meaning(out, command->operation->path, field->name);
    g_autofree char *choices = field_choices(field);
    if (choices)
        g_string_append_printf(out, " One of: %s.", choices);
    append_members(out, field);
    if (field->type == FIELD_SECRET)
        g_string_append(out, " Give - to type it unseen or pipe it in.");

    g_autoptr(GString) notes = g_string_new(NULL);
    if (field->required && !field->positional)
        append_listed(notes, "required");
    if (field->noun || field->kind)
        append_listed(notes, "or a name");
    if (field->bare)
        append_listed(notes, "may be given without the flag");
    if (field_holds_secrets(field))
        append_listed(notes, "NAME=- asks for it, or reads a line of standard input");
    if (field->is_map)
        append_listed(notes, "NAME= removes an entry");
    if (field->repeated || field->is_map)
        append_listed(notes, "repeatable");
    if (field->nullable)
        append_listed(notes, "or null");
    append_value(notes, "default: ", field->default_value);
    append_value(notes, "at least ", json_object_get(field->schema, "minimum"));
    append_value(notes, "at most ", json_object_get(field->schema, "maximum"));
    if (notes->len > 0)
        g_string_append_printf(out, " (%s)", notes->str);
    return g_strchug(g_string_free(out, false));
}

char *help_usage(const Command *command)
{
    GString *usage = g_string_new("covey ");
    g_string_append(usage, command->name);
    for (size_t i = 0; i < command->n_fields; i++) {
        g_autofree char *term = help_term(&command->fields[i]);
        if (command->fields[i].required)
            g_string_append_printf(usage, " %s", term);
    }
    return g_string_free(g_string_append(usage, " [FLAGS]"), false);
}

static void append_fields(GString *out, const Spec *spec, const Command *command, bool positional)
{
    const char *heading = positional ? "\nArguments:\n" : "\nFlags:\n";
    for (size_t i = 0; i < command->n_fields; i++) {
        const Field *field = &command->fields[i];
        if (field->positional != positional)
            continue;
        g_autofree char *term = help_term(field);
        g_autofree char *meaning = help_meaning(spec, command, field);
        append_entry(g_string_append(out, heading), term, meaning, FLAG_COLUMN);
        heading = "";
    }
}

char *help_command(const Command *command)
{
    GString *out = g_string_new("Usage: ");
    g_autofree char *usage = help_usage(command);
    append_wrapped(out, usage, out->len);
    g_autofree char *sentence = g_strconcat(command->summary, ".", NULL);
    append_paragraph(out, sentence);
    if (command->description)
        append_paragraph(out, command->description);
    const Spec *spec = spec_built_in();
    append_fields(out, spec, command, true);
    append_fields(out, spec, command, false);

    const Operation *operation = command->operation;
    if (operation && operation->sends_json)
        append_paragraph(out, "--NAME-file FILE reads a flag's value from a file.");
    if (operation)
        g_string_append_printf(out, "\nCalls %s %s (access: %s).\n", operation->method,
                               operation->path, operation->access);
    return g_string_free(out, false);
}

GStrv help_from_server(const Command *command)
{
    char *argv[] = { "/proc/self/exe", (char *)command->name, "--help", NULL };
    g_autofree char *text = NULL;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text, NULL, NULL, NULL);
    return g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
}
