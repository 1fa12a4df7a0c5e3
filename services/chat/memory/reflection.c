/* The reflections table: each person's choice, and when theirs is due. */
#include "services/chat/memory/reflection.h"

#include "common/settings.h"
#include "services/chat/memory/reflect.h"
#include "services/chat/operations.h"

enum { LEASES_PER_LOOK = 10 };

static Cancel stopping;
static GThread *thread;

/* It takes news since the last try, not the last success, or a model that always answers badly
 * would be paid for ever. */
static const char claim_sql[] =
    "UPDATE reflections SET tried_at = now() WHERE owner_id = (SELECT f.owner_id"
    " FROM (SELECT *, tried_at AS since FROM reflections) f JOIN users u ON u.id = f.owner_id"
    " WHERE f.agent_id IS NOT NULL AND f.since < now() - interval '6 hours'"
    " AND u.deactivated_at IS NULL AND u.role <> 'viewer' AND NOT EXISTS (TABLE emergency_stop)"
    " AND " SQL_HAS_NEWS
    " ORDER BY f.since LIMIT 1 FOR UPDATE OF f SKIP LOCKED) RETURNING owner_id";

/* False if nobody's is due. A failure is on the person's row, for them to read. */
static bool reflect_for_next(Db *db)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) due = db_query(db, claim_sql, DB_NO_ARGS, &error);
    int n_proposed = 0;
    if (!due)
        g_warning("cannot look for reflections that are due: %s", error->message);
    if (PQntuples(due) > 0)
        reflect(db, row_text(due, 0, "owner_id"), &stopping, &n_proposed, NULL);
    return PQntuples(due) > 0;
}

static void *keep_reflecting(void *data G_GNUC_UNUSED)
{
    g_autoptr(Db) db = db_new();
    bool found = false;
    do
        found = reflect_for_next(db);
    while (cancel_sleep(&stopping, found ? 0 : settings.lease_ms * LEASES_PER_LOOK, NULL));
    return NULL;
}

void reflection_start(void)
{
    thread = g_thread_new("reflection", keep_reflecting, NULL);
}

void reflection_stop(void)
{
    cancel_trigger(&stopping);
    g_thread_join(thread);
}

#define AGENT_FIELD                                                                                \
    "agent_id", FIELD_ID, .nullable = true, .about = "The agent whose model reflects; null for off."

static const Shape reflection_shape = {
    .name = "Reflection",
    .fields =
        FIELDS({ AGENT_FIELD },
               { "reflected_at", FIELD_TIME, .nullable = true, .about = "When it last succeeded." },
               { "error", FIELD_TEXT, .nullable = true, .about = "Why it has failed since." }),
};

static json_t *show(Request *request, GError **error)
{
    return db_query_record(request->db,
                           "SELECT f.agent_id, f.reflected_at, f.error FROM users u"
                           " LEFT JOIN reflections f ON f.owner_id = u.id WHERE u.id = $1",
                           DB_ARGS(request->user.text), "person", error);
}

/* Turned on, it begins with the last week. */
static json_t *update(Request *request, GError **error)
{
    if (!json_object_get(request->input, "agent_id"))
        return show(request, error);
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "INSERT INTO reflections (owner_id, agent_id, read_until, tried_at)"
        " SELECT $1, $2, since, since FROM (SELECT now() - interval '7 days' AS since) week"
        " WHERE $2::uuid IS NULL OR EXISTS (SELECT FROM agents a WHERE id = $2 AND may(a, $1, 'participate'))"
        " ON CONFLICT (owner_id) DO UPDATE SET agent_id = $2, error = NULL,"
        " read_until = greatest(reflections.read_until, excluded.read_until) RETURNING owner_id",
        DB_ARGS(request->user.text, request_text(request, "agent_id")), "agent", error);
    return rows ? show(request, error) : NULL;
}

static json_t *run_now(Request *request, GError **error)
{
    int n_proposed = 0;
    return reflect(request->db, request->user.text, NULL, &n_proposed, error)
               ? json_pack("{s:i}", "proposed", n_proposed)
               : NULL;
}

const Operation reflection_operations[] = {
    { "GET", "/api/reflection", "reflection show", ACCESS_VIEWER, show,
      "Show whether a model proposes changes to your memory", .output = &reflection_shape },
    { "PATCH", "/api/reflection", "reflection update", ACCESS_MEMBER, update,
      "Turn reflection on or off", .body = SHAPE({ AGENT_FIELD }), .output = &reflection_shape,
      .transaction = true },
    { "POST", "/api/reflection/run", "reflection run", ACCESS_MEMBER, run_now,
      "Reflect now on what is new",
      .output = SHAPE({ "proposed", FIELD_INTEGER, .about = "How many changes it proposed." }) },
    { 0 },
};
