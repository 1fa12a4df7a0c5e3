/* tags.h - Source files as ripgrep finds them, and their symbols as Universal Ctags does.
 *
 * Both read the disk each time, so there is no index to build or to go stale.
 */
#pragma once

#include "common/error.h"
#include "common/json.h"

enum { TAGS_MAX_FILES = 2000 }; /* read for one question */

/* What ripgrep prints about the source files under a plain path, less those that are ignored or
 * over 1 MiB. options ends with a NULL. */
GString *tags_search(const char *top, const char **options, GError **error);

/* The same, with options that make it list files: their paths, in order. */
GPtrArray *tags_list_files(const char *top, const char **options, GError **error);

/* A new list of {path, line, kind, name, parent, is_top, is_public}, without local symbols. With
 * part, which may be NULL, only of those whose names hold that in either case. */
json_t *tags_read(const GPtrArray *paths, const char *part, GError **error);
