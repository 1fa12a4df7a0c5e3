/* change.c - The verbs that change the repository and need no remote. */
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

static json_t *done_if(bool succeeded)
{
    return succeeded ? json_object() : NULL;
}

json_t *git_init(const json_t *arguments, GError **error)
{
    const char *branch = json_get_text(arguments, "branch");
    if (g_file_test(GIT_FOLDER, G_FILE_TEST_EXISTS))
        return fail_null(error, APP_ERROR_CONFLICT, "The folder already has a .git.");
    return done_if(repository_check_branch(branch, error) && repository_create(branch, error));
}

/* Gives git the paths on its standard input; with none, the whole folder. */
static bool run_on_paths(const char *const *command, const json_t *paths, GError **error)
{
    if (paths && json_array_size(paths) == 0)
        return true;
    g_autoptr(GString) input = g_string_new(paths ? "" : ".");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (!repository_check_path(path, error))
            return false;
        g_string_append_len(input, path, (gssize)strlen(path) + 1);
    }
    return git_succeeds(&(GitCall){ command, .input = input }, error);
}

json_t *git_stage(const json_t *arguments, GError **error)
{
    return done_if(run_on_paths(GIT_ARGUMENTS("add", "--all", PATHS_FROM_INPUT),
                                json_object_get(arguments, "paths"), error));
}

json_t *git_unstage(const json_t *arguments, GError **error)
{
    return done_if(run_on_paths(GIT_ARGUMENTS("reset", "--quiet", PATHS_FROM_INPUT),
                                json_object_get(arguments, "paths"), error));
}

json_t *git_commit(const json_t *arguments, GError **error)
{
    if (git_succeeds(GIT("diff", "--cached", "--quiet"), NULL) && !repository_has("MERGE_HEAD"))
        return fail_null(error, APP_ERROR_CONFLICT, "Nothing is staged. Stage some changes first.");

    g_autoptr(GString) message = g_string_new(json_get_text(arguments, "message"));
    g_string_replace(message, "\r\n", "\n", 0);
    const GitCall commit = { GIT_ARGUMENTS("commit", "--quiet", "--file=-"), .input = message };
    g_autofree char *hash =
        git_succeeds(&commit, error) ? git_line(GIT("rev-parse", "HEAD"), error) : NULL;
    return hash ? json_pack("{s:s}", "commit", hash) : NULL;
}

json_t *git_switch(const json_t *arguments, GError **error)
{
    const char *branch = json_get_text(arguments, "branch");
    if (!repository_check_branch(branch, error))
        return NULL;
    if (json_get_bool(arguments, "create"))
        return done_if(git_succeeds(GIT("switch", "--create", branch), error));

    g_autofree char *local = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    g_autofree char *remote = g_strconcat(REMOTE_BRANCHES, branch, NULL);
    if (repository_has(local))
        return done_if(git_succeeds(GIT("switch", "--no-overwrite-ignore", branch), error));
    if (!repository_has(remote))
        return fail_null(error, APP_ERROR_INVALID, "There is no branch %s. Fetch it, or create it.",
                         branch);
    return done_if(repository_adopt(branch, error));
}

json_t *git_set_remote(const json_t *arguments, GError **error)
{
    return done_if(repository_set_origin(json_get_text(arguments, "url"), error));
}
