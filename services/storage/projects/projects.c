/* projects.c - The projects table. Each row names a folder in the sandbox, made on first use. */
#include "common/api/page.h"
#include "common/api/sideline.h"
#include "common/chat/run.h"
#include "common/sandbox/discard.h"
#include "common/sandbox/sandbox.h"
#include "common/sharing.h"
#include "services/storage/backends/backends.h"
#include "services/storage/operations.h"

/* Those that `users me` may see. */
#define SELECT_PROJECTS                                                                                   \
    "SELECT p.id, p.owner_id, p.name, " SQL_VISIBILITY ", p.created_at, p.id AS _cursor,"                 \
    " access_of(p.id, p.owner_id, p.team_access, me.id) AS access, b.id AS backend_id, b.name AS backend" \
    " FROM projects p JOIN users me ON may(p, me.id, 'view')"                                             \
    " LEFT JOIN backends b ON b.number = p.backend"
#define FROM_ITS_RUNS " FROM runs r JOIN chats c ON c.id = r.chat_id WHERE c.project_id = $1"

#define NAME_FIELD "name", FIELD_LINE, .max = 100, .about = "What people call it."
#define VISIBILITY_FIELD                                                                           \
    "visibility", FIELD_TEXT,                                                                      \
        .choices = "private team", .fallback = "\"private\"",                                      \
        .about = "Who may read and change its files. Their chats stay private either way."

static const Shape project_change = { .fields = FIELDS({ NAME_FIELD }, { VISIBILITY_FIELD }) };

static const Shape project_input = {
    .fields = FIELDS({ NAME_FIELD }, { VISIBILITY_FIELD },
                     { "backend_id", FIELD_ID, .optional = true,
                       .about = "Where its files live and its commands run, for good. By default, "
                                "in the built-in sandbox." }),
};

static const Shape project_shape = {
    .name = "Project",
    .columns = "id name visibility backend created_at",
    .whole = true,
    .fields = FIELDS(ID_FIELD, OWNER_FIELD, { ACCESS_FIELD }, { NAME_FIELD }, { VISIBILITY_FIELD },
                     { "backend_id", FIELD_ID, .nullable = true,
                       .about = "Where its files live; null for the built-in sandbox." },
                     { "backend", FIELD_TEXT, .nullable = true, .about = "That one's name." },
                     CREATED_FIELD),
};

static json_t *fetch(Request *request, const char *id, GError **error)
{
    return db_query_record(request->db, SELECT_PROJECTS " WHERE me.id = $1 AND p.id = $2",
                           DB_ARGS(request->user.text, id), "project", error);
}

static json_t *create_project(Request *request, GError **error)
{
    Id id;
    bool made = backends_place(request, request_text(request, "backend_id"), &id, error) &&
                db_exec(request->db,
                        "INSERT INTO projects (id, owner_id, name, team_access)"
                        " VALUES ($1, $2, btrim($3), access_for($4, 'none'))",
                        DB_ARGS(id.text, request->user.text, request_text(request, "name"),
                                request_text(request, "visibility")),
                        error);
    return made ? fetch(request, id.text, error) : NULL;
}

static json_t *list_projects(Request *request, GError **error)
{
    return page_fetch(request,
                      SELECT_PROJECTS " WHERE me.id = $3 AND p.id > " SQL_AFTER_CURSOR
                                      " ORDER BY p.id LIMIT $2",
                      DB_ARGS(PAGE_VALUES(request), request->user.text), error);
}

static json_t *get_project(Request *request, GError **error)
{
    return fetch(request, request->id.text, error);
}

static bool check_owner(Request *request, GError **error)
{
    json_auto_t *project = get_project(request, error);
    if (project && !json_has_text(project, "owner_id", request->user.text))
        return fail(error, APP_ERROR_FORBIDDEN, "Only a project's owner may change it.");
    return project != NULL;
}

static json_t *update_project(Request *request, GError **error)
{
    if (!check_owner(request, error))
        return NULL;
    db_defer(request->db,
             "UPDATE projects SET name = coalesce(btrim($2), name),"
             " team_access = access_for($3, team_access) WHERE id = $1",
             DB_ARGS(request->id.text, request_text(request, "name"),
                     request_text(request, "visibility")),
             NULL);
    return get_project(request, error);
}

typedef struct {
    const char *id;
    char *stopped_at; /* by the database's clock */
    bool keeps_files; /* until a backup is done with them, or their backend is back */
} Deletion;

