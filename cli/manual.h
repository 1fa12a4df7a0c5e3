/* manual.h - The part of the manual page that describes each command. */
#pragma once

#include "cli/spec.h"

/* Returns roff, as a new string. built_in ends with NULL. */
char *manual_commands(const Command *const *built_in, const Spec *spec);
