#include "services/connectors/connection.h"

#include "common/settings.h"
#include "services/connectors/platform.h"
#include "services/connectors/station.h"

/* In units of COVEY_RETRY_MS: three seconds, a minute and ten by default. */
enum { PROVEN_AFTER = 6, LONGEST_PAUSE = 120, HOPELESS_PAUSE = 1200 };

typedef struct {
    const Bot *bot;
    const char *identity;
} Introduction;

/* Not if the credentials have changed meanwhile, which also clears the identity. */
static bool store_identity(Db *db, void *data, GError **error G_GNUC_UNUSED)
{
    const Introduction *introduction = data;
    db_defer(db,
             "UPDATE connectors SET identity = $2, revision = revision + 1, problem = NULL"
             " WHERE id = $1 AND revision = $3" RETURNING_CONNECTOR,
             DB_ARGS(introduction->bot->id.text, introduction->identity,
                     DB_INT(introduction->bot->revision)),
             station_restart);
    return true;
}

json_t *connection_identify(Session *session, GError **error)
{
    const Bot *bot = session->bot;
    json_auto_t *identity = bot->platform->identify(session, error);
    if (!identity || json_equal(identity, bot->identity))
        return g_steal_pointer(&identity);

    g_autofree char *text = json_format(identity);
    return db_transact(session->db, store_identity, &(Introduction){ bot, text }, error)
               ? g_steal_pointer(&identity)
               : NULL;
}

static void note_problem(Session *session, const char *problem)
{
    g_message("connector %s: %s", session->bot->id.text, problem);
    session->next_contact = 0;
    db_exec(session->db, "UPDATE connectors SET problem = $3 WHERE id = $1 AND lease = $2",
            DB_ARGS(session->bot->id.text, session->lease, problem), NULL);
}

static int64_t pause_after(const Session *session, const GError *cause, int n_failures)
{
    bool is_hopeless = platform_error_is(cause, PLATFORM_ERROR_UNAUTHORIZED) ||
                       platform_error_is(cause, PLATFORM_ERROR_REFUSED);
    int64_t units = is_hopeless ? HOPELESS_PAUSE : MIN(1 << MIN(n_failures, 10), LONGEST_PAUSE);
    return MAX(session->retry_after_ms,
               (int64_t)((double)(units * settings.retry_ms) * g_random_double_range(1, 1.25)));
}

/* Our own database's outage is no reason to keep away from the platform once it is over. */
static bool await_database(Session *session)
{
    while (cancel_sleep(session->stop, settings.retry_ms, NULL))
        if (db_exec(session->db, "SELECT", DB_NO_ARGS, NULL))
            return true;
    return false;
}

/* Calls step until it succeeds. False if the session is stopped first. After a connection that
 * worked, and lasted, the pauses start short again. */
static bool persist(Session *session, bool (*step)(Session *session, GError **error))
{
    for (int n_failures = 0;;) {
        g_autoptr(GError) cause = NULL;
        int64_t proven_at = time_after_ms((int64_t)PROVEN_AFTER * settings.retry_ms);
        if (step(session, &cause))
            return cancel_sleep(session->stop, 0, NULL);
        if (!cancel_sleep(session->stop, 0, NULL))
            return false;

        if (session->next_contact > 0 && time_left_ms(proven_at) < 0)
            n_failures = 0;
        note_problem(session, platform_error_text(cause));
        if (!(error_is(cause, APP_ERROR_UNAVAILABLE)
                  ? await_database(session)
                  : cancel_sleep(session->stop, pause_after(session, cause, n_failures++), NULL)))
            return false;
    }
}

static bool identify(Session *session, GError **error)
{
    json_auto_t *identity = connection_identify(session, error);
    return identity != NULL;
}

void connection_keep(Session *session)
{
    const Bot *bot = session->bot;
    const Platform *platform = bot->platform;
    if (!bot->identity) {
        persist(session, identify); /* the connector then starts afresh */
        return;
    }
    if (platform->enrol && !persist(session, platform->enrol))
        return;

    if (!platform->listens || !platform->listens(bot))
        session_contact(session);
    else
        while (persist(session, platform->listen))
            continue;
}
