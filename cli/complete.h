/* complete.h - What a shell may offer for the word being typed. */
#pragma once

#include "cli/spec.h"

/* words follow `covey` and end with NULL; the last is the unfinished one, which may be empty.
 * Returns a new string with a line of "WORD\tMEANING" for each offer. With none, the shell offers
 * the names of files. built_in ends with NULL. */
char *complete(const Command *const *built_in, const Spec *spec, char *const *words);
