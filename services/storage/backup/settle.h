/* settle.h - Fits the rows of an earlier time to the present. */
#pragma once

#include "common/db/plain.h"
#include "common/id.h"

/* In the restore's transaction, with the staged schema up to date and current. */
bool settle(PGconn *pg, const Id *store, const char *backed_up_at, GError **error);

/* Turns the rules off, or they would soon remove what the restore was meant to bring back. */
bool settle_retention(PGconn *pg, bool *had_rules, GError **error);
