/* unpacker.h - Reads an archive, and checks it on the way.
 *
 * Nothing that it gives may be relied on until it has reached the end. Damage is
 * APP_ERROR_MALFORMED. After a failure it can only be freed.
 */
#pragma once

#include "common/json.h"
#include "services/storage/backup/entry.h"
#include "services/storage/backup/envelope.h"
#include "services/storage/backup/progress.h"

typedef struct Unpacker Unpacker;

/* The envelope must be unlocked. It and progress are borrowed for the unpacker's life. */
Unpacker *unpacker_new(EnvelopeReader *envelope, Progress *progress, GError **error);

/* Moves to the first or the next entry, past what is unread of this one. */
bool unpacker_next(Unpacker *unpacker, GError **error);

/* The present entry if its name begins so, and otherwise NULL, as it is at the end. */
const Entry *unpacker_entry(const Unpacker *unpacker, const char *prefix);

/* Points at more of its content, until the next call. Returns how much: 0 at the end, or -1. */
ssize_t unpacker_read(Unpacker *unpacker, const void **bytes, GError **error);

/* Where in the file those bytes belong: holes are passed over. */
int64_t unpacker_offset(const Unpacker *unpacker);

/* Takes the present entry, which must be a JSON object of this name, and moves on. */
json_t *unpacker_take_json(Unpacker *unpacker, const char *name, GError **error);

/* Moves past every entry whose name begins so. */
bool unpacker_skip(Unpacker *unpacker, const char *prefix, GError **error);

void unpacker_free(Unpacker *unpacker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacker, unpacker_free)
