/* store.h - Makes the folder that holds an installation's files, once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Does nothing on a host that uses another's sandbox, or if the store was ever made: one that has
 * gone missing is reported by the sandbox, not replaced by an empty one. */
bool store_prepare(GError **error);
