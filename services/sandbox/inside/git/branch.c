/* branch.c - The verbs that find where a task starts, and keep its commits on a branch of its
 * project. Both run in the project, and may be repeated. */
#include "services/sandbox/inside/git/extras.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/tree.h"
#include "services/sandbox/inside/git/verbs.h"

/* A tree would lack its submodules, and Covey runs no filter. */
static bool suits_worktrees(void)
{
    g_autofree char *attributes = NULL;
    g_file_get_contents(".gitattributes", &attributes, NULL, NULL);
    return !g_file_test(".gitmodules", G_FILE_TEST_EXISTS) &&
           !g_regex_match_simple("^[^#\\n]*[ \\t]filter=", attributes ?: "",
                                 G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The branch that is checked out, unless that lacks what a blocker has put on another. */
static char *choose_target(const json_t *blockers)
{
    for (size_t i = 0; i < json_array_size(blockers); i++) {
        const json_t *blocker = json_array_get(blockers, i);
        const char *commit = json_get_text(blocker, "tip");
        if (repository_holds("HEAD", commit))
            continue;
        g_autofree char *tip = repository_tip(json_get_text(blocker, "target"));
        if (tip && repository_holds(tip, commit))
            return g_strdup(json_get_text(blocker, "target"));
    }
    return repository_branch(NULL);
}

/* Answers {} if the task can have no tree, or {wait}, or {target, tip}. For {is_new}, that also has
 * extras, and start: the tip of its own {branch}, or of the one that it {continues}, or the
 * target's.
 */
json_t *git_tree_plan(const json_t *arguments, GError **error)
{
    g_autofree char *target = g_strdup(json_get_text(arguments, "target"));
    g_autofree char *tip = repository_tip(target);
    if (!tip) {
        if (!repository_has("HEAD") || (!target && !suits_worktrees()))
            return json_object();
        g_free(target);
        target = choose_target(json_object_get(arguments, "blockers"));
        tip = repository_tip(target);
    }
    if (!tip)
        return json_pack("{s:s}", "wait", TREE_NEEDS_BRANCH);
    if (!g_utf8_validate(target, -1, NULL))
        return json_object();
    if (!json_get_bool(arguments, "is_new"))
        return json_pack("{s:s, s:s}", "target", target, "tip", tip);

    g_autofree char *start = repository_tip(json_get_text(arguments, "branch"))
                                 ?: repository_tip(json_get_text(arguments, "continues"));
    json_t *extras = extras_list(error);
    return extras ? json_pack("{s:s, s:s, s:s, s:o}", "target", target, "tip", tip, "start",
                              start ?: tip, "extras", extras)
                  : NULL;
}

/* The pack is the task's work. Unpacking names each object by its content, and checks it. */
static bool unpack(GError **error)
{
    return git_succeeds(&(GitCall){ GIT_ARGUMENTS("unpack-objects", "-q", "--strict"),
                                    .input_path = SANDBOX_TREE TREE_PACK },
                        error);
}

/* Returns the branch that holds the commit. One only ever moves forward, and not under someone's
 * hands; where it cannot, another is made beside it. */
static char *place(const char *name, const char *commit, GError **error)
{
    if (!git_succeeds(GIT("rev-list", "--quiet", "--objects", commit, "--not", "--all"), error))
        return NULL;
    for (int number = 1;; number++) {
        g_autofree char *branch =
            number == 1 ? g_strdup(name) : g_strdup_printf("%s-%d", name, number);
        g_autofree char *tip = repository_tip(branch);
        if (tip && repository_holds(tip, commit))
            return g_steal_pointer(&branch);
        if (tip && (!repository_holds(commit, tip) || repository_is_checked_out(branch)))
            continue;
        repository_unlock_branch(branch);
        return repository_move(branch, tip, commit, error) ? g_steal_pointer(&branch) : NULL;
    }
}

static bool place_strays(const json_t *arguments, GError **error)
{
    const json_t *strays = json_object_get(arguments, "strays");
    g_autofree char *name = g_strconcat(json_get_text(arguments, "branch"), "-aside", NULL);
    for (size_t i = 0; i < json_array_size(strays); i++) {
        g_autofree char *branch = place(name, json_string_value(json_array_get(strays, i)), error);
        if (!branch)
            return false;
    }
    return true;
}

/* It loses nothing, and so it does not matter if it fails. */
static void drop_if_merged(const char *branch, const char *target_tip)
{
    g_autofree char *tip = repository_tip(branch);
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    if (tip && repository_holds(target_tip, tip) && !repository_is_checked_out(branch))
        git_succeeds(GIT("update-ref", "-d", reference, tip), NULL);
}

/* Takes the {commit} and {strays} that the tree has handed over. Answers {} if {target} holds that
 * commit already, and otherwise {branch, base, changed}. */
json_t *git_tree_keep(const json_t *arguments, GError **error)
{
    const char *commit = json_get_text(arguments, "commit");
    if (!unpack(error) || !place_strays(arguments, error))
        return NULL;
    g_autofree char *tip = repository_tip(json_get_text(arguments, "target"));
    if (tip && repository_holds(tip, commit)) {
        drop_if_merged(json_get_text(arguments, "branch"), tip);
        return json_object();
    }
    g_autofree char *branch = place(json_get_text(arguments, "branch"), commit, error);
    g_autofree char *base = git_line(GIT("merge-base", tip ?: "HEAD", commit), NULL);
    g_auto(GStrv) changed =
        base ? git_names(GIT("diff-tree", "-r", "-z", "--name-only", base, commit), NULL) : NULL;
    return branch ? json_pack("{s:s, s:s?, s:o}", "branch", branch, "base", base, "changed",
                              tree_list_files(changed))
                  : NULL;
}
