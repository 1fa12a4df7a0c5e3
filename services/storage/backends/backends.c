/* backends.c - The backends table, which admins keep and projects choose from. */
#include "services/storage/backends/backends.h"

#include "common/api/page.h"
#include "common/api/sideline.h"
#include "common/backend/backend.h"
#include "common/backend/link.h"
#include "common/sandbox/folder.h"
#include "common/secret.h"
#include "common/text.h"
#include "services/storage/backends/shapes.h"
#include "services/storage/operations.h"

enum { MAX_BACKENDS = 100, VERSION_CHARS = 40 };

/* Whoever is no admin sees only those that they may choose, and nothing of their settings. */
#define SELECT_BACKENDS(is_admin)                                                                  \
    "SELECT id, name, kind, open_to, created_at, id AS _cursor,"                                   \
    " CASE WHEN " is_admin " THEN settings END AS settings, CASE WHEN " is_admin                   \
    "  THEN (SELECT count(*) FROM projects WHERE backend = b.number) END AS projects"              \
    " FROM backends b WHERE (" is_admin " OR open_to = 'everyone')"

static const char *const secret_names[] = { "key", "private_key", "server_key", NULL };

/* Settings */

static bool takes(const BackendKind *kind, const char *name)
{
    return g_strv_contains(kind->required, name) || g_strv_contains(kind->optional, name);
}

/* Pasted values bring white space with them. */
static json_t *tidy(json_t *value)
{
    if (!json_is_string(value))
        return json_incref(value);
    g_autofree char *text = g_strdup(json_string_value(value));
    return json_string(g_strstrip(text));
}

static bool take_input(Backend *backend, const json_t *input, GError **error)
{
    for (const Field *field = backend_settings_input.fields; field->name; field++) {
        json_t *value = json_object_get(input, field->name);
        if (value && !takes(backend->kind, field->name))
            return fail(error, APP_ERROR_INVALID, "%s is not a setting of the kind %s.",
                        field->name, backend->kind->name);
        if (value)
            json_object_set_new(backend->settings, field->name, tidy(value));
    }
    for (const char *const *name = backend->kind->required; *name; name++)
        if (!json_object_get(backend->settings, *name))
            return fail(error, APP_ERROR_INVALID, "%s is required for the kind %s.", *name,
                        backend->kind->name);
    return true;
}

/* Where Covey makes the signing key, each change brings a new one, so a host that has been left
 * knows nothing that works on the next. */
static bool apply_input(Backend *backend, const json_t *input, GError **error)
{
    json_auto_t *before = json_copy(backend->settings);
    if (!take_input(backend, input, error))
        return false;
    if (json_equal(before, backend->settings) && json_object_get(before, "key"))
        return true;

    g_autofree char *key = secret_new_token("");
    if (!takes(backend->kind, "key"))
        json_object_set_new(backend->settings, "key", json_string(key));
    return backend->kind->prepare(backend->settings, error);
}

/* Writes the row's settings and secrets. */
static void store_settings(Db *db, const Backend *backend)
{
    json_auto_t *plain = json_copy(backend->settings);
    json_auto_t *secrets = json_object();
    for (const char *const *name = secret_names; *name; name++) {
        json_object_set(secrets, *name, json_object_get(plain, *name));
        json_object_del(plain, *name);
    }
    g_autofree char *plain_text = json_format(plain);
    g_autofree char *sealed = secret_seal_json(secrets, backend->id.text);
    db_defer(db, "UPDATE backends SET settings = $2, sealed_secrets = $3 WHERE id = $1",
             DB_ARGS(backend->id.text, plain_text, sealed), NULL);
}

/* Records */

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_BACKENDS("true") " AND id = $1", DB_ARGS(id),
                           "backend", error);
}

