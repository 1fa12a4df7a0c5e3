/* rows.h - Reading query results. Columns are named, and a wrong name is a bug that aborts. */
#pragma once

#include "common/db/db.h"
#include "common/json.h"

/* Borrowed from rows; NULL for SQL's NULL. */
const char *row_text(const PGresult *rows, int row, const char *column);

/* NULL reads as 0, false or fallback. */
int64_t row_int(const PGresult *rows, int row, const char *column);
bool row_bool(const PGresult *rows, int row, const char *column);
double row_number(const PGresult *rows, int row, const char *column, double fallback);

/* A new JSON value, typed as the column is; NULL for SQL's NULL. */
json_t *row_value(const PGresult *rows, int row, const char *column);

/* A column fetched with DbArgs.raw_results. Unref it before the rows are cleared. */
GBytes *row_bytes(const PGresult *rows, int row, const char *column);

/* A new object with a member for each column, typed as the column is; times are RFC 3339. Columns
 * whose names start with an underscore are for our own use, and are left out. */
json_t *row_json(const PGresult *rows, int row);

/* A new array of those, from the first n_rows rows. */
json_t *rows_json(const PGresult *rows, int n_rows);

/* Like those two, for what is only sent on: see json_written(). Several times as fast. */
json_t *row_written(const PGresult *rows, int row);
json_t *rows_written(const PGresult *rows, int n_rows);
json_t *rows_written_backwards(const PGresult *rows, int n_rows);

/* An object's boolean member as a statement's parameter; NULL if it is absent. */
static inline const char *db_flag(const json_t *object, const char *key)
{
    const json_t *flag = json_object_get(object, key);
    return flag ? DB_BOOL(json_is_true(flag)) : NULL;
}

/* db_query_one(), then row_json(). */
json_t *db_query_record(Db *db, const char *sql, DbArgs args, const char *what, GError **error);
