/* tree_commit.c - Commits what a task has left in its worktree: after its turn, and at its end. */
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/tree.h"
#include "services/sandbox/inside/git/verbs.h"

#include <glib/gstdio.h>

#define POINTER_MODE "160000 "
#define EDITED_PLANS "refs/covey/plans"

static const char unfinished_merge[] = LOCAL_BRANCHES "covey-unfinished-merge";

/* A submodule has a file for its .git, and one that is not checked out has nothing. */
static bool has_files_of_its_own(const char *folder)
{
    g_autofree char *git = g_build_filename(folder, ".git", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    return entries && g_dir_read_name(entries) && !g_file_test(git, G_FILE_TEST_IS_REGULAR);
}

/* Once the task's own `git add` has stored a pointer to a nested repository, git no longer looks in
 * that folder, even if its .git is then removed. */
static bool unstage_pointers(GError **error)
{
    g_auto(GStrv) entries = git_names(GIT("ls-files", "-z", "--stage"), error);
    for (char **entry = entries; entry && *entry; entry++) {
        const char *path = strchr(*entry, '\t') + 1;
        if (g_str_has_prefix(*entry, POINTER_MODE) && has_files_of_its_own(path) &&
            !git_succeeds(GIT("update-index", "--force-remove", "--", path), error))
            return false;
    }
    return entries != NULL;
}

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

/* Attributes may lengthen the markers, or have a file that git merges pass for binary in a diff. */
static bool check_markers(const json_t *arguments, GError **error)
{
    if (!json_get_bool(arguments, "keeps_conflict") && !repository_has("MERGE_HEAD"))
        return true;
    g_auto(GStrv) files = git_names(GIT("diff", "--cached", "--name-only", "-z", "--text",
                                        "-G^(<{7,}|>{7,}) ", json_get_text(arguments, "tip"), "--"),
                                    error);
    return files && (!*files || fail(error, APP_ERROR_CONFLICT,
                                     "%s still has the markers of a conflict.", *files));
}

static bool is_newer(const char *path, const struct stat *than)
{
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mtim.tv_sec == than->st_mtim.tv_sec
                                             ? status.st_mtim.tv_nsec > than->st_mtim.tv_nsec
                                             : status.st_mtim.tv_sec > than->st_mtim.tv_sec);
}

/* Whether a file is still one side's, as the merge left it. The entry is "MODE HASH STAGE\tPATH".
 */
static bool is_untouched(const char *entry)
{
    const char *path = strchr(entry, '\t') + 1;
    struct stat merged;
    if (stat(GIT_FOLDER "/MERGE_HEAD", &merged) == 0 && is_newer(path, &merged))
        return false;

    g_autofree char *link = g_file_read_link(path, NULL);
    g_autoptr(GString) target = g_string_new(link);
    const GitCall hash_link = { GIT_ARGUMENTS("hash-object", "--stdin"), .input = target };
    g_autofree char *hash = git_line(link ? &hash_link : GIT("hash-object", "--", path), NULL);
    return hash && g_str_has_prefix(strchr(entry, ' ') + 1, hash);
}

/* Where it cannot write markers, as for a binary file or one that a side deleted, git leaves one
 * side's version. Committing that unasked would drop the other side's change. */
static bool check_choices(GError **error)
{
    g_auto(GStrv) entries = git_names(GIT("ls-files", "-z", "--unmerged"), error);
    for (char **entry = entries; entry && *entry; entry++)
        if (is_untouched(*entry))
            return fail(error, APP_ERROR_CONFLICT,
                        "%s is still in conflict, though it has no markers: it holds only one "
                        "side's version. Change it, delete it, or keep it with `git add`. "
                        "`git status` lists any others.",
                        strchr(*entry, '\t') + 1);
    return entries != NULL;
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

/* The tree of that commit, with these files as they now are. Caller frees. */
static char *write_tree_with(const char *commit, const GString *paths, GError **error)
{
    g_setenv("GIT_INDEX_FILE", "/tmp/index", true);
    const GitCall add = { GIT_ARGUMENTS("add", "--force", PATHS_FROM_INPUT), .input = paths };
    char *tree = git_succeeds(GIT("read-tree", commit), error) && git_succeeds(&add, error)
                     ? git_line(GIT("write-tree"), error)
                     : NULL;
    g_unsetenv("GIT_INDEX_FILE");
    return tree;
}

/* A merge could not bring a change to an uncommitted plan, and overwrites it if someone has since
 * committed that plan. So such changes get commits of their own, before any merge. A copy keeps its
 * time, which is before the repository was laid. */
static bool keep_edited_plans(GError **error)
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

    const char *parent = repository_has(EDITED_PLANS) ? EDITED_PLANS : "HEAD";
    g_autofree char *tree = write_tree_with(parent, edited, error);
    if (!tree || git_succeeds(GIT("diff-tree", "--quiet", parent, tree), NULL))
        return tree != NULL;
    g_autofree char *commit = git_line(
        GIT("commit-tree", tree, "-p", parent, "-m", "Keep a task's edits to plans"), error);
    return commit &&
           git_succeeds(GIT("update-ref", "--create-reflog", EDITED_PLANS, commit), error);
}

