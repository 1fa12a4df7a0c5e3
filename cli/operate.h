/* operate.h - The commands that run on the server itself, with no login. */
#pragma once

#include "cli/command.h"

extern const Command command_backup;
extern const Command command_doctor;
extern const Command command_reset_link;
extern const Command command_restore;
extern const Command command_rotate_key;

/* Becomes the program that does the command, whose name is words[0]. Returns only if it cannot. */
bool operate(char **words, GError **error);
