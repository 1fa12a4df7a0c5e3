/* url.h - What DATABASE_URL may look like. */
#pragma once

#include "common/error.h"

/* Refuses a URL whose password libpq would quote in an error. Makes no connection. */
bool db_url_check(const char *url, GError **error);
