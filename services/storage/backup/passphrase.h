/* passphrase.h - Where an archive's passphrase comes from. Callers free every result. */
#pragma once

#include "services/storage/backup/envelope.h"

/* Whether it will do for a new archive. */
bool passphrase_check(const char *passphrase, GError **error);

/* A master key as a passphrase, in the same form however it was written. */
char *passphrase_from_key(const char *master_key);

/* For a new archive: from the file, which may be NULL, or the setting, or the person at the
 * terminal. It stays NULL if there is none. */
bool passphrase_choose(const char *file, char **passphrase, GError **error);

/* Tries the file if there is one; otherwise the setting, the master keys, and the person. */
bool passphrase_unlock(EnvelopeReader *envelope, const char *file, GError **error);
