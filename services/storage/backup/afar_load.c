#include "common/backend/link.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/storage/backup/afar.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/tables.h"

enum { CAUSE_CHARS = 300 };

/* Making it anew also removes a link by that name, which would lead to live files. */
static const char make_stage[] =
    "if [[ -d " AFAR_STAGE " && ! -L " AFAR_STAGE " ]]; then chmod -R u+rwX " AFAR_STAGE "; fi\n"
    "rm -rf " AFAR_STAGE "; mkdir " AFAR_STAGE;

static const char add_batch[] = "tar --extract --preserve-permissions --directory=" AFAR_STAGE;

static const char add_part[] =
    "cd " AFAR_STAGE "; IFS=/ read -r -d '' offset mode time path; mkdir -p \"${path%/*}\"\n"
    "[[ ! -e $path ]] || chmod u+w \"$path\"\n"
    "dd of=\"$path\" bs=64K seek=\"$offset\" oflag=seek_bytes iflag=fullblock conv=notrunc,sparse"
    " status=none\n"
    "chmod \"$mode\" \"$path\"; touch --date=\"@$time\" \"$path\"";

/* Only a whole project goes into the place of an empty one. A folder must be writable to be moved.
 * Prints where the files are. */
static const char unstage[] =
    "if [[ $1 == whole && $(ls -A) == " AFAR_STAGE " ]]; then\n"
    "  shopt -s dotglob; for path in " AFAR_STAGE "/*; do\n"
    "    [[ -d $path && ! -L $path && ! -w $path ]] || continue\n"
    "    chmod u+w \"$path\"; mv --no-clobber -t . \"$path\"; chmod u-w \"./${path#*/}\"\n"
    "  done\n"
    "  find " AFAR_STAGE " -mindepth 1 -maxdepth 1 -exec mv --no-clobber -t . {} +\n"
    "  rmdir " AFAR_STAGE "; echo in its folder\n"
    "else\n"
    "  name=$(mktemp -d restored-XXXXXX); mv -T " AFAR_STAGE " $name; echo in $name/\n"
    "fi";

/* Returns what it prints, which the caller frees. */
static char *run(const char *project, const char *script, const char *argument, GBytes *input,
                 GError **error)
{
    const SandboxCommand command = {
        .folder.id = id_from(project),
        .argv = (const char *[]){ "bash", "-ec", script, "bash", argument, NULL },
        .input = input,
        .merge_errors = true,
    };
    g_auto(SandboxResult) result = { 0 };
    if (!sandbox_run(&command, NULL, &result, error))
        return NULL;
    g_autofree char *text = text_from_bytes(result.output->str, result.output->len);
    g_autofree char *brief = text_summary(text, CAUSE_CHARS);
    if (result.limit_hit || result.exit_code != 0)
        return fail_null(error, APP_ERROR_UPSTREAM, "Cannot restore the project %s: %s", project,
                         result.limit_hit ?: brief);
    return g_steal_pointer(&brief);
}

static GBytes *read_piece(Unpacker *unpacker, const Entry *entry, GError **error)
{
    if (entry->size > AFAR_MAX_PIECE_BYTES)
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": a piece is too large.");
    g_autoptr(GString) piece = g_string_new(NULL);
    const void *bytes = NULL;
    ssize_t length = 0;
    while ((length = unpacker_read(unpacker, &bytes, error)) > 0)
        g_string_append_len(piece, bytes, length);
    return length == 0 ? g_string_free_to_bytes(g_steal_pointer(&piece)) : NULL;
}

/* staged says, by each project's id, whether it is whole. */
static bool stage_piece(Unpacker *unpacker, const Entry *entry, const char *project, json_t *staged,
                        GError **error)
{
    bool is_first = !json_object_get(staged, project);
    g_autofree char *made = is_first ? run(project, make_stage, NULL, NULL, error) : NULL;
    if (is_first && !made)
        return false;
    bool is_end = g_str_has_suffix(entry->name, AFAR_END);
    json_object_set_new(staged, project, json_boolean(is_end));
    if (is_end)
        return true;

    const char *script = g_str_has_suffix(entry->name, AFAR_PART) ? add_part : add_batch;
    g_autoptr(GBytes) piece = read_piece(unpacker, entry, error);
    g_autofree char *added = piece ? run(project, script, NULL, piece, error) : NULL;
    return added != NULL;
}

static bool stage(Unpacker *unpacker, const json_t *wanted, json_t *staged, GError **error)
{
    if (!unpacker_skip(unpacker, TABLES_PREFIX, error) ||
        !unpacker_skip(unpacker, TREE_PREFIX, error))
        return false;
    for (const Entry *entry = NULL; (entry = unpacker_entry(unpacker, AFAR_PREFIX));) {
        const char *rest = entry->name + strlen(AFAR_PREFIX);
        g_autofree char *project = g_strndup(rest, strcspn(rest, "/"));
        if ((json_object_get(wanted, project) &&
             !stage_piece(unpacker, entry, project, staged, error)) ||
            !unpacker_next(unpacker, error))
            return false;
    }
    json_auto_t *summary = manifest_read_summary(unpacker, error);
    if (summary)
        manifest_tell_missing(summary);
    return summary != NULL;
}

/* Returns an object whose keys are their ids. */
static json_t *find_projects(PGconn *pg, const char *backend, GError **error)
{
    g_autoptr(PGresult) rows = plain_query(
        pg,
        "SELECT number, (SELECT coalesce(json_object_agg(id, true), '{}') FROM projects"
        " WHERE backend = b.number) AS projects FROM backends b WHERE lower(name) = lower($1)",
        DB_ARGS(backend), error);
    if (rows && PQntuples(rows) == 0)
        return fail_null(error, APP_ERROR_NOT_FOUND, "There is no backend named %s.", backend);
    json_auto_t *report = rows ? link_check((int)row_int(rows, 0, "number"), error) : NULL;
    return report ? row_value(rows, 0, "projects") : NULL;
}

bool afar_load(PGconn *pg, Unpacker *unpacker, const char *backend, GError **error)
{
    json_auto_t *wanted = find_projects(pg, backend, error);
    json_auto_t *staged = json_object();
    if (!wanted || !stage(unpacker, wanted, staged, error))
        return false;
    if (json_object_size(staged) == 0)
        return fail(error, APP_ERROR_NOT_FOUND,
                    "The archive has no files of the projects that are on %s.", backend);

    const char *project = NULL;
    json_t *is_whole = NULL;
    json_object_foreach (staged, project, is_whole) {
        g_autofree char *place =
            run(project, unstage, json_is_true(is_whole) ? "whole" : "part", NULL, error);
        if (!place)
            return false;
        g_message("%s files of the project %s are %s.",
                  json_is_true(is_whole) ? "The" : "Only some", project, place);
    }
    return true;
}
