#include "common/command.h"

#include "common/installation.h"
#include "common/redis/redis.h"
#include "common/settings.h"

#include <locale.h>
#include <stdio.h>

enum { EXIT_BAD_USAGE = 2 };

static void tell(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                 void *data G_GNUC_UNUSED)
{
    if (!(level & G_LOG_LEVEL_DEBUG))
        (void)fprintf(stderr, "%s\n", message);
}

static bool parse(const Command *command, char ***words, GError **error)
{
    g_autofree char *name = g_strconcat("covey ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_option_context_set_summary(context, command->summary);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (!g_option_context_parse_strv(context, words, error))
        return false;

    guint n_given = g_strv_length(*words) - 1;
    if (n_given > (command->usage ? 1 : 0))
        return fail(error, APP_ERROR_INVALID, "`%s` is one word too many.", (*words)[n_given]);
    if (n_given == 0 && command->usage && command->usage[0] != '[')
        return fail(error, APP_ERROR_INVALID, "%s is missing.", command->usage);
    return true;
}

/* What a command changes is announced like anything else. */
static bool run_joined(const Command *command, char **arguments, GError **error)
{
    if (!installation_join(NULL, error) ||
        !redis_init(settings.redis_url, installation.id.text, error))
        return false;
    bool succeeded = command->run(arguments, error);
    redis_stop();
    return succeeded;
}

int command_perform(const Command *command, char **argv)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_default_handler(tell, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    if (!parse(command, &words, &error)) {
        g_message("%s\nSee `covey %s --help`.", error->message, command->name);
        return EXIT_BAD_USAGE;
    }
    if (settings_load(false, &error) &&
        (command->bare ? command->run(words + 1, &error) : run_joined(command, words + 1, &error)))
        return EXIT_SUCCESS;
    g_message("%s", error->message);
    return EXIT_FAILURE;
}
