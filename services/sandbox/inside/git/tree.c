/* tree.c - The verbs that run in a task's worktree.
 *
 * A tree of `git worktree` would need the right to write to its project's .git. So this is a
 * repository of its own, which borrows the project's objects read-only and hands its commits over
 * as a pack. No command of the task's is running meanwhile, and each verb may be repeated.
 */
#include "common/sandbox/git.h"
#include "common/text.h"
#include "services/sandbox/inside/git/extras.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

#include <errno.h>
#include <glib/gstdio.h>

#define ALTERNATES GIT_FOLDER "/objects/info/alternates"

static bool cannot_write(GError **error)
{
    return fail(error, APP_ERROR_CONFLICT, "Cannot write to the worktree: %s.", g_strerror(errno));
}

/* The settings and hooks are for the task's own git. Covey's heeds them here no more than there. */
static bool lay_repository(const char *branch, GError **error)
{
    static const char *const copied[] = {
        "config", "hooks", "info", "refs", "packed-refs", "shallow", NULL,
    };
    static const char *const folders[] = {
        GIT_FOLDER "/objects/info", GIT_FOLDER "/objects/pack", GIT_FOLDER "/refs",
        GIT_FOLDER "/logs",         GIT_FOLDER "/info",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_mkdir_with_parents(folders[i], S_IRWXU) < 0)
            return cannot_write(error);
    extras_copy(SANDBOX_ORIGIN "/.git", copied, GIT_FOLDER);

    g_autofree char *head = g_strconcat("ref: " LOCAL_BRANCHES, branch, "\n", NULL);
    return g_file_set_contents(GIT_FOLDER "/HEAD", head, -1, error) &&
           g_file_set_contents(ALTERNATES, SANDBOX_ORIGIN "/.git/objects\n", -1, error);
}

bool git_tree_mend(const json_t *arguments, GError **error)
{
    const char *branch = json_get_text(arguments, "branch");
    repository_break_locks(branch);
    return g_file_test(ALTERNATES, G_FILE_TEST_EXISTS) || lay_repository(branch, error);
}

/* Once its work is committed, whatever else is there is a check's litter, or half a merge. */
static bool tidy(GError **error)
{
    return git_succeeds(GIT("reset", "--quiet", "--hard"), error) &&
           git_succeeds(GIT("clean", "--quiet", "-d", "--force", "--force"), error);
}

/* The project's side is made the first parent, as if the project had merged the task. */
static bool commit_merge(const char *tip, const char *message, GError **error)
{
    g_autofree char *tree = git_line(GIT("write-tree"), error);
    g_autofree char *commit =
        tree ? git_line(GIT("commit-tree", tree, "-p", tip, "-p", "HEAD", "-m", message), error)
             : NULL;
    return commit && git_succeeds(GIT("reset", "--quiet", commit), error);
}

static json_t *list_files(GStrv names)
{
    json_t *list = json_array();
    for (char **name = names; *name && json_array_size(list) < GIT_MAX_CONFLICTS; name++) {
        g_autofree char *text = text_from_bytes(*name, strlen(*name));
        json_array_append_new(list, json_string(text));
    }
    return list;
}

/* Merges the project's branch in. Returns the files in conflict, which are left so if wanted. */
static json_t *catch_up(const json_t *arguments, GError **error)
{
    const char *tip = json_get_text(arguments, "tip");
    if (repository_holds("HEAD", tip))
        return json_array();

    g_autoptr(GError) cause = NULL;
    if (git_succeeds(GIT("merge", "--quiet", "--no-commit", tip), &cause))
        return !repository_has("MERGE_HEAD") ||
                       commit_merge(tip, json_get_text(arguments, "merge_message"), error)
                   ? json_array()
                   : NULL;

    g_auto(GStrv) files = git_names(GIT("diff", "--name-only", "-z", "--diff-filter=U"), NULL);
    if (!files || !*files) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return json_get_bool(arguments, "keeps_conflict") || tidy(error) ? list_files(files) : NULL;
}

static bool check_out(const json_t *arguments, GError **error)
{
    return git_succeeds(GIT("clean", "--quiet", "-dx", "--force", "--force"), error) &&
           git_succeeds(GIT("reset", "--quiet", "--hard", json_get_text(arguments, "start")),
                        error) &&
           extras_take(json_object_get(arguments, "extras"), error);
}

/* {start, extras} for a new tree; otherwise its work must be committed. Answers {conflicts}. */
json_t *git_tree_open(const json_t *arguments, GError **error)
{
    bool is_ready = json_get_text(arguments, "start") ? check_out(arguments, error) : tidy(error);
    json_t *conflicts = is_ready ? catch_up(arguments, error) : NULL;
    return conflicts ? json_pack("{s:o}", "conflicts", conflicts) : NULL;
}

/* Packs what the project lacks of these commits, each on a line, for `tree-keep` to take. */
static bool hand_over(GString *commits, const char *tip, GError **error)
{
    static const char prefix[] = GIT_FOLDER "/covey";
    g_string_append_printf(commits, "^%s\n", tip);
    const GitCall pack = { GIT_ARGUMENTS("pack-objects", "--quiet", "--revs", "--local", prefix),
                           .input = commits };
    g_autofree char *hash = git_line(&pack, error);
    if (!hash)
        return false;
    g_autofree char *path = g_strconcat(prefix, "-", hash, ".pack", NULL);
    return g_rename(path, SANDBOX_FOLDER TREE_PACK) == 0 || cannot_write(error);
}

/* The tree's work must be committed. Answers {commit, conflicts}. */
json_t *git_tree_merge(const json_t *arguments, GError **error)
{
    json_auto_t *conflicts = tidy(error) ? catch_up(arguments, error) : NULL;
    g_autofree char *commit = conflicts ? git_line(GIT("rev-parse", "HEAD"), error) : NULL;
    if (!commit)
        return NULL;
    g_autoptr(GString) commits = g_string_append_c(g_string_new(commit), '\n');
    return hand_over(commits, json_get_text(arguments, "tip"), error)
               ? json_pack("{s:s, s:O}", "commit", commit, "conflicts", conflicts)
               : NULL;
}

/* Committing */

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
            return cannot_write(error);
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
    return (git_succeeds(GIT("diff", "--cached", "--quiet"), NULL) &&
            !repository_has("MERGE_HEAD")) ||
           git_succeeds(GIT("commit", "--quiet", "--message", json_get_text(arguments, "message")),
                        error);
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
    return strays && hand_over(commits, json_get_text(arguments, "tip"), error)
               ? json_pack("{s:s, s:O}", "commit", head, "strays", strays)
               : NULL;
}
