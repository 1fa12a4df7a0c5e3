/* tree_commit.c - Commits what a task has left in its worktree: after its turn, and at its end. */
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/tree.h"
#include "services/sandbox/inside/git/verbs.h"

#include <glib/gstdio.h>

/* Git would store only a pointer to such a folder, and none of its files. Caller frees. */
static char *find_nested_repository(void)
{
    g_auto(GStrv) names = git_names(GIT("ls-files", "-z", "--others", "--exclude-standard"), NULL);
    for (char **name = names; name && *name; name++)
        if (g_str_has_suffix(*name, "/"))
            return g_strdup(*name);
    return NULL;
}

static bool flatten_nested_repositories(GError **error)
{
    for (;;) {
        g_autofree char *folder = find_nested_repository();
        if (!folder)
            return true;
        g_autofree char *path = g_strconcat(folder, ".git", NULL);
        g_autofree char *name = g_uuid_string_random();
        g_autofree char *aside = g_build_filename(GIT_FOLDER, name, NULL);
        if (g_rename(path, aside) < 0)
            return tree_cannot_write(error);
    }
}

static bool check_branch(const char *branch, GError **error)
{
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    return !repository_has(reference) || repository_holds("HEAD", reference) ||
           fail(
               error, APP_ERROR_CONFLICT,
               "What is checked out is not the work of the branch %s. Go back to it, and finish or "
               "abort any rebase.",
               branch);
}

static bool check_original(const char *commit, GError **error)
{
    return !commit || repository_holds("HEAD", commit) ||
           fail(error, APP_ERROR_CONFLICT,
                "The work whose conflict was to be resolved has been dropped. Merge %s again.",
                commit);
}

static bool check_nesting(GError **error)
{
    g_autofree char *folder = find_nested_repository();
    return !folder || fail(error, APP_ERROR_CONFLICT,
                           "%s holds a git repository of its own, whose files a commit would leave "
                           "out. Remove its .git, or have git ignore it.",
                           folder);
}

static bool check_markers(const json_t *arguments, GError **error)
{
    if (!json_get_bool(arguments, "keeps_conflict") && !repository_has("MERGE_HEAD"))
        return true;
    g_auto(GStrv) files = git_names(GIT("diff", "--cached", "--name-only", "-z", "-G^(<{7}|>{7}) ",
                                        json_get_text(arguments, "tip"), "--"),
                                    error);
    return files && (!*files || fail(error, APP_ERROR_CONFLICT,
                                     "%s still has the markers of a conflict.", *files));
}

static bool stage(const json_t *arguments, GError **error)
{
    /* The task may have deleted its .git, which git_tree_mend() has then laid anew. */
    return (repository_has("HEAD") ||
            git_succeeds(GIT("reset", "--quiet", json_get_text(arguments, "tip")), error)) &&
           git_succeeds(GIT("add", "--all"), error);
}

static bool commit(const json_t *arguments, GError **error)
{
    const char *message = json_get_text(arguments, "message");
    if (repository_has("MERGE_HEAD"))
        return tree_commit_merge("MERGE_HEAD", message, error);
    return git_succeeds(GIT("diff", "--cached", "--quiet"), NULL) ||
           git_succeeds(GIT("commit", "--quiet", "--message", message), error);
}

/* Commits all, or says what the task must put right first. */
json_t *git_tree_commit(const json_t *arguments, GError **error)
{
    bool is_done = check_branch(json_get_text(arguments, "branch"), error) &&
                   check_original(json_get_text(arguments, "must_hold"), error) &&
                   check_nesting(error) && stage(arguments, error) &&
                   check_markers(arguments, error) && commit(arguments, error);
    return is_done ? json_object() : NULL;
}

/* What the task left on other branches, or stashed. Of the copied references, none has a log. */
static json_t *list_strays(GString *commits, GError **error)
{
    g_autoptr(GString) output = git_output(GIT("for-each-ref", "--format=%(objectname) %(refname)",
                                               "--no-merged=HEAD", LOCAL_BRANCHES, "refs/stash"),
                                           error);
    if (!output)
        return NULL;
    json_t *strays = json_array();
    g_auto(GStrv) words = g_strsplit_set(output->str, " \n", -1);
    for (char **word = words; word[0] && word[1]; word += 2) {
        g_autofree char *log = g_build_filename(GIT_FOLDER, "logs", word[1], NULL);
        if (!g_file_test(log, G_FILE_TEST_EXISTS))
            continue;
        json_array_append_new(strays, json_string(word[0]));
        g_string_append_printf(commits, "%s\n", word[0]);
    }
    return strays;
}

static bool is_newer(const char *path, const struct stat *than)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mtim.tv_sec == than->st_mtim.tv_sec
                                             ? status.st_mtim.tv_nsec > than->st_mtim.tv_nsec
                                             : status.st_mtim.tv_sec > than->st_mtim.tv_sec);
}

/* A merge could not bring a change to an uncommitted plan, so that gets a commit of its own. A copy
 * keeps its time, which is before the repository was laid. */
static bool add_edited_plans(json_t *strays, GString *commits, GError **error)
{
    struct stat laid = { 0 };
    stat(TREE_ALTERNATES, &laid);
    g_auto(GStrv) plans = git_names(
        GIT("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "plans/"), error);
    g_autoptr(GString) edited = g_string_new(NULL);
    for (char **plan = plans; plan && *plan; plan++)
        if (is_newer(*plan, &laid))
            g_string_append_len(edited, *plan, (gssize)strlen(*plan) + 1);
    if (edited->len == 0)
        return plans != NULL;

    g_setenv("GIT_INDEX_FILE", "/tmp/index", true);
    const GitCall add = { GIT_ARGUMENTS("add", "--force", PATHS_FROM_INPUT), .input = edited };
    g_autofree char *tree =
        git_succeeds(GIT("read-tree", "HEAD"), error) && git_succeeds(&add, error)
            ? git_line(GIT("write-tree"), error)
            : NULL;
    g_unsetenv("GIT_INDEX_FILE");
    g_autofree char *commit =
        tree
            ? git_line(GIT("commit-tree", tree, "-p", "HEAD", "-m", "Keep a task's edits to plans"),
                       error)
            : NULL;
    if (!commit)
        return false;
    json_array_append_new(strays, json_string(commit));
    g_string_append_printf(commits, "%s\n", commit);
    return true;
}

/* Commits all as it is, unless {is_committed}, before the tree goes. Answers {commit, strays}. */
json_t *git_tree_close(const json_t *arguments, GError **error)
{
    if (!json_get_bool(arguments, "is_committed") &&
        (!flatten_nested_repositories(error) || !stage(arguments, error) ||
         !commit(arguments, error)))
        return NULL;
    g_autofree char *head = git_line(GIT("rev-parse", "HEAD"), error);
    if (!head)
        return NULL;
    g_autoptr(GString) commits = g_string_append_c(g_string_new(head), '\n');
    json_auto_t *strays = list_strays(commits, error);
    return strays && add_edited_plans(strays, commits, error) &&
                   tree_hand_over(commits, json_get_text(arguments, "tip"), error)
               ? json_pack("{s:s, s:O}", "commit", head, "strays", strays)
               : NULL;
}
