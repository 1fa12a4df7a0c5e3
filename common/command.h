/* command.h - Another word for a service's command line: it does one thing, and nothing is served.
 *
 * It speaks to a person. Results go to standard output; g_message(), g_warning() and its error go
 * to standard error, as plain text.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    /* arguments is what is left after the options, up to a NULL. */
    bool (*run)(char **arguments, GError **error);
    const char *summary;
    const char *usage; /* of the arguments, such as "EMAIL" or "[FILE]"; NULL if it takes none */
    const GOptionEntry *options; /* may be NULL */

    /* Runs with the settings loaded and nothing else: it neither waits for the database nor
     * migrates it, and has no Db, Redis or secrets' key. */
    bool bare;
} Command;

/* argv starts at the command's name. Returns the exit status: 0, 1, or, as the CLI does, 2 for a
 * wrong line. */
int command_perform(const Command *command, char **argv);
