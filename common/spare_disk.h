/* spare_disk.h - Keeps what people send from filling the disk under PostgreSQL, which would stop.
 */
#pragma once

#include "common/error.h"

/* Call before storing something large. Fails while less than COVEY_SANDBOX_SPARE_DISK_MB is free.
 */
bool spare_disk_check(GError **error);