/* Commits all, or says what the task must put right first. */
json_t *git_tree_commit(const json_t *arguments, GError **error)
{
    bool is_done = check_branch(json_get_text(arguments, "branch"), error) &&
                   check_original(json_get_text(arguments, "must_hold"), error) &&
                   unstage_pointers(error) && check_nesting(error) && check_choices(error) &&
                   stage(arguments, error) && check_markers(arguments, error) &&
                   commit(arguments, error) && keep_edited_plans(error);
    return is_done ? json_object() : NULL;
}

/* What the task left on other branches. Of the copied references, none has a log. */
static bool add_other_branches(GString *commits, GError **error)
{
    g_autoptr(GString) output = git_output(GIT("for-each-ref", "--format=%(objectname) %(refname)",
                                               "--no-merged=HEAD", LOCAL_BRANCHES, EDITED_PLANS),
                                           error);
    if (!output)
        return false;
    g_auto(GStrv) words = g_strsplit_set(output->str, " \n", -1);
    for (char **word = words; word[0] && word[1]; word += 2) {
        g_autofree char *log = g_build_filename(GIT_FOLDER, "logs", word[1], NULL);
        if (g_file_test(log, G_FILE_TEST_EXISTS))
            g_string_append_printf(commits, "%s\n", word[0]);
    }
    return true;
}

/* They are the entries of a log, and the project's own was not copied. */
static bool add_stashes(GString *commits, GError **error)
{
    if (!g_file_test(GIT_FOLDER "/logs/refs/stash", G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GString) output =
        git_output(GIT("rev-list", "--walk-reflogs", "refs/stash", "--"), error);
    if (output)
        g_string_append(commits, output->str);
    return output != NULL;
}

static json_t *list_lines(const char *text)
{
    json_t *list = json_array();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        json_array_append_new(list, json_string(*line));
    return list;
}

/* Once committed, a conflict with no markers would pass for resolved. So such a merge goes onto
 * another branch, and a retry meets the conflict again. */
static bool commit_as_it_is(const json_t *arguments, GError **error)
{
    const bool is_undecided = repository_has("MERGE_HEAD") && !check_choices(NULL);
    if (!stage(arguments, error) || !commit(arguments, error) || !keep_edited_plans(error))
        return false;
    return !is_undecided ||
           (git_succeeds(GIT("update-ref", "--create-reflog", unfinished_merge, "HEAD"), error) &&
            git_succeeds(GIT("reset", "--quiet", "--hard", "HEAD^2"), error));
}

/* Commits all as it is, unless {is_committed}, before the tree goes. Answers {commit, strays}. */
json_t *git_tree_close(const json_t *arguments, GError **error)
{
    bool is_committed = json_get_bool(arguments, "is_committed") ||
                        (unstage_pointers(error) && flatten_nested_repositories(error) &&
                         commit_as_it_is(arguments, error));
    g_autofree char *head = is_committed ? git_line(GIT("rev-parse", "HEAD"), error) : NULL;
    g_autoptr(GString) commits = g_string_new(NULL);
    if (!head || !add_other_branches(commits, error) || !add_stashes(commits, error))
        return NULL;
    json_auto_t *strays = list_lines(commits->str);
    g_string_append_printf(commits, "%s\n", head);
    return tree_hand_over(commits, json_get_text(arguments, "tip"), error)
               ? json_pack("{s:s, s:O}", "commit", head, "strays", strays)
               : NULL;
}
