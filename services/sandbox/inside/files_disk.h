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

/* The same, but a link at its end is not followed, and the top itself is refused. */
char *disk_resolve_name(const char *path, GError **error);

/* As open(). */
Descriptor disk_reach(const char *path, unsigned flags);

/* Opens a regular file or a folder to read, and fills status. Never blocks. -1 on failure. */
Descriptor disk_open(const char *path, struct stat *status, GError **error);

/* A regular file's bytes; APP_ERROR_TOO_LARGE past FILES_MAX_BYTES. */
GString *disk_load(const char *path, GError **error);

/* The names in a folder, in byte order. */
GPtrArray *disk_names(Descriptor folder, const char *path, GError **error);

/* A file's permissions; 0 if there is no such file. */
mode_t disk_mode(const char *path);

/* Names these bytes. Caller frees. */
char *disk_hash(const GString *content);

/* Commands take no lock, so the first two are checked at the last moment. */
typedef struct {
    const GString *basis; /* if given, the file must still hold this */
    bool is_new;          /* nothing may have its name */
    const mode_t *mode;   /* if not given, it keeps its own, and is refused if that is read-only */
} Saving;

/* Makes the file and its folders, or replaces it all at once. */
bool disk_save(const char *path, const GString *content, Saving terms, GError **error);

/* Deletes a file that still holds basis, and the folders that this leaves empty. */
bool disk_withdraw(const char *path, const GString *basis, GError **error);

/* These two make missing folders on the way, and replace nothing. */
bool disk_make_folder(const char *path, GError **error);
bool disk_move(const char *path, const char *to, GError **error);

/* Deletes a file, a link, or a folder with all that it holds. */
bool disk_delete(const char *path, GError **error);

/* From now on errors name no tools, since a person reads them. */
void disk_omit_advice(void);

/* Appends until the end of the input, or until out is longer than max_bytes. These two set errno.
 */
bool descriptor_read(Descriptor fd, GString *out, size_t max_bytes);
bool descriptor_write(Descriptor fd, const GString *bytes);

/* A nameless file, which unlike a pipe needs nobody at its other end. content may be NULL. Sets
 * errno. */
Descriptor descriptor_scratch(const GString *content);
