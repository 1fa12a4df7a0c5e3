#include "common/backend/link.h"

#include "common/backend/backend.h"
#include "common/installation.h"
#include "common/migrate.h"
#include "common/sandbox/folder.h"
#include "common/secret.h"
#include "common/settings.h"
#include "common/text.h"

enum {
    GOOD_FOR_MS = 5 * 1000,
    BAD_FOR_MS = 2 * 1000,
    /* From 9.8 on, sshd shuts out for up to ten minutes an address whose logins keep failing. */
    REFUSED_FOR_MS = 30 * 1000,
    WAIT_MS = 8 * 1000, /* for another caller's probe */
    CAUSE_CHARS = 1000,
};

/* Never freed. Only the caller who set is_probing may change it, under the lock. */
typedef struct {
    bool is_probing;
    int64_t known_until;
    char *name;
    Way *way;
    json_t *settings; /* from which the way was made */
    GError *problem;
} Link;

static GMutex lock;
static GCond probed;
static GHashTable *links; /* by number */
static bool is_visitor;

bool link_visit(PGconn *pg, GError **error)
{
    size_t applied = 0;
    if (!migrate_count(pg, &applied, error))
        return false;
    if (applied != migrate_latest())
        return fail(error, APP_ERROR_CONFLICT, "The database has yet to be upgraded. Start Covey.");
    if (!installation_read(pg, &installation, error))
        return false;
    if (!installation.master_key)
        return fail(error, APP_ERROR_INVALID, "The master key does not open the backends' keys.");
    is_visitor = true;
    return secret_init(installation.master_key, error);
}

/* The built-in sandbox is supervised beside the services, so it is neither probed nor started. */
static Way *built_in_way(void)
{
    Way *way = way_new(settings.sandbox_key, &installation.store);
    way->url = g_strdup(settings.sandbox_url ?: settings.internal_url);
    return way;
}

/* Once a project has files there, a missing store means that they are lost, and is not papered
 * over with an empty one. */
static bool verify(const Way *way, bool is_unused, GError **error)
{
    g_autofree char *made = is_unused ? way_ask(way, "PUT", "/sandbox/store", error) : NULL;
    if (is_unused && !made)
        return false;
    g_autofree char *trouble = way_ask(way, "GET", "/sandbox/health", error);
    g_autofree char *cause = trouble ? text_summary(trouble, CAUSE_CHARS) : NULL;
    return cause && (!*cause || fail(error, APP_ERROR_UNAVAILABLE, "%s", cause));
}

static Way *make_way(const Backend *backend, GError **error)
{
    const char *key = json_get_text(backend->settings, "key");
    if (!key)
        return fail_null(error, APP_ERROR_CONFLICT,
                         "Its keys are lost, as after restoring a backup without secrets. Edit it "
                         "and save it again.");
    g_autoptr(Way) way = way_new(key, &backend->id);
    return backend->kind->connect(backend, way, error) && verify(way, backend->is_unused, error)
               ? g_steal_pointer(&way)
               : NULL;
}

/* Without the lock. Fills in the name, the settings, and the way or the problem. */
static void probe(int number, const Link *last, Link *found)
{
    /* The caller may hold a connection already, and so must not wait for the pool. */
    g_autoptr(Db) db = db_new_urgent();
    g_autoptr(PGresult) rows = db_query_one(
        db, "SELECT b.name, " BACKEND_COLUMNS " FROM backends b WHERE number = $1::int",
        DB_ARGS(DB_INT(number)), "backend", &found->problem);
    g_auto(Backend) backend = { 0 };
    if (rows)
        backend_read(rows, &backend);
    else if (last->way && error_may_pass(found->problem)) /* commands can do without PostgreSQL */
        backend.settings = json_incref(last->settings);
    backend.is_visited = is_visitor;
    found->name = g_strdup(rows ? row_text(rows, 0, "name") : last->name);
    found->settings = json_incref(backend.settings);

    if (last->way && json_equal(backend.settings, last->settings) &&
        verify(last->way, backend.is_unused, NULL)) {
        found->way = way_ref(last->way);
        g_clear_error(&found->problem);
    } else if (rows) {
        found->way = make_way(&backend, &found->problem);
    }
}

static void link_clear(Link *link)
{
    g_free(link->name);
    g_clear_pointer(&link->way, way_unref);
    json_decref(link->settings);
    g_clear_error(&link->problem);
}

/* The rest need the lock. This one lets go of it meanwhile. */
static void renew(int number, Link *link)
{
    Link found = { 0 };
    link->is_probing = true;
    g_mutex_unlock(&lock);
    probe(number, link, &found);
    if (found.problem && !link->problem)
        g_message("cannot use backend %d (%s): %s", number, found.name ?: "unknown",
                  found.problem->message);
    g_mutex_lock(&lock);

    link_clear(link);
    *link = found;
    int bad_for_ms = error_is(link->problem, APP_ERROR_FORBIDDEN) ? REFUSED_FOR_MS : BAD_FOR_MS;
    link->known_until = time_after_ms(link->way ? GOOD_FOR_MS : bad_for_ms);
    g_cond_broadcast(&probed);
}

static Link *look_up(int number)
{
    if (!links)
        links = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(links, GINT_TO_POINTER(number)))
        g_hash_table_insert(links, GINT_TO_POINTER(number), g_new0(Link, 1));
    return g_hash_table_lookup(links, GINT_TO_POINTER(number));
}

/* False if the probe is still going on. */
static bool await_probe(const Link *link)
{
    int64_t deadline = time_after_ms(WAIT_MS);
    while (link->is_probing && g_cond_wait_until(&probed, &lock, deadline))
        continue;
    return !link->is_probing;
}

Way *link_find(int backend, GError **error)
{
    if (backend == BACKEND_BUILT_IN)
        return built_in_way();

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Link *link = look_up(backend);
    bool is_settled = link->problem ? !link->is_probing : await_probe(link);
    if (is_settled && g_get_monotonic_time() >= link->known_until)
        renew(backend, link);
    if (is_settled && link->way)
        return way_ref(link->way);
    return fail_null(error, APP_ERROR_UNAVAILABLE,
                     "This project's backend (%s) cannot be used just now, and its commands run "
                     "nowhere else. An admin can see why under Team > Backends.",
                     link->name ?: "not yet reached");
}

static Way *find_afresh(int number, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Link *link = look_up(number);
    if (await_probe(link))
        renew(number, link);
    if (link->problem)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "%s", error_detail(link->problem));
    return link->is_probing ? fail_null(error, APP_ERROR_UNAVAILABLE, "It is slow to answer.")
                            : way_ref(link->way);
}

json_t *link_check(int backend, GError **error)
{
    g_autoptr(Way) way = find_afresh(backend, error);
    g_autofree char *report = way ? way_ask(way, "GET", "/sandbox/copy", error) : NULL;
    return report ? json_parse(report, strlen(report), error) : NULL;
}

void link_doubt(int backend)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    Link *link = look_up(backend);
    if (link->way)
        link->known_until = 0;
}
