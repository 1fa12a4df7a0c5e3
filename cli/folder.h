/* folder.h - Reads a folder for an operation that takes a set of files. */
#pragma once

#include <glib.h>

/* A folder as a packed bundle, or anything else as input_bytes() reads it. */
GBytes *folder_or_file(const char *path, GError **error);
