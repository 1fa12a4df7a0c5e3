#include "services/sandbox/inside/git/tree.h"

#include "common/sandbox/git.h"
#include "services/sandbox/inside/git/extras.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

#include <errno.h>
#include <glib/gstdio.h>

bool tree_cannot_write(GError **error)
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
            return tree_cannot_write(error);
    extras_copy(SANDBOX_ORIGIN "/.git", copied, GIT_FOLDER);

    g_autofree char *head = g_strconcat("ref: " LOCAL_BRANCHES, branch, "\n", NULL);
    return g_file_set_contents(GIT_FOLDER "/HEAD", head, -1, error) &&
           g_file_set_contents(TREE_ALTERNATES, SANDBOX_ORIGIN "/.git/objects\n", -1, error);
}

bool git_tree_mend(const json_t *arguments, GError **error)
{
    const char *branch = json_get_text(arguments, "branch");
    repository_break_locks(branch);
    return g_file_test(TREE_ALTERNATES, G_FILE_TEST_EXISTS) || lay_repository(branch, error);
}

/* Once its work is committed, whatever else is there is a check's litter, or half a merge. */
static bool tidy(GError **error)
{
    return git_succeeds(GIT("reset", "--quiet", "--hard"), error) &&
           git_succeeds(GIT("clean", "--quiet", "-d", "--force", "--force"), error);
}

bool tree_commit_merge(const char *tip, const char *message, GError **error)
{
    g_autofree char *tree = git_line(GIT("write-tree"), error);
    g_autofree char *commit =
        tree ? git_line(GIT("commit-tree", tree, "-p", tip, "-p", "HEAD", "-m", message), error)
             : NULL;
    return commit && git_succeeds(GIT("reset", "--quiet", commit), error);
}

json_t *tree_list_files(GStrv names)
{
    json_t *list = json_array();
    for (char **name = names; name && *name && json_array_size(list) < GIT_MAX_CONFLICTS; name++)
        json_array_append_new(list, json_from_string(*name));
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
                       tree_commit_merge(tip, json_get_text(arguments, "merge_message"), error)
                   ? json_array()
                   : NULL;

    g_auto(GStrv) files = git_names(GIT("diff", "--name-only", "-z", "--diff-filter=U"), NULL);
    if (!files || !*files) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return json_get_bool(arguments, "keeps_conflict") || tidy(error) ? tree_list_files(files)
                                                                     : NULL;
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

bool tree_hand_over(GString *commits, const char *tip, GError **error)
{
    static const char prefix[] = GIT_FOLDER "/covey";
    g_string_append_printf(commits, "^%s\n", tip);
    const GitCall pack = { GIT_ARGUMENTS("pack-objects", "--quiet", "--revs", "--local", prefix),
                           .input = commits };
    g_autofree char *hash = git_line(&pack, error);
    if (!hash)
        return false;
    g_autofree char *path = g_strconcat(prefix, "-", hash, ".pack", NULL);
    return g_rename(path, SANDBOX_FOLDER TREE_PACK) == 0 || tree_cannot_write(error);
}

/* The tree's work must be committed. Answers {commit, conflicts}. */
json_t *git_tree_merge(const json_t *arguments, GError **error)
{
    json_auto_t *conflicts = tidy(error) ? catch_up(arguments, error) : NULL;
    g_autofree char *commit = conflicts ? git_line(GIT("rev-parse", "HEAD"), error) : NULL;
    if (!commit)
        return NULL;
    g_autoptr(GString) commits = g_string_append_c(g_string_new(commit), '\n');
    return tree_hand_over(commits, json_get_text(arguments, "tip"), error)
               ? json_pack("{s:s, s:O}", "commit", commit, "conflicts", conflicts)
               : NULL;
}
