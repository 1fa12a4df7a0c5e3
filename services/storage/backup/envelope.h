/* envelope.h - An archive's outermost layer, which vouches for every byte of what it wraps.
 *
 * With a passphrase that is a header, then frames of libsodium's secretstream under a key from
 * Argon2id. Without, it is the bytes themselves and then their SHA-256, in a frame that zstd skips,
 * so that tar can read the file.
 *
 * Both directions work on pipes, in constant memory. Descriptors are borrowed.
 */
#pragma once

#include "common/error.h"

#define DAMAGED "The archive is damaged or cut short"

typedef struct EnvelopeWriter EnvelopeWriter;

/* passphrase may be NULL. */
EnvelopeWriter *envelope_writer_new(int fd, const char *passphrase, GError **error);
bool envelope_write(EnvelopeWriter *writer, const void *bytes, size_t length, GError **error);
bool envelope_finish(EnvelopeWriter *writer, GError **error);
void envelope_writer_free(EnvelopeWriter *writer);

typedef struct EnvelopeReader EnvelopeReader;

EnvelopeReader *envelope_reader_new(int fd, GError **error);

bool envelope_is_encrypted(const EnvelopeReader *reader);

/* True for an encrypted one, until envelope_unlock() has been given the right passphrase. */
bool envelope_is_locked(const EnvelopeReader *reader);
bool envelope_unlock(EnvelopeReader *reader, const char *passphrase);

/* Points at the next bytes, until the next call. Returns their number, -1 with error set, or 0 at
 * the end; only then is all that came before known to be genuine and whole. */
ssize_t envelope_read(EnvelopeReader *reader, const void **bytes, GError **error);

void envelope_reader_free(EnvelopeReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EnvelopeReader, envelope_reader_free)
