/* Statements travel in libpq's pipeline mode: all that were queued since the last round trip go
 * out together, and their results are read in order. */
#include "common/db/db.h"

#include "common/db/failure.h"
#include "common/db/pool.h"

#include <inttypes.h>

enum { MAX_PARAMETERS = 32, MAX_TRIES = 4, HUGE_BYTES = 8 * 1024 * 1024, HOUR_SECONDS = 3600 };

typedef struct {
    const char *preparing; /* set if this step prepares that SQL, and does not run it */
    DbCommitted then;
    PGresult *result;
} Step;

typedef struct {
    DbEnded ended;
    void *data;
} Ending;

struct Db {
    const char *lane;       /* NULL if it is urgent */
    Connection *connection; /* while a query or transaction lasts */
    GArray *steps;          /* of Step: all that this query or transaction has sent */
    GQueue endings;
    size_t n_answered;
    int statement_seconds;
    bool in_transaction;
    bool deadlocked;
};

static void step_clear(void *step)
{
    PQclear(((Step *)step)->result);
}

Db *db_new(void)
{
    Db *db = g_new0(Db, 1);
    db->lane = "";
    db->steps = g_array_new(false, false, sizeof(Step));
    g_array_set_clear_func(db->steps, step_clear);
    return db;
}

Db *db_new_urgent(void)
{
    Db *db = db_new();
    db->lane = NULL;
    return db;
}

void db_set_lane(Db *db, const char *lane)
{
    db->lane = lane;
}

void db_free(Db *db)
{
    if (!db)
        return;
    g_assert(!db->connection);
    g_array_unref(db->steps);
    g_free(db);
}

const char *db_format_int(char buffer[DB_INT_SIZE], int64_t number)
{
    g_snprintf(buffer, DB_INT_SIZE, "%" PRId64, number);
    return buffer;
}

static bool borrow(Db *db, GError **error)
{
    db->statement_seconds = STATEMENT_SECONDS;
    db->connection = pool_borrow(db->lane, error);
    return db->connection != NULL;
}

static void forget_steps(Db *db)
{
    g_array_set_size(db->steps, 0);
    db->n_answered = 0;
}

static void add_step(Db *db, bool sent, Step step)
{
    db->connection->broken |= !sent;
    g_array_append_val(db->steps, step);
}

static const char *prepare(Db *db, const char *sql)
{
    Connection *connection = db->connection;
    char *name = g_hash_table_lookup(connection->prepared, sql);
    if (!name) {
        name = g_strdup_printf("s%d", connection->n_names++);
        g_hash_table_insert(connection->prepared, (void *)sql, name);
        add_step(db, PQsendPrepare(connection->pg, name, sql, 0, NULL), (Step){ .preparing = sql });
    }
    return name;
}

static void send_statement(Db *db, const char *sql, DbArgs args, DbCommitted then)
{
    const char *values[MAX_PARAMETERS] = { 0 };
    int lengths[MAX_PARAMETERS] = { 0 };
    int is_raw[MAX_PARAMETERS] = { 0 };
    int count = args.n_values;

    g_assert(count < MAX_PARAMETERS);
    for (int i = 0; i < count; i++)
        values[i] = args.values[i];
    if (args.blob) {
        size_t size = 0;
        const char *bytes = g_bytes_get_data(args.blob, &size);
        values[count] = size > 0 ? bytes : "";
        lengths[count] = (int)size;
        is_raw[count++] = true;
        db->connection->swollen |= size > HUGE_BYTES;
    }
    db_watch_begin(db->connection->watch, db->statement_seconds); /* a large one is sent at once */
    bool sent = PQsendQueryPrepared(db->connection->pg, prepare(db, sql), count, values, lengths,
                                    is_raw, args.raw_results);
    db_watch_end(db->connection->watch);
    add_step(db, sent, (Step){ .then = then });
}

/* Returns whether the step succeeded. */
static bool read_step(Connection *connection, Step *step)
{
    if (connection->broken)
        return false;
    step->result = PQgetResult(connection->pg);
    PQclear(PQgetResult(connection->pg)); /* the NULL that ends each statement's results */
    connection->broken = !step->result || PQstatus(connection->pg) != CONNECTION_OK;

    connection->swollen |= PQresultMemorySize(step->result) > HUGE_BYTES;

    ExecStatusType status = PQresultStatus(step->result);
    bool succeeded = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;
    if (!succeeded && step->preparing)
        g_hash_table_remove(connection->prepared, step->preparing);
    return succeeded;
}

