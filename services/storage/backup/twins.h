/* twins.h - Remembers, in bounded memory, the saved files that have other hard links. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    GHashTable *files;
    size_t bytes;
} Twins;

Twins twins_new(void);
void twins_forget(Twins *twins);
void twins_clear(Twins *twins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Twins, twins_clear)

/* Returns whether it did: not for a file with one name, nor once it is full. */
bool twins_remember(Twins *twins, const struct stat *file, const char *name);

/* The name under which this file was saved as it is now, or NULL. */
const char *twins_find(Twins *twins, const struct stat *file);

/* False if the file cannot be remembered, and has too many names to be saved under each. */
bool twins_can_afford(const Twins *twins, const struct stat *file);
