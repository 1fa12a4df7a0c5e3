/* sql.h - What backups and restores need of a connection of their own. */
#pragma once

#include "common/db/plain.h"

/* Runs a query whose rows are statements, made with format()'s %I, and then runs those. */
bool sql_generate(PGconn *pg, const char *sql, DbArgs args, GError **error);

/* Runs the statements in the first column of these rows, which may be NULL after a failure. */
bool sql_run_all(PGconn *pg, const PGresult *statements, GError **error);

/* For the rest of the transaction, names mean what is in this schema. */
bool sql_use_schema(PGconn *pg, const char *schema, GError **error);

/* Enters a deed of the command line in the current schema's audit log. made_at may be NULL. */
bool sql_audit(PGconn *pg, const char *action, const char *made_at, GError **error);

/* Makes the caller the only backup or restore, on any host, until pg closes; meanwhile no folder is
 * deleted. Unless it is to wait, another's turn is APP_ERROR_UNAVAILABLE. */
bool sql_take_turn(PGconn *pg, bool wait, GError **error);
