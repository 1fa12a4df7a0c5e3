#include "cli/complete.h"

#include "cli/field.h"
#include "cli/help.h"

typedef struct {
    const char *typed;
    GString *lines;
} Offers;

/* A menu has room for the first sentence. */
static void offer(Offers *offers, const char *word, const char *meaning)
{
    if (!g_str_has_prefix(word, offers->typed))
        return;
    const char *end = strstr(meaning, ". ") ?: strchr(meaning, '\0');
    g_string_append_printf(offers->lines, "%s\t%.*s\n", word, (int)(end - meaning), meaning);
}

static void offer_first_words(Offers *offers, const Command *const *built_in, const Spec *spec)
{
    for (; *built_in; built_in++)
        offer(offers, (*built_in)->name, (*built_in)->summary);
    g_autoptr(GPtrArray) nouns = spec_nouns(spec);
    for (guint i = 0; i < nouns->len; i++)
        offer(offers, nouns->pdata[i], "");
    if (offers->typed[0] == '-') {
        offer(offers, "--help", "List the commands");
        offer(offers, "--version", "Name this release");
    }
}

static void offer_verbs(Offers *offers, const Spec *spec, const char *noun)
{
    for (guint i = 0; i < spec->operations->len; i++) {
        const Operation *operation = spec->operations->pdata[i];
        if (g_str_equal(operation->noun, noun))
            offer(offers, operation->verb, spec_operation(spec, i)->command.summary);
    }
}

static void offer_flags(Offers *offers, const Command *command)
{
    for (size_t i = 0; i < command->n_fields; i++) {
        const Field *field = &command->fields[i];
        g_autofree char *spelling = field_spelling(field);
        if (!field->positional)
            offer(offers, spelling, field->description ?: "");
    }
    offer(offers, "--help", "Describe this command");
}

/* From lines such as "  -y, --yes    Do it". */
static void offer_server_flags(Offers *offers, const Command *command)
{
    g_auto(GStrv) lines = help_from_server(command);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_regex_split_simple("^ +(?:-., )?(--[a-z-]+)\\S* +", *line, 0, 0);
        if (g_strv_length(parts) == 3)
            offer(offers, parts[1], parts[2]);
    }
}

static void offer_choices(Offers *offers, const Field *field)
{
    const json_t *choices = json_object_get(field->schema, "enum");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const char *choice = json_string_value(json_array_get(choices, i));
        if (choice)
            offer(offers, choice, "");
    }
}

static const Field *flag_with_value(const Command *command, const char *word)
{
    for (size_t i = 0; i < command->n_fields; i++) {
        const Field *field = &command->fields[i];
        g_autofree char *spelling = field_spelling(field);
        if (!field->positional && field->type != FIELD_BOOLEAN && g_str_equal(spelling, word))
            return field;
    }
    return NULL;
}

static void offer_arguments(Offers *offers, const Command *command, const char *previous)
{
    const Field *field = flag_with_value(command, previous);
    if (field)
        offer_choices(offers, field);
    else if (offers->typed[0] == '-' && command->run)
        offer_flags(offers, command);
    else if (offers->typed[0] == '-')
        offer_server_flags(offers, command);
}

static const Command *find_command(const Command *const *built_in, const Spec *spec,
                                   char *const *words, size_t n_finished)
{
    for (; *built_in; built_in++)
        if (g_str_equal(words[0], (*built_in)->name))
            return *built_in;
    const Operation *operation = n_finished > 1 ? spec_find(spec, words[0], words[1]) : NULL;
    return operation ? &operation->command : NULL;
}

char *complete(const Command *const *built_in, const Spec *spec, char *const *words)
{
    if (words[0] && words[1] && g_str_equal(words[0], "help"))
        words++;
    size_t n_finished = 0;
    while (words[n_finished] && words[n_finished + 1])
        n_finished++;
    Offers offers = { .typed = words[n_finished] ?: "", .lines = g_string_new(NULL) };

    const Command *command =
        n_finished > 0 ? find_command(built_in, spec, words, n_finished) : NULL;
    if (command)
        offer_arguments(&offers, command, words[n_finished - 1]);
    else if (n_finished == 0)
        offer_first_words(&offers, built_in, spec);
    else if (n_finished == 1)
        offer_verbs(&offers, spec, words[0]);
    return g_string_free(offers.lines, false);
}
