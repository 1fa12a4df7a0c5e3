/* main.c - The `covey` command: finds the command that its words name, and runs it. */
#include "cli/args.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/operate.h"
#include "cli/status.h"
#include "cli/suggest.h"
#include "cli/terminal.h"

static const Command *const built_in[] = {
    &command_login,
    &command_logout,
    &command_chat,
    &command_run,
    &command_mcp,
    &command_terminal,
    &command_extension,
    &command_backup,
    &command_restore,
    &command_doctor,
    &command_rotate_key,
    &command_reset_link,
    NULL,
};

static bool print_help(char *owned)
{
    fputs(owned, stdout);
    g_free(owned);
    return true;
}

static bool asks_for_help(const char *word)
{
    return !word || g_str_equal(word, "--help") || g_str_equal(word, "-h") ||
           g_str_equal(word, "help");
}

static bool run_command(const Command *command, char **words, bool help, GError **error)
{
    if (!command->run)
        return operate(help ? (char *[]){ words[-1], "--help", NULL } : words - 1, error);
    if (help || args_want_help(command, words))
        return print_help(help_command(command));
    g_autoptr(Args) args = args_parse(command, words, args_read_file, error);
    return args && command->run(command, args, error);
}

static bool refuse_noun(const Spec *spec, const char *word, GError **error)
{
    g_autoptr(GPtrArray) known = spec_nouns(spec);
    for (const Command *const *command = built_in; *command; command++)
        g_ptr_array_add(known, (char *)(*command)->name);
    g_ptr_array_add(known, (char *)"--version");
    g_ptr_array_add(known, (char *)"--help");
    g_autofree char *guess = suggest(word, known);
    return fail(error, APP_ERROR_INVALID, "There is no command `%s`.%s", word,
                *guess ? guess : " See `covey --help`.");
}

static bool refuse_verb(const char *noun, const char *word, GPtrArray *verbs, GError **error)
{
    for (const Command *const *command = built_in; *command; command++)
        if (g_str_equal(word, (*command)->name))
            return fail(error, APP_ERROR_INVALID, "Did you mean `covey %s`?", word);
    if (g_str_equal(noun, "terminals") && g_str_equal(word, "attach"))
        return fail(error, APP_ERROR_INVALID, "Did you mean `covey terminal attach`?");

    g_autofree char *guess = suggest(word, verbs);
    g_ptr_array_add(verbs, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)verbs->pdata);
    return fail(error, APP_ERROR_INVALID, "There is no command `%s %s`.%s\nThe verbs are: %s.",
                noun, word, guess, list);
}

static bool run_from_spec(char **words, bool help, GError **error)
{
    const Spec *spec = spec_built_in();
    const char *noun = words[0];
    if (asks_for_help(noun))
        return print_help(help_overview(built_in, spec));
    if (g_str_equal(noun, "--version"))
        return print_help(g_strdup_printf("covey %s\n", spec_version(spec)));

    /* Not for people: the scripts in deploy/package/ call these. */
    if (g_str_equal(noun, "--complete"))
        return print_help(complete(built_in, spec, words + 1));
    if (g_str_equal(noun, "--manual"))
        return print_help(manual_commands(built_in, spec));

    g_autoptr(GPtrArray) verbs = spec_verbs(spec, noun);
    if (verbs->len == 0)
        return refuse_noun(spec, noun, error);
    if (asks_for_help(words[1]))
        return print_help(help_noun(spec, noun));

    const Operation *operation = spec_find(spec, noun, words[1]);
    if (!operation)
        return refuse_verb(noun, words[1], verbs, error);
    return run_command(&operation->command, words + 2, help, error);
}

/* `covey chat list` and `covey run get` are slips for the plural nouns. */
static bool check_not_a_noun(const char *name, const char *word, GError **error)
{
    if (!word || word[0] == '-')
        return true;
    const Spec *spec = spec_built_in();
    g_autofree char *plural = g_strconcat(name, "s", NULL);
    return !spec_find(spec, plural, word) ||
           fail(error, APP_ERROR_INVALID, "Did you mean `covey %s %s`?", plural, word);
}

static bool dispatch(char **words, GError **error)
{
    bool help = words[0] && g_str_equal(words[0], "help");
    if (help)
        words++;

    for (const Command *const *command = built_in; *command; command++)
        if (g_strcmp0(words[0], (*command)->name) == 0)
            return check_not_a_noun(words[0], words[1], error) &&
                   run_command(*command, words + 1, help, error);
    return run_from_spec(words, help, error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!dispatch(argv + 1, &error) || !terminal_flush(&error))
        terminal_complain(error);
    return (int)status_of(error);
}
