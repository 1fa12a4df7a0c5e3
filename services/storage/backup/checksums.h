/* checksums.h - The lists of checksums inside an archive, as sha256sum writes them.
 *
 * A list follows the entries that it covers, and is kept short, so that neither writer nor reader
 * need remember a whole archive. The reader makes the same list, and compares.
 */
#pragma once

#include "services/storage/backup/digest.h"

#include <stdbool.h>

#define CHECKSUMS_PREFIX "checksums/"

/* A list ends with the line that takes it to this length. */
enum { CHECKSUMS_LIST_BYTES = 256 * 1024 };

/* Adds the line for a file whose content has gone through digest. Holes have not, so the line of
 * a file with any is a comment to sha256sum. */
void checksums_add(GString *list, Digest *digest, const char *name, bool has_holes);
