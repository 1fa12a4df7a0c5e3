/* upload.h - Reads the bodies that are files, of which only a few large ones fit in memory. */
#pragma once

#include "common/api/request.h"

/* A large one waits its turn, which lasts until its bytes are freed; nginx keeps it on disk
 * meanwhile. Fails with APP_ERROR_TOO_MANY if the turn does not come. */
GBytes *upload_read(Request *request, GError **error);
