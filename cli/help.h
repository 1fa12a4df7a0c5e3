/* help.h - Help at each level: the program, a noun, a command. Each returns a new string. */
#pragma once

#include "cli/spec.h"

/* built_in ends with NULL. */
char *help_overview(const Command *const *built_in, const Spec *spec);
char *help_noun(const Spec *spec, const char *noun);
char *help_command(const Command *command);

/* The parts of a command's help: "covey chats get ID [FLAGS]", "--limit N", and what that means. */
char *help_usage(const Command *command);
char *help_term(const Field *field);
char *help_meaning(const Spec *spec, const Command *command, const Field *field);

/* The lines of help of a command that the server's programs run, which alone know its flags.
 * There are none if those are not installed. */
GStrv help_from_server(const Command *command);
