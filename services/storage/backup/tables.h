/* tables.h - Carries the current schema's rows into an archive, and out of one.
 *
 * Rows travel in COPY's binary format, so an archive holds no SQL. All of these need a transaction;
 * after a failure its connection is good for nothing.
 */
#pragma once

#include "common/db/plain.h"
#include "services/storage/backup/packer.h"
#include "services/storage/backup/unpacker.h"

#define TABLES_PREFIX "database/"

/* What an archive will hold: {tables: {name: [column]}, sequences: {name: last value}}. */
json_t *tables_describe(PGconn *pg, bool with_secrets, GError **error);

/* Adds each table's number of rows to the object counts. */
bool tables_save(PGconn *pg, const json_t *description, bool with_secrets, Packer *packer,
                 json_t *counts, GError **error);

/* Replaces the rows of a schema that has had the same migrations. */
bool tables_load(PGconn *pg, const json_t *description, Unpacker *unpacker, GError **error);