static json_t *create_backend(Request *request, GError **error)
{
    g_auto(Backend) backend = { id_new(), backend_kind(request_text(request, "kind")),
                                .settings = json_object() };
    if (!apply_input(&backend, request->input, error))
        return NULL;
    g_autoptr(PGresult) rows = db_query(
        request->db,
        "INSERT INTO backends (id, name, kind, open_to, settings, sealed_secrets)"
        " SELECT $1, btrim($2), $3, $4, '{}', '' WHERE (SELECT count(*) FROM backends) < $5"
        " RETURNING id",
        DB_ARGS(backend.id.text, request_text(request, "name"), backend.kind->name,
                request_text(request, "open_to"), DB_INT(MAX_BACKENDS)),
        error);
    if (!rows)
        return NULL;
    if (PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_TOO_MANY, "There may be %d backends.", MAX_BACKENDS);
    store_settings(request->db, &backend);
    return fetch(request, backend.id.text, error);
}

static json_t *list_backends(Request *request, GError **error)
{
    return page_fetch(
        request, SELECT_BACKENDS("$3") " AND id > " SQL_AFTER_CURSOR " ORDER BY id LIMIT $2",
        DB_ARGS(PAGE_VALUES(request), DB_BOOL(request->access == ACCESS_ADMIN)), error);
}

static json_t *get_backend(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static json_t *update_backend(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "UPDATE backends b SET name = coalesce(btrim($2), name), open_to = coalesce($3, open_to)"
        " WHERE id = $1 RETURNING " BACKEND_COLUMNS,
        DB_ARGS(request->id.text, request_text(request, "name"), request_text(request, "open_to")),
        "backend", error);
    if (!rows)
        return NULL;
    g_auto(Backend) backend = { 0 };
    backend_read(rows, &backend);
    if (!apply_input(&backend, request->input, error))
        return NULL;
    store_settings(request->db, &backend);
    return get_backend(request, error);
}

static bool check_unused(Request *request, GError **error)
{
    g_autoptr(PGresult) rows = db_query_one(
        request->db,
        "SELECT (SELECT count(*) FROM projects WHERE backend = b.number) AS projects,"
        " EXISTS (SELECT FROM discarded_folders WHERE backend_of(id) = b.number) AS has_discards"
        " FROM backends b WHERE id = $1",
        DB_ARGS(request->id.text), "backend", error);
    if (rows && row_int(rows, 0, "projects") > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    "Projects have their files there (%s). Open it to nobody, so that no more "
                    "come, and have their owners delete them first.",
                    row_text(rows, 0, "projects"));
    if (rows && row_bool(rows, 0, "has_discards") && !json_get_bool(request->input, "abandon"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Deleted projects' files have yet to be removed from it, which happens once it "
                    "answers. If it is gone for good, abandon them (in the CLI, --abandon).");
    return rows != NULL;
}

/* A host that is gone for good must not keep its row, so stopping it is only tried. */
static json_t *delete_backend(Request *request, GError **error)
{
    if (!check_unused(request, error) || !sideline_begin(request, error))
        return NULL;
    g_autoptr(PGresult) rows =
        db_query_one(request->db,
                     "WITH b AS (DELETE FROM backends WHERE id = $1 RETURNING *), abandoned AS"
                     " (DELETE FROM discarded_folders d USING b WHERE backend_of(d.id) = b.number)"
                     " SELECT " BACKEND_COLUMNS " FROM b",
                     DB_ARGS(request->id.text), "backend", error);
    if (!rows)
        return NULL;
    g_auto(Backend) backend = { 0 };
    backend_read(rows, &backend);
    g_autoptr(GError) cause = NULL;
    if (backend.kind->stop && !backend.kind->stop(&backend, &cause))
        g_message("cannot stop the deleted backend %s: %s", backend.id.text, cause->message);
    return json_null();
}

/* Checking and choosing */

json_t *backends_check(int number)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *report = link_check(number, &cause);
    g_autofree char *version =
        report ? text_summary(json_get_text(report, "version") ?: "", VERSION_CHARS) : NULL;
    return json_pack("{s:b, s:s?, s:s?}", "ok", report != NULL, "problem",
                     cause ? cause->message : NULL, "version", version);
}

