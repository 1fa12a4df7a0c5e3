#include "common/backend/link.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/storage/backup/afar.h"

enum { PIECE_BYTES = 8 * 1024 * 1024, TAR_BYTES_PER_FILE = 2048, CAUSE_CHARS = 300 };

typedef struct {
    const AfarSaving *saving;
    Folder folder;
    int n_pieces;
    GString *batch; /* paths, each ending in NUL */
    size_t batch_bytes;
    bool is_spoilt; /* the archive, and not only this project's part in it */
} Project;

json_t *afar_list(PGconn *pg, GError **error)
{
    g_autoptr(PGresult) table =
        plain_query(pg, "SELECT WHERE to_regclass('backends') IS NOT NULL", DB_NO_ARGS, error);
    if (PQntuples(table) == 0)
        return table ? json_array() : NULL;
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT coalesce(json_agg(json_build_object('id', p.id, 'backend', b.name) ORDER BY b.id),"
        " '[]') AS list FROM projects p JOIN backends b ON b.number = p.backend",
        DB_NO_ARGS, error);
    return rows ? row_value(rows, 0, "list") : NULL;
}

/* Each of these programs goes on past what it cannot read, and gives that a line of its errors. */
static bool run(const Project *project, const char *const *argv, GBytes *input,
                SandboxResult *result, GError **error)
{
    const SandboxCommand command = {
        .folder = project->folder,
        .argv = argv,
        .input = input,
        .max_output = AFAR_MAX_PIECE_BYTES,
        .read_only = true,
        .needs_folder = true,
    };
    if (!sandbox_run(&command, project->saving->cancel, result, error))
        return false;
    if (result->limit_hit || result->exit_code > 1 || result->output->len > AFAR_MAX_PIECE_BYTES)
        return fail(error, APP_ERROR_UPSTREAM, "%s ended with status %d. %s", argv[0],
                    result->exit_code, result->limit_hit ?: "");
    for (const char *line = result->errors->str; (line = strchr(line, '\n')); line++)
        project->saving->counts->left_out++;
    return true;
}

static bool add_piece(Project *project, const char *kind, const GString *bytes, GError **error)
{
    g_autofree char *name = g_strdup_printf(AFAR_PREFIX "%s/%06d%s", project->folder.id.text,
                                            ++project->n_pieces, kind);
    project->is_spoilt = !packer_add(project->saving->packer, name, bytes->str, bytes->len, error);
    return !project->is_spoilt;
}

static bool save_batch(Project *project, GError **error)
{
    static const char *const argv[] = {
        "tar",
        "--create",
        "--no-recursion",
        "--ignore-failed-read",
        "--null",
        "--files-from=-",
        "--warning=no-file-changed",
        NULL,
    };
    g_autoptr(GBytes) paths = g_bytes_new(project->batch->str, project->batch->len);
    g_string_truncate(project->batch, 0);
    project->batch_bytes = 0;
    g_auto(SandboxResult) result = { 0 };
    if (!run(project, argv, paths, &result, error))
        return false;
    project->saving->counts->unsettled += result.exit_code == 1;
    return add_piece(project, AFAR_BATCH, result.output, error);
}

/* The item goes by standard input, since an argument must be text. */
static bool save_parts(Project *project, const char *item, size_t size, GError **error)
{
    static const char script[] =
        "IFS=/ read -r -d '' size mode time path; printf '%s\\0' \"$1/$mode/$time/$path\";"
        " dd if=\"$path\" bs=64K skip=$1 count=$2 iflag=skip_bytes,count_bytes status=none";
    g_autoptr(GBytes) input = g_bytes_new(item, strlen(item) + 1);
    g_autofree char *count = g_strdup_printf("%d", PIECE_BYTES);
    for (size_t offset = 0; offset < size; offset += PIECE_BYTES) {
        g_autofree char *skip = g_strdup_printf("%zu", offset);
        const char *argv[] = { "bash", "-c", script, "bash", skip, count, NULL };
        g_auto(SandboxResult) result = { 0 };
        if (!run(project, argv, input, &result, error))
            return false;
        if (result.exit_code != 0)
            break;
        if (!add_piece(project, AFAR_PART, result.output, error))
            return false;
        if (result.output->len < PIECE_BYTES)
            break;
    }
    return true;
}

/* item is "SIZE/MODE/TIME/./PATH" for a file, and "./PATH" for a link or, with a slash, a folder.
 */
static bool save_item(Project *project, const char *item, GError **error)
{
    size_t size = g_ascii_strtoull(item, NULL, 10);
    const char *path = strstr(item, "./");
    if (!path)
        return fail(error, APP_ERROR_UPSTREAM, "Its list of files makes no sense.");
    project->saving->counts->files += !g_str_has_suffix(path, "/");
    project->saving->counts->bytes += (int64_t)MIN(size, (size_t)1 << 40);
    if (size > PIECE_BYTES)
        return save_parts(project, item, size, error);

    g_string_append_len(project->batch, path, (gssize)strlen(path) + 1);
    project->batch_bytes += size + strlen(path) + TAR_BYTES_PER_FILE;
    return project->batch_bytes < PIECE_BYTES || save_batch(project, error);
}

/* A folder follows its content, so that its mode and time are restored last. */
static bool save_project(Project *project, GError **error)
{
    static const char script[] = "find . -mindepth 1 -depth -type f -printf '%s/%m/%T@/%p\\0'"
                                 " -or -type d -printf '%p/\\0' -or -type l -print0";
    static const char *const argv[] = { "bash", "-c", script, NULL };
    g_auto(SandboxResult) listing = { 0 };
    g_autoptr(GError) cause = NULL;
    if (!run(project, argv, NULL, &listing, &cause))
        return error_is(cause, APP_ERROR_NOT_FOUND) /* it has never had a file */ ||
               fail(error, cause->code, "%s", cause->message);

    const GString *items = listing.output;
    for (const char *item = items->str; item < items->str + items->len; item += strlen(item) + 1)
        if (!save_item(project, item, error))
            return false;
    return (project->batch->len == 0 || save_batch(project, error)) &&
           add_piece(project, AFAR_END, project->batch, error);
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
        g_autoptr(GString) batch = g_string_new(NULL);
        Project project = { saving,
                            { .id = id_from(json_get_text(listed, "id")) },
                            .batch = batch };
        int number = folder_backend(&project.folder.id);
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
        g_prefix_error(&cause, "Project %s: ", project.folder.id.text);
        note_missing(saving, backend, (outage ?: cause)->message);
    }
    return true;
}
