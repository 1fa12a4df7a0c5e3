/* tree.h - Carries the store's files into an archive, and out of one.
 *
 * Agents make these trees, and may change them meanwhile. So every step is taken from an open
 * folder, by one name, and no link is ever followed.
 */
#pragma once

#include "services/storage/backup/packer.h"
#include "services/storage/backup/unpacker.h"

#define TREE_PREFIX "folders/"

enum {
    TREE_MOUNTED_DEPTH = 2, /* the sandbox mounts FOLDER/files by name, so these are never links */
    TREE_MAX_LEVELS = 200,  /* below that, as a person counts them; each holds a descriptor */
    TREE_MAX_DEPTH = TREE_MOUNTED_DEPTH + TREE_MAX_LEVELS,
};

typedef struct {
    int64_t files; /* and links */
    int64_t bytes;
    int64_t unsettled; /* files that were being written at every try */
    int64_t left_out;  /* what lay too deep, or was closed to us */
} TreeCounts;

/* Saves all that is in the open folder, but for pipes and sockets. */
bool tree_save(Packer *packer, int root, TreeCounts *counts, GError **error);

/* Takes entries for as long as they have the prefix, into an open folder that nobody else uses. */
bool tree_load(Unpacker *unpacker, int root, GError **error);
