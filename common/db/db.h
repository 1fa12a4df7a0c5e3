/* db.h - Queries and transactions.
 *
 * A Db borrows a pooled connection for one query or one transaction at a time, so holding one
 * costs nothing. Use it from one thread. Calls block.
 *
 * SQL must be a string literal: each connection prepares it once, and knows it by its address.
 * A lost connection is APP_ERROR_UNAVAILABLE; during a commit, that leaves the outcome unknown.
 */
#pragma once

#include "common/error.h"

#include <libpq-fe.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct Db Db;

Db *db_new(void);

/* One that never waits for the pool, for the little work that must not fall behind. */
Db *db_new_urgent(void);

/* When connections are short, lanes take turns, so one person's work cannot crowd out the rest. The
 * name is borrowed. A Db that is given none is in the lane of requests. */
void db_set_lane(Db *db, const char *lane);

void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

/* A statement's parameters, as text; NULL is SQL's NULL. */
typedef struct {
    const char *const *values;
    int n_values;
    GBytes *blob;     /* if set, one more parameter, sent as raw bytes */
    bool raw_results; /* return bytea as raw bytes; select only text and bytea columns */
} DbArgs;

#define DB_VALUES(...)                                                                             \
    .values = (const char *[]){ __VA_ARGS__ },                                                     \
    .n_values = (int)G_N_ELEMENTS(((const char *[]){ __VA_ARGS__ }))
#define DB_ARGS(...) ((DbArgs){ DB_VALUES(__VA_ARGS__) })
#define DB_NO_ARGS ((DbArgs){ 0 })

/* Parameters that live to the end of the enclosing block. */
enum { DB_INT_SIZE = 21 };
#define DB_INT(number) db_format_int((char[DB_INT_SIZE]){ 0 }, (number))
#define DB_BOOL(truth) ((truth) ? "t" : "f")
const char *db_format_int(char buffer[DB_INT_SIZE], int64_t number);

/* Returns the rows, or NULL with error set. */
PGresult *db_query(Db *db, const char *sql, DbArgs args, GError **error);

/* The same, where no row is APP_ERROR_NOT_FOUND: "No such <what>." */
PGresult *db_query_one(Db *db, const char *sql, DbArgs args, const char *what, GError **error);

/* Runs a statement whose rows do not matter. */
bool db_exec(Db *db, const char *sql, DbArgs args, GError **error);

/* Runs body in a transaction, and commits if it returns true. After a deadlock body runs again, so
 * it must have no other effects. Inside a transaction, this simply joins it. */
typedef bool (*DbBody)(Db *db, void *data, GError **error);
bool db_transact(Db *db, DbBody body, void *data, GError **error);

/* Inside a transaction: sends a statement along with the next query or the commit, which saves a
 * round trip and reports its failure. If the transaction commits, then (which may be NULL) gets the
 * statement's rows; these calls come in order, and are how committed work is announced. */
typedef void (*DbCommitted)(const PGresult *rows);
void db_defer(Db *db, const char *sql, DbArgs args, DbCommitted then);

/* Inside a transaction: calls ended once this try of it is over, after any DbCommitted. A commit
 * whose outcome is unknown counts as none. */
typedef void (*DbEnded)(bool committed, void *data);
void db_finally(Db *db, DbEnded ended, void *data);

/* db_defer() inside a transaction, and db_exec() outside one. */
bool db_write(Db *db, const char *sql, DbArgs args, GError **error);
