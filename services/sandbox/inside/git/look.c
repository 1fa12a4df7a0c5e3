/* look.c - The verbs that only read. The folder is mounted read-only for them. */
#include "common/sandbox/git.h"
#include "common/text.h"
#include "services/sandbox/inside/git/formats.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

#include <glib/gstdio.h>

#define SCRATCH_INDEX "/tmp/index"
#define SCRATCH_OBJECTS "/tmp/objects"
#define NOT_NESTED "--ignore-submodules=dirty"

enum { MIN_HASH_DIGITS = 4, MAX_HASH_DIGITS = 40 };

json_t *git_status(const json_t *arguments G_GNUC_UNUSED, GError **error)
{
    bool exists = repository_exists();
    g_autoptr(GString) output = exists ? git_output(GIT("status", "--porcelain=v2", "--branch",
                                                        "-z", "--untracked-files=all", NOT_NESTED),
                                                    error)
                                       : g_string_new(NULL);
    if (!output)
        return NULL;
    json_t *status = git_parse_status(output);
    json_object_set_new(status, "is_repository", json_boolean(exists));
    return status;
}

static bool check_commit(const char *hash, GError **error)
{
    size_t length = strlen(hash);
    if (length < MIN_HASH_DIGITS || length > MAX_HASH_DIGITS ||
        strspn(hash, G_CSET_DIGITS "abcdefABCDEF") != length)
        return fail(error, APP_ERROR_INVALID, "Name a commit by its hash, such as 3f9a1c2.");
    return repository_has(hash) || fail(error, APP_ERROR_NOT_FOUND, "No such commit.");
}

/* Git compares only files that its index names, so new ones are entered in a copy of that. */
static void notice_new_files(const char *path)
{
    g_mkdir(SCRATCH_OBJECTS, S_IRWXU);
    g_setenv("GIT_INDEX_FILE", SCRATCH_INDEX, true);
    g_setenv("GIT_OBJECT_DIRECTORY", SCRATCH_OBJECTS, true);
    g_setenv("GIT_ALTERNATE_OBJECT_DIRECTORIES", GIT_FOLDER "/objects", true);
    /* The copy keeps its time, by which git knows the entries that it must not trust. */
    char index[] = GIT_FOLDER "/index";
    g_spawn_sync(NULL, (char *[]){ "cp", "-p", index, SCRATCH_INDEX, NULL }, NULL,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    git_succeeds(GIT("add", "--intent-to-add", "--ignore-removal", "--ignore-errors", "--", path),
                 NULL);
}

static GString *compare(const json_t *arguments, const char *path, GError **error)
{
    const char *commit = json_get_text(arguments, "commit");
    const char *base = json_get_text(arguments, "base"); /* only Covey gives one, for a task */
    const char *old_path = json_get_text(arguments, "old_path");
    if (!repository_check_path(path, error) ||
        (old_path && !repository_check_path(old_path, error)) ||
        (commit && !check_commit(commit, error)))
        return NULL;
    if (!repository_exists())
        return g_string_new(NULL);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (base && commit) {
        g_strv_builder_add_many(builder, "diff", base, commit, NULL);
    } else if (base) {
        notice_new_files(path);
        g_strv_builder_add_many(builder, "diff", "--merge-base", base, NULL);
    } else if (commit) {
        g_strv_builder_add_many(builder, "show", "--format=", "--first-parent", commit, NULL);
    } else if (json_get_bool(arguments, "staged")) {
        g_strv_builder_add_many(builder, "diff", "--cached", NULL);
    } else {
        notice_new_files(path);
        g_strv_builder_add_many(builder, "diff", "--ours", NULL);
    }
    g_strv_builder_add_many(builder, NOT_NESTED, "--", path, old_path, NULL);
    g_auto(GStrv) list = g_strv_builder_end(builder);
    return git_output(&(GitCall){ (const char *const *)list, .max_bytes = GIT_MAX_DIFF_BYTES },
                      error);
}

json_t *git_diff(const json_t *arguments, GError **error)
{
    g_autoptr(GString) diff = compare(arguments, json_get_text(arguments, "path") ?: ".", error);
    if (!diff)
        return NULL;
    bool is_cut = diff->len > GIT_MAX_DIFF_BYTES;
    const char *last = is_cut ? memrchr(diff->str, '\n', GIT_MAX_DIFF_BYTES) : NULL;
    if (is_cut)
        g_string_truncate(diff, last ? (size_t)(last + 1 - diff->str) : 0);
    g_autofree char *text = text_from_bytes(diff->str, diff->len);
    return json_pack("{s:s, s:b}", "diff", text, "truncated", is_cut);
}

/* A cursor is the commit at which the first page began, a dot, and how many have been given. So a
 * commit that is made meanwhile shifts no page. */
json_t *git_log(const json_t *arguments, GError **error)
{
    const char *cursor = json_get_text(arguments, "cursor");
    if (!cursor && !repository_has("HEAD"))
        return json_pack("{s:[], s:n}", "items", "next");
    g_auto(GStrv) parts = g_strsplit(cursor ?: "HEAD.0", ".", 2);
    int64_t given = 0;
    if (g_strv_length(parts) != 2 || (cursor && !check_commit(parts[0], NULL)) ||
        !g_ascii_string_to_signed(parts[1], 10, 0, G_MAXINT, &given, NULL))
        return fail_null(error, APP_ERROR_INVALID, "cursor must be the last page's `next`.");

    int64_t limit = json_get_int(arguments, "limit");
    g_autofree char *skip = g_strdup_printf("--skip=%" G_GINT64_FORMAT, given);
    g_autofree char *count = g_strdup_printf("--max-count=%" G_GINT64_FORMAT, limit + 1);
    g_autoptr(GString) output =
        git_output(GIT("log", "-z", GIT_LOG_FORMAT, skip, count, parts[0], "--"), error);
    if (!output)
        return NULL;

    json_t *commits = git_parse_log(output);
    const char *start = cursor ? parts[0] : json_get_text(json_array_get(commits, 0), "commit");
    bool has_more = json_array_remove(commits, (size_t)limit) == 0;
    return json_pack("{s:o, s:o?}", "items", commits, "next",
                     has_more ? json_sprintf("%s.%" G_GINT64_FORMAT, start, given + limit) : NULL);
}

json_t *git_branches(const json_t *arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GString) output =
        repository_exists()
            ? git_output(GIT("for-each-ref", GIT_BRANCH_FORMAT, LOCAL_BRANCHES, REMOTE_BRANCHES),
                         error)
            : g_string_new(NULL);
    return output ? git_parse_branches(output) : NULL;
}