static bool round_trip(Db *db, GError **error)
{
    Connection *connection = db->connection;
    db_watch_begin(connection->watch, db->statement_seconds);
    connection->broken = connection->broken || !PQpipelineSync(connection->pg);

    const Step *failed = NULL;
    for (; db->n_answered < db->steps->len; db->n_answered++) {
        Step *step = &g_array_index(db->steps, Step, db->n_answered);
        if (!read_step(connection, step) && !failed)
            failed = step;
    }

    /* Outside a transaction the sync is the commit, so it can fail when every step succeeded. */
    g_autoptr(PGresult) sync = connection->broken ? NULL : PQgetResult(connection->pg);
    db_watch_end(connection->watch);
    connection->broken = PQresultStatus(sync) != PGRES_PIPELINE_SYNC;
    if (!failed && !connection->broken)
        return true;

    const PGresult *cause = failed ? failed->result : sync;
    db->deadlocked |= failure_is_deadlock(cause);
    failure_explain(cause, error);
    return false;
}

PGresult *db_query(Db *db, const char *sql, DbArgs args, GError **error)
{
    if (!db->in_transaction && !borrow(db, error))
        return NULL;

    PGresult *rows = NULL;
    send_statement(db, sql, args, NULL);
    if (round_trip(db, error))
        rows = g_steal_pointer(&g_array_index(db->steps, Step, db->steps->len - 1).result);

    if (!db->in_transaction) {
        g_clear_pointer(&db->connection, pool_return);
        forget_steps(db);
    }
    return rows;
}

PGresult *db_query_one(Db *db, const char *sql, DbArgs args, const char *what, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, sql, args, error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND, "No such %s.", what);
    return g_steal_pointer(&rows);
}

bool db_exec(Db *db, const char *sql, DbArgs args, GError **error)
{
    g_autoptr(PGresult) rows = db_query(db, sql, args, error);
    return rows != NULL;
}

void db_defer(Db *db, const char *sql, DbArgs args, DbCommitted then)
{
    g_assert(db->in_transaction);
    send_statement(db, sql, args, then);
}

void db_be_patient(Db *db)
{
    db->statement_seconds = HOUR_SECONDS;
    db_defer(db, "SET LOCAL statement_timeout = '1h'", DB_NO_ARGS, NULL);
}

void db_finally(Db *db, DbEnded ended, void *data)
{
    g_assert(db->in_transaction);
    g_queue_push_tail(&db->endings, g_memdup2(&(Ending){ ended, data }, sizeof(Ending)));
}

bool db_write(Db *db, const char *sql, DbArgs args, GError **error)
{
    if (!db->in_transaction)
        return db_exec(db, sql, args, error);
    db_defer(db, sql, args, NULL);
    return true;
}

static bool commit(Db *db, GError **error)
{
    /* COMMIT would quietly roll back. */
    if (PQtransactionStatus(db->connection->pg) == PQTRANS_INERROR)
        return fail(error, APP_ERROR_INTERNAL, "a transaction went on after a failed statement");
    return db_exec(db, "COMMIT", DB_NO_ARGS, error);
}

static bool transact_once(Db *db, DbBody body, void *data, GError **error)
{
    db->deadlocked = false;
    if (!borrow(db, error))
        return false;

    db->in_transaction = true;
    db_defer(db, "BEGIN", DB_NO_ARGS, NULL);
    bool committed = body(db, data, error) && commit(db, error);
    if (!committed)
        db_exec(db, "ROLLBACK", DB_NO_ARGS, NULL); /* failing that, the pool closes it */
    db->in_transaction = false;
    g_clear_pointer(&db->connection, pool_return);

    for (size_t i = 0; committed && i < db->steps->len; i++) {
        const Step *step = &g_array_index(db->steps, Step, i);
        if (step->then)
            step->then(step->result);
    }
    forget_steps(db);
    while (db->endings.length > 0) {
        g_autofree Ending *ending = g_queue_pop_head(&db->endings);
        ending->ended(committed, ending->data);
    }
    return committed;
}

bool db_transact(Db *db, DbBody body, void *data, GError **error)
{
    if (db->in_transaction)
        return body(db, data, error);

    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        if (transact_once(db, body, data, &cause))
            return true;
        if (!db->deadlocked || tries == MAX_TRIES) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}
