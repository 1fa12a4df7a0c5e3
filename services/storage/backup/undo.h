/* undo.h - What can be done with the data that the last restore replaced.
 *
 * Both talk to a person and, unless confirmed, only say what they would do.
 */
#pragma once

#include "common/error.h"

/* Brings it back, and deletes the restored data. */
bool undo_restore(bool confirmed, GError **error);

/* Deletes it. */
bool undo_forget(bool confirmed, GError **error);
