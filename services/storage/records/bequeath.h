/* bequeath.h - Passes what a person shares to a colleague, before that person is erased. */
#pragma once

#include "common/db/db.h"

/* Needs a transaction. Each new owner is notified. What nobody else can open stays the person's. */
bool bequeath(Db *db, const char *user_id, GError **error);
