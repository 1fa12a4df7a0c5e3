/* restore.h - Replaces the installation with what an archive holds. It talks to a person. */
#pragma once

#include "services/storage/backup/envelope.h"

/* Both need the envelope unlocked. The first reads all of it, and says what the second would do. */
bool restore_preview(EnvelopeReader *envelope, GError **error);
bool restore_apply(EnvelopeReader *envelope, GError **error);

/* Restores only the files of that backend's projects: see afar_load(). */
bool restore_backend(EnvelopeReader *envelope, const char *backend, GError **error);
