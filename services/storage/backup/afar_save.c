#include "common/backend/link.h"
#include "common/text.h"
#include "services/storage/backup/afar.h"
#include "services/storage/pieces.h"

enum { CAUSE_CHARS = 300, REMOVAL_PATIENCE_MS = 60 * 1000, REMOVAL_CHECK_MS = 200 };

typedef struct {
    const AfarSaving *saving;
    Id id;
    const json_t *trees;
    const char *part; /* being saved: a tree's id, AFAR_HOME, or NULL for its files */
    int n_pieces;     /* of that part */
    bool is_spoilt;   /* the archive, and not only this project's part in it */
} Project;

json_t *afar_list(PGconn *pg, GError **error)
{
    g_autoptr(PGresult) table =
        plain_query(pg, "SELECT WHERE to_regclass('backends') IS NOT NULL", DB_NO_ARGS, error);
    if (PQntuples(table) == 0)
        return table ? json_array() : NULL;
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT coalesce(json_agg(json_build_object('id', p.id, 'backend', b.name, 'trees',"
        "  ARRAY(SELECT id FROM worktrees WHERE project_id = p.id AND files = 'whole'))"
        " ORDER BY b.id), '[]') AS list FROM projects p JOIN backends b ON b.number = p.backend",
        DB_NO_ARGS, error);
    return rows ? row_value(rows, 0, "list") : NULL;
}

static bool add_entry(Project *project, const char *ending, const char *bytes, size_t length,
                      GError **error)
{
    g_autofree char *place = g_strjoin("/", project->id.text, project->part, NULL);
    g_autofree char *name =
        g_strdup_printf(AFAR_PREFIX "%s/%06d%s", place, ++project->n_pieces, ending);
    project->is_spoilt = !packer_add(project->saving->packer, name, bytes, length, error);
    return !project->is_spoilt;
}

static bool add_piece(PieceKind kind, const GString *piece, void *project, GError **error)
{
    if (piece->len > AFAR_MAX_PIECE_BYTES)
        return fail(error, APP_ERROR_UPSTREAM, "Its files grew too much while they were read.");
    return add_entry(project, kind == PIECE_BATCH ? AFAR_BATCH : AFAR_PART, piece->str, piece->len,
                     error);
}

static bool save_part(Project *project, const char *part, GError **error)
{
    project->part = part;
    project->n_pieces = 0;
    bool in_home = g_strcmp0(part, AFAR_HOME) == 0;
    g_autoptr(GString) unread = g_string_new(NULL);
    Pieces pieces = {
        .folder = { .id = project->id, .tree = id_from(part && !in_home ? part : "") },
        .in_home = in_home,
        .cancel = project->saving->cancel,
        .take = add_piece,
        .data = project,
        .unread = unread,
    };
    bool is_whole = pieces_read(&pieces, error);

    TreeCounts *counts = project->saving->counts;
    counts->files += pieces.files;
    counts->bytes += pieces.bytes;
    counts->unsettled += pieces.unsettled;
    for (const char *line = unread->str; (line = strchr(line, '\n')); line++)
        counts->left_out++;
    return is_whole && (project->n_pieces == 0 || add_entry(project, AFAR_END, "", 0, error));
}

/* While a sandbox removes a tree, it stops that tree's commands and is unavailable to new ones. */
static bool is_removed(const Project *project, const char *tree)
{
    const SandboxCommand command = {
        .folder = { .id = project->id, .tree = id_from(tree) },
        .argv = (const char *[]){ "true", NULL },
        .read_only = true,
        .needs_folder = true,
    };
    const int64_t deadline = time_after_ms(REMOVAL_PATIENCE_MS);
    for (;;) {
        g_auto(SandboxResult) result = { 0 };
        g_autoptr(GError) cause = NULL;
        sandbox_run(&command, project->saving->cancel, &result, &cause);
        if (!error_is(cause, APP_ERROR_UNAVAILABLE) || g_get_monotonic_time() > deadline)
            return error_is(cause, APP_ERROR_NOT_FOUND);
        g_usleep(REMOVAL_CHECK_MS * G_TIME_SPAN_MILLISECOND);
    }
}

/* Its task may end meanwhile. What was read by then stays, and is not marked as whole. */
static bool save_tree(Project *project, const char *tree, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return save_part(project, tree, &cause) || (!project->is_spoilt && is_removed(project, tree)) ||
           fail(error, cause->code, "%s", cause->message);
}

/* The files come first, to be restored while their folder is still empty. The home comes last,
 * since its caches are the likeliest to be too many. */
static bool save_project(Project *project, GError **error)
{
    if (!save_part(project, NULL, error))
        return false;
    for (size_t i = 0; i < json_array_size(project->trees); i++)
        if (!save_tree(project, json_string_value(json_array_get(project->trees, i)), error))
            return false;
    return save_part(project, AFAR_HOME, error);
}

static void note_missing(const AfarSaving *saving, const char *backend, const char *cause)
{
    g_autofree char *brief = text_summary(cause, CAUSE_CHARS);
    json_object_set_new(saving->missing, backend, json_string(brief));
}

bool afar_save(const AfarSaving *saving, const json_t *projects, GError **error)
{
    int down = BACKEND_BUILT_IN; /* each backend's projects come together */
    for (size_t i = 0; i < json_array_size(projects); i++) {
        const json_t *listed = json_array_get(projects, i);
        const char *backend = json_get_text(listed, "backend");
        Project project = { saving, .id = id_from(json_get_text(listed, "id")),
                            .trees = json_object_get(listed, "trees") };
        int number = folder_backend(&project.id);
        g_autoptr(GError) cause = NULL;
        if (saving->obstacle)
            note_missing(saving, backend, saving->obstacle);
        if (saving->obstacle || number == down || save_project(&project, &cause))
            continue;
        if (project.is_spoilt || error_is(cause, APP_ERROR_CANCELLED))
            return fail(error, cause->code, "%s", cause->message);

        g_autoptr(GError) outage = NULL;
        json_auto_t *report = link_check(number, &outage);
        down = report ? down : number;
        g_prefix_error(&cause, "Project %s: ", project.id.text);
        note_missing(saving, backend, (outage ?: cause)->message);
    }
    return true;
}