/* Until the transaction ends, no chat joins the project and none of its chats gets a new run. */
static void lock_project(Db *db, const char *id)
{
    db_defer(db, "SELECT FROM projects WHERE id = $1 FOR UPDATE", DB_ARGS(id), NULL);
    db_defer(db, "SELECT FROM chats WHERE project_id = $1 ORDER BY id FOR NO KEY UPDATE",
             DB_ARGS(id), NULL);
}

/* A run that went on would make the folder again, or do its work in its person's own. */
static bool stop_runs(Db *db, void *data, GError **error)
{
    Deletion *deletion = data;
    lock_project(db, deletion->id);
    g_autoptr(PGresult) runs = db_query(db,
                                        "SELECT r.id, r.owner_id" FROM_ITS_RUNS
                                        " AND r.finished_at IS NULL ORDER BY r.turn DESC",
                                        DB_ARGS(deletion->id), error);
    if (!runs)
        return false;
    for (int row = 0; row < PQntuples(runs); row++)
        if (!run_cancel(db, row_text(runs, row, "owner_id"), row_text(runs, row, "id"), error))
            return false;

    g_autoptr(PGresult) clock =
        db_query(db, "SELECT clock_timestamp()::text AS now", DB_NO_ARGS, error);
    g_free(deletion->stopped_at);
    deletion->stopped_at = clock ? g_strdup(row_text(clock, 0, "now")) : NULL;
    return clock != NULL;
}

static bool delete_row(Db *db, void *data, GError **error)
{
    const Deletion *deletion = data;
    lock_project(db, deletion->id);
    g_autoptr(PGresult) later =
        db_query(db, "SELECT" FROM_ITS_RUNS " AND coalesce(r.finished_at, 'infinity') > $2 LIMIT 1",
                 DB_ARGS(deletion->id, deletion->stopped_at), error);
    if (PQntuples(later) > 0)
        return fail(error, APP_ERROR_CONFLICT,
                    deletion->keeps_files
                        ? "A run began in the project meanwhile. Delete it again."
                        : "The project's files are deleted, but a run began in it meanwhile "
                          "and may have made more. Delete it again.");
    if (deletion->keeps_files)
        folder_discard(db, deletion->id);
    return later && db_exec(db, "DELETE FROM projects WHERE id = $1", DB_ARGS(deletion->id), error);
}

static bool remove_files(Db *db, const Folder *folder, Deletion *deletion, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(db, "SELECT " SQL_BACKUP_RUNS " AS backup_runs", DB_NO_ARGS, error);
    deletion->keeps_files = rows && row_bool(rows, 0, "backup_runs");
    if (!rows || deletion->keeps_files)
        return rows != NULL;
    if (folder_backend(&folder->id) == BACKEND_BUILT_IN)
        return sandbox_remove_folder(folder, NULL, error);

    /* Another host may be gone for good, and its projects must still be deletable. */
    deletion->keeps_files = !sandbox_remove_folder(folder, NULL, NULL);
    return true;
}

/* The row goes last, so that whatever fails, no files are left without a project to delete. */
static json_t *delete_project(Request *request, GError **error)
{
    Deletion deletion = { .id = request->id.text };
    const Folder folder = { .id = request->id };
    bool deleted = check_owner(request, error) && sideline_begin(request, error) &&
                   db_transact(request->db, stop_runs, &deletion, error) &&
                   remove_files(request->db, &folder, &deletion, error) &&
                   db_transact(request->db, delete_row, &deletion, error);
    g_free(deletion.stopped_at);
    return deleted ? json_null() : NULL;
}

const Operation project_operations[] = {
    { "POST", "/api/projects", "projects create", ACCESS_MEMBER, create_project,
      "Make a project: a folder of files for chats to work in", .body = &project_input,
      .output = &project_shape, .status = 201, .tool = true },
    { "GET", "/api/projects", "projects list", ACCESS_VIEWER, list_projects,
      "List your projects and the team's", .query = &page_query, .output = &project_shape,
      .list = true, .tool = true },
    { "GET", "/api/projects/{id}", "projects get", ACCESS_VIEWER, get_project, "Show a project",
      .output = &project_shape, .tool = true },
    { "PATCH", "/api/projects/{id}", "projects update", ACCESS_MEMBER, update_project,
      "Rename or share a project", .body = &project_change, .output = &project_shape,
      .transaction = true },
    { "DELETE", "/api/projects/{id}", "projects delete", ACCESS_MEMBER, delete_project,
      .summary = "Delete a project and all its files; its chats stay" },
    { 0 },
};
