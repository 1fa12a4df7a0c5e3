/* deadman.h - Ends a copy that has frozen, so that it is started again.
 *
 * The kernel goes on accepting connections for such a copy, so nginx cannot tell it from a busy
 * one.
 */
#pragma once

#include "common/error.h"

/* From now on, the kernel kills this process if its main loop stands still for half a minute. */
bool deadman_start(GError **error);
