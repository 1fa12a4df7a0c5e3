/* bundles.h - The bundles that commands mount, cached at
 * COVEY_SANDBOX_FOLDERS/STORE/bundles/DIGEST.
 *
 * Any thread may call. One that no command has used for a day is removed.
 */
#pragma once

#include "common/error.h"
#include "common/id.h"

#include <sys/types.h>

/* Returns its folder, or NULL with APP_ERROR_CONFLICT until it has been added. Caller frees. */
char *bundles_find(const Id *store, const char *digest, GError **error);

bool bundles_add(const Id *store, GBytes *packed, GError **error);

/* Keeps it for as long as the process lives. */
void bundles_hold(const char *digest, pid_t pid);

/* Call once. */
void bundles_start_sweeping(void);
