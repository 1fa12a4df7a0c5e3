/* transfer.c - The verbs that reach the remote. To git, "origin" is the proxy. */
#include "common/sandbox/git.h"
#include "services/sandbox/inside/git/formats.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

#define GIT_WITH_PROGRESS(...)                                                                     \
    (&(const GitCall){ GIT_ARGUMENTS(__VA_ARGS__), .shows_progress = true })

static bool fetch(GError **error)
{
    g_setenv("GIT_REFLOG_ACTION", "fetch", true);
    bool fetched = git_succeeds(
        GIT_WITH_PROGRESS("fetch", "--progress", "--prune", "--no-recurse-submodules", "origin"),
        error);
    g_unsetenv("GIT_REFLOG_ACTION");
    return fetched;
}

static bool has_any(const char *references)
{
    g_autofree char *first =
        repository_exists() ? git_line(GIT("for-each-ref", "--count=1", references), NULL) : NULL;
    return first && *first;
}

/* Asking first means that a wrong address or credential leaves nothing behind. */
static char *ask_default_branch(GError **error)
{
    g_autoptr(GString) output = git_output(GIT("ls-remote", "--symref", "origin", "HEAD"), error);
    if (!output)
        return NULL;
    g_autofree char *branch = git_parse_default_branch(output) ?: g_strdup("main");
    return repository_check_branch(branch, error) ? g_steal_pointer(&branch) : NULL;
}

/* Unlike `git clone`, this can go into a folder that has files, none of which it overwrites, and
 * can be tried again. */
json_t *git_clone(const json_t *arguments, GError **error)
{
    if (repository_has("HEAD") || has_any(LOCAL_BRANCHES))
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The folder already has a repository. Clone into a new project.");
    g_autofree char *branch = ask_default_branch(error);
    if (!branch || (!repository_exists() && !repository_create(branch, error)) || !fetch(error))
        return NULL;
    return json_pack("{s:s, s:s}", "branch", branch, "url", json_get_text(arguments, "url"));
}

/* Takes what git_clone() has answered. */
json_t *git_end_clone(const json_t *arguments, GError **error)
{
    const char *branch = json_get_text(arguments, "branch");
    g_autofree char *remote = g_strconcat(REMOTE_BRANCHES, branch, NULL);
    bool is_done = repository_set_origin(json_get_text(arguments, "url"), error) &&
                   (!repository_has(remote) || repository_adopt(branch, error));
    return is_done ? json_object() : NULL;
}

json_t *git_fetch(const json_t *arguments G_GNUC_UNUSED, GError **error)
{
    return fetch(error) ? json_object() : NULL;
}

/* Only a fast-forward, which cannot leave a conflict in a folder that others are working in. */
static bool catch_up(GError **error)
{
    g_autofree char *branch = repository_branch(error);
    if (!branch)
        return false;
    g_autofree char *remote = g_strconcat(REMOTE_BRANCHES, branch, NULL);
    if (!repository_has(remote))
        return fail(error, APP_ERROR_CONFLICT, "The remote has no branch %s to pull.", branch);
    if (repository_has("HEAD") && !repository_holds(remote, "HEAD") &&
        !repository_holds("HEAD", remote))
        return fail(error, APP_ERROR_CONFLICT,
                    "Both %s and the remote have new commits. They are fetched: to combine them, "
                    "run `git merge origin/%s` in a terminal or through an agent.",
                    branch, branch);
    return git_succeeds(GIT("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", remote),
                        error) &&
           repository_track(branch, error);
}

json_t *git_end_pull(const json_t *arguments G_GNUC_UNUSED, GError **error)
{
    return catch_up(error) ? json_object() : NULL;
}

json_t *git_push(const json_t *arguments, GError **error)
{
    g_autofree char *branch =
        g_strdup(json_get_text(arguments, "branch")) ?: repository_branch(error);
    if (!branch || !repository_check_branch(branch, error))
        return NULL;
    g_autofree char *local = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    if (!repository_has(local))
        return fail_null(error, APP_ERROR_CONFLICT, "There is no branch %s with commits to push.",
                         branch);

    g_autofree char *refspec = g_strjoin(":", local, local, NULL);
    bool pushed = git_succeeds(GIT_WITH_PROGRESS("push", "--progress", "--porcelain",
                                                 "--no-recurse-submodules", "origin", refspec),
                               error);
    return pushed && repository_track(branch, error) ? json_object() : NULL;
}