static json_t *check_backend(Request *request, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query_one(request->db, "SELECT number FROM backends WHERE id = $1",
                     DB_ARGS(request->id.text), "backend", error);
    return rows && sideline_begin(request, error) ? backends_check((int)row_int(rows, 0, "number"))
                                                  : NULL;
}

bool backends_place(Request *request, const char *backend_id, Id *project, GError **error)
{
    *project = folder_id_on(BACKEND_BUILT_IN);
    if (!backend_id)
        return true;
    g_autoptr(PGresult) rows =
        db_query_one(request->db,
                     "SELECT number FROM backends WHERE id = $2"
                     " AND (open_to = 'everyone' OR open_to = 'admins' AND $1)",
                     DB_ARGS(DB_BOOL(request->access == ACCESS_ADMIN), backend_id),
                     "backend open to you", error);
    if (!rows || !sideline_begin(request, error))
        return false;

    /* Checking also makes the store, which is not done once a project is there. */
    int number = (int)row_int(rows, 0, "number");
    json_auto_t *report = link_check(number, NULL);
    *project = folder_id_on(number);
    return report || fail(error, APP_ERROR_UNAVAILABLE,
                          "That backend cannot be used just now. An admin can see why under "
                          "Team > Backends.");
}

static json_t *list_names(const char *const *names)
{
    json_t *list = json_array();
    for (; *names; names++)
        json_array_append_new(list, json_string(*names));
    return list;
}

static json_t *describe_kind(const BackendKind *kind)
{
    json_t *steps = json_array();
    for (const BackendStep *step = kind->steps; step->text; step++)
        json_array_append_new(
            steps, json_pack("{s:s, s:s?}", "text", step->text, "command", step->command));
    return json_pack("{s:s, s:s, s:s, s:o, s:o, s:o}", "kind", kind->name, "title", kind->title,
                     "about", kind->about, "steps", steps, "required", list_names(kind->required),
                     "optional", list_names(kind->optional));
}

static json_t *list_kinds(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    json_t *list = json_array();
    for (const BackendKind *const *kind = backend_kinds; *kind; kind++)
        json_array_append_new(list, describe_kind(*kind));
    return page_whole(list);
}

const Operation backend_operations[] = {
    { "POST", "/api/backends", "backends create", ACCESS_ADMIN, create_backend,
      "Add a place where projects may keep their files and run their commands",
      .body = &backend_input, .output = &backend_shape, .status = 201, .transaction = true },
    { "GET", "/api/backends", "backends list", ACCESS_MEMBER, list_backends,
      "List the backends on which you may make a project; for an admin, all", .query = &page_query,
      .output = &backend_shape, .list = true },
    { "GET", "/api/backends/{id}", "backends get", ACCESS_ADMIN, get_backend, "Show a backend",
      .output = &backend_shape },
    { "PATCH", "/api/backends/{id}", "backends update", ACCESS_ADMIN, update_backend,
      "Change a backend", .body = &backend_change, .output = &backend_shape, .transaction = true },
    { "DELETE", "/api/backends/{id}", "backends delete", ACCESS_ADMIN, delete_backend,
      "Remove a backend that no project uses", .query = &backend_deletion },
    { "POST", "/api/backends/{id}/check", "backends check", ACCESS_ADMIN, check_backend,
      "Reach a backend, and say why its commands cannot run if they cannot",
      .output = &backend_check_shape, .audit = AUDIT_NEVER },
    { "GET", "/api/backend-kinds", "backends kinds", ACCESS_ADMIN, list_kinds,
      "List the kinds of backend, and how to set each up", .output = &backend_kind_shape,
      .list = true },
    { 0 },
};
