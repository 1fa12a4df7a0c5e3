/* outcome.h - How workers are doing, as their sender is told. */
#pragma once

#include "common/db/rows.h"

#define FROM_WORKERS " FROM workers w JOIN nodes n USING (id)"

#define SQL_WORKER_STATUS "CASE WHEN n.status < 'running' THEN 'queued' ELSE n.status::text END"

/* Appends the status and the result or error of the workers in ids, an SQL array, and notes that
 * those that have ended are collected. Several results share about max_bytes; one alone is whole.
 */
bool workers_collect(Db *db, const char *ids, size_t max_bytes, GString *text, GError **error);
