/* importance.h - Guesses which source files matter most, from how often others import them.
 *
 * An import is matched to files by the end of their paths, so no language's rules for finding
 * modules are needed. This is pure.
 */
#pragma once

#include <glib.h>

/* Sorts paths, the most important first. imports has a line for each import: the name of a module
 * or file, as it is written. */
void importance_sort(GPtrArray *paths, const char *imports);
