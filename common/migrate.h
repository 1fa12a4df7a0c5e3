/* migrate.h - Brings the database's schema up to date. */
#pragma once

#include "common/id.h"

#include <glib.h>
#include <stdbool.h>

/* Applies the missing migrations in one transaction, under a lock that other copies wait for, and
 * gives the installation's id. APP_ERROR_UNAVAILABLE means that it is worth trying again. */
bool migrate(Id *installation, GError **error);
