/* files_disk.h - Reaches files beneath the working directory, and no others.
 *
 * disk_resolve() turns what a model wrote into a plain path. The other functions take only such a
 * path, and have the kernel refuse any link in it, so one that is swapped in meanwhile leads
 * nowhere. A missing file is APP_ERROR_NOT_FOUND.
 */
#pragma once

#include "common/descriptor.h"
#include "common/error.h"

#include <sys/stat.h>

/* The path from the top of the folder, with no link or "..", and "." for the top itself. It need
 * not exist. Caller frees. */
char *disk_resolve(const char *path, GError **error);

/* Opens a regular file or a folder to read, and fills status. Never blocks. -1 on failure. */
Descriptor disk_open(const char *path, struct stat *status, GError **error);

/* A regular file's bytes; APP_ERROR_TOO_LARGE past FILES_MAX_BYTES. */
GString *disk_load(const char *path, GError **error);

/* The names in a folder, in byte order. */
GPtrArray *disk_names(Descriptor folder, const char *path, GError **error);

/* Makes the file and its folders, or replaces it all at once and keeps its mode. If basis is given,
 * the file must still hold that: commands do not take the lock. */
bool disk_save(const char *path, const GString *content, const GString *basis, GError **error);

/* Waits until no other file tool is changing the folder. Close the result to let them go on. */
Descriptor disk_lock(GError **error);

/* Appends until the end of the input, or until out is longer than max_bytes. These two set errno.
 */
bool descriptor_read(Descriptor fd, GString *out, size_t max_bytes);
bool descriptor_write(Descriptor fd, const GString *bytes);
