/* packer.h - Writes an archive: tar, compressed with zstd, in an envelope.
 *
 * After a failure it can only be freed.
 */
#pragma once

#include "services/storage/backup/entry.h"
#include "services/storage/backup/progress.h"

typedef struct Packer Packer;

/* passphrase may be NULL. fd and progress are borrowed for the packer's life. */
Packer *packer_new(int fd, const char *passphrase, Progress *progress, GError **error);

/* A file's content follows through packer_write(), to exactly its size. */
bool packer_begin(Packer *packer, const Entry *entry, GError **error);
bool packer_write(Packer *packer, const void *bytes, size_t length, GError **error);

/* The same for a file of which only these Extents are written, with packer_skip() between. */
bool packer_begin_sparse(Packer *packer, const Entry *entry, const GArray *extents, GError **error);
bool packer_skip(Packer *packer, int64_t length, GError **error);

/* Both at once, for a file of Covey's own. */
bool packer_add(Packer *packer, const char *name, const void *bytes, size_t length, GError **error);

bool packer_finish(Packer *packer, GError **error);

void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)
