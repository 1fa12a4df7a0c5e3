/* disk.h - The few things that backups do with files of any kind. */
#pragma once

#include "common/descriptor.h"
#include "common/error.h"

#include <dirent.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Sets an error from errno, as "<what was tried>: <cause>.", and returns false. */
bool disk_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns fewer than length bytes only at the end, and -1 with errno set. */
ssize_t disk_read(int fd, void *bytes, size_t length);

/* Sets errno. */
bool disk_write(int fd, const void *bytes, size_t length);

/* Fails once fd's disk is down to the space that the database and commands need to go on. */
bool disk_check_room(int fd, GError **error);

/* Root gives what it has made in a folder to the owner of that folder. Sets errno. */
bool disk_hand_over(int folder, const char *name);
