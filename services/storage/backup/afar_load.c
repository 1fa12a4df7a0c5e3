#include "common/backend/link.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"
#include "services/storage/backup/afar.h"
#include "services/storage/backup/manifest.h"
#include "services/storage/backup/tables.h"

enum { CAUSE_CHARS = 300 };

/* Each script gets the folder to work in, the name of its stage there, and a word of its own. */
#define SCRIPT(text) "cd \"$1\"; stage=$2\n" text

/* Making it anew also removes a link by that name, which would lead to live files. */
static const char make_stage[] =
    SCRIPT("if [[ -d $stage && ! -L $stage ]]; then chmod -R u+rwX $stage; fi\n"
           "rm -rf $stage; mkdir $stage");

static const char add_batch[] = SCRIPT("tar --extract --preserve-permissions --directory=$stage");

static const char add_part[] = SCRIPT(
    "cd $stage; IFS=/ read -r -d '' offset mode time path; mkdir -p \"${path%/*}\"\n"
    "[[ ! -e $path ]] || chmod u+w \"$path\"\n"
    "dd of=\"$path\" bs=64K seek=\"$offset\" oflag=seek_bytes iflag=fullblock conv=notrunc,sparse"
    " status=none\n"
    "chmod \"$mode\" \"$path\"; touch --date=\"@$time\" \"$path\"");

/* A folder must be writable to be moved. Prints where the files are. */
static const char unstage[] =
    SCRIPT("if [[ $3 == if-empty && -z $(ls -A --ignore='" AFAR_STAGE "*') ]]; then\n"
           "  shopt -s dotglob; for path in $stage/*; do\n"
           "    [[ -d $path && ! -L $path && ! -w $path ]] || continue\n"
           "    chmod u+w \"$path\"; mv --no-clobber -t . \"$path\"; chmod u-w \"./${path#*/}\"\n"
           "  done\n"
           "  find $stage -mindepth 1 -maxdepth 1 -exec mv --no-clobber -t . {} +\n"
           "  rmdir $stage; echo $PWD/\n"
           "else\n"
           "  name=$(mktemp -d restored-XXXXXX); mv -T $stage $name; echo $PWD/$name/\n"
           "fi");

/* Where a piece belongs. */
typedef struct {
    Id project;
    bool is_home;
    Id tree; /* may be empty */
} Place;

/* name is PROJECT, PROJECT/home or PROJECT/TREE. */
static Place place_named(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 2);
    return (Place){
        .project = id_from(parts[0]),
        .is_home = g_strcmp0(parts[1], AFAR_HOME) == 0,
        .tree = id_from(parts[1] && g_uuid_string_is_valid(parts[1]) ? parts[1] : ""),
    };
}

/* Returns what it prints, which the caller frees. A worktree's files go among its project's: while
 * a worktree was being filled, its task could take it for work that deletes the rest. */
static char *run(const Place *place, const char *script, const char *word, GBytes *input,
                 GError **error)
{
    const char *folder = place->is_home ? SANDBOX_HOME : SANDBOX_FOLDER;
    g_autofree char *stage = g_strjoin("-", AFAR_STAGE, id_or_null(&place->tree), NULL);
    const SandboxCommand command = {
        .folder.id = place->project,
        .argv = (const char *[]){ "bash", "-ec", script, "bash", folder, stage, word, NULL },
        .input = input,
        .merge_errors = true,
    };
    g_auto(SandboxResult) result = { 0 };
    if (!sandbox_run(&command, NULL, &result, error))
        return NULL;
    g_autofree char *text = text_from_bytes(result.output->str, result.output->len);
    g_autofree char *brief = text_summary(text, CAUSE_CHARS);
    if (result.limit_hit || result.exit_code != 0)
        return fail_null(error, APP_ERROR_UPSTREAM, "Cannot restore the project %s: %s",
                         place->project.text, result.limit_hit ?: brief);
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

/* staged says, by each place's name, whether it is whole. */
static bool stage_piece(Unpacker *unpacker, const Entry *entry, json_t *staged, GError **error)
{
    g_autofree char *name = g_path_get_dirname(entry->name + strlen(AFAR_PREFIX));
    const Place place = place_named(name);
    bool is_first = !json_object_get(staged, name);
    g_autofree char *made = is_first ? run(&place, make_stage, NULL, NULL, error) : NULL;
    if (is_first && !made)
        return false;
    bool is_end = g_str_has_suffix(entry->name, AFAR_END);
    json_object_set_new(staged, name, json_boolean(is_end));
    if (is_end)
        return true;

    const char *script = g_str_has_suffix(entry->name, AFAR_PART) ? add_part : add_batch;
    g_autoptr(GBytes) piece = read_piece(unpacker, entry, error);
    g_autofree char *added = piece ? run(&place, script, NULL, piece, error) : NULL;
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
        if ((json_object_get(wanted, project) && !stage_piece(unpacker, entry, staged, error)) ||
            !unpacker_next(unpacker, error))
            return false;
    }
    json_auto_t *summary = manifest_read_summary(unpacker, error);
    if (summary)
        manifest_tell_missing(summary);
    return summary != NULL;
}

/* Only a whole project or home goes into the place of an empty one. */
static bool put_back(const char *name, bool is_whole, GError **error)
{
    const Place place = place_named(name);
    bool is_tree = id_or_null(&place.tree) != NULL;
    g_autofree char *path =
        run(&place, unstage, is_whole && !is_tree ? "if-empty" : "never", NULL, error);
    if (!path)
        return false;
    const char *part = place.is_home ? "the home of " : "";
    g_autofree char *tree = g_strdup_printf("the task %s in ", place.tree.text);
    g_message("%s files of %sthe project %s are in %s", is_whole ? "The" : "Only some",
              is_tree ? tree : part, place.project.text, path);
    return true;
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

    const char *name = NULL;
    json_t *is_whole = NULL;
    json_object_foreach (staged, name, is_whole)
        if (!put_back(name, json_is_true(is_whole), error))
            return false;
    return true;
}
