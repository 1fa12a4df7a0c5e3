/* land.c - Moves a project's branch forward to a task's checked commit, and its files with it.
 *
 * Git writes the files one by one, so a kill would leave some that look like a person's changes. A
 * note in .git says what is under way, and the next landing puts back what that one had written.
 */
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/run.h"
#include "services/sandbox/inside/git/verbs.h"

#include <glib/gstdio.h>

#define NOTE                                                                                       \
    GIT_FOLDER "/covey-landing" /* the branch, its old commit and its new, between spaces */

enum { NAMED_FILES = 5, STATUS_WIDTH = 3 };

/* Pairs of a letter (A, D, M or T) and a path. */
static GStrv list_changes(const char *from, const char *to, GError **error)
{
    return git_names(GIT("diff-tree", "-r", "-z", "--name-status", "--no-renames", from, to),
                     error);
}

/* The set borrows the names, less their first n_skipped bytes. */
static GHashTable *set_of(GStrv names, size_t n_skipped)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = names; *name; name++)
        g_hash_table_add(set, *name + n_skipped);
    return set;
}

/* Recovery */

/* The files that are there, and are not as that commit has them. */
static GStrv list_unlike(const char *commit, GError **error)
{
    g_setenv("GIT_INDEX_FILE", "/tmp/index", true);
    GStrv names = git_succeeds(GIT("read-tree", commit), error)
                      ? git_names(GIT("diff", "--name-only", "-z", "--diff-filter=MT"), error)
                      : NULL;
    g_unsetenv("GIT_INDEX_FILE");
    return names;
}

/* Git removes a file, makes it and fills it. Anything else there is the old file, or a person's. */
static bool was_begun(char **change, GHashTable *unlike)
{
    struct stat status;
    if (lstat(change[1], &status) < 0)
        return true;
    return *change[0] != 'D' && !S_ISDIR(status.st_mode) &&
           (status.st_size == 0 || !g_hash_table_contains(unlike, change[1]));
}

static bool take_back(const char *from, const char *to, GError **error)
{
    g_auto(GStrv) changes = list_changes(from, to, error);
    g_auto(GStrv) names = changes ? list_unlike(to, error) : NULL;
    if (!names)
        return false;
    g_autoptr(GHashTable) unlike = set_of(names, 0);
    g_autoptr(GString) begun = g_string_new(NULL);
    g_autoptr(GString) old = g_string_new(NULL);
    for (char **change = changes; *change; change += 2) {
        if (!was_begun(change, unlike))
            continue;
        g_unlink(change[1]);
        g_string_append_len(begun, change[1], (gssize)strlen(change[1]) + 1);
        if (*change[0] != 'A')
            g_string_append_len(old, change[1], (gssize)strlen(change[1]) + 1);
    }
    const GitCall unstage = { GIT_ARGUMENTS("reset", "--quiet", PATHS_FROM_INPUT), .input = begun };
    const GitCall restore = { GIT_ARGUMENTS("checkout-index", "--force", "-u", "-z", "--stdin"),
                              .input = old };
    return begun->len == 0 || (git_succeeds(&unstage, error) && git_succeeds(&restore, error));
}

static bool recover(GError **error)
{
    g_autofree char *note = NULL;
    if (!g_file_get_contents(NOTE, &note, NULL, NULL))
        return true;
    g_auto(GStrv) words = g_strsplit(note, " ", -1);
    g_autofree char *head = git_line(GIT("rev-parse", "HEAD"), NULL);

    /* Anyone who can write a file can have written the note. */
    if (g_strv_length(words) == 3 && repository_check_branch(words[0], NULL) &&
        g_regex_match_simple("^[0-9a-f]{40}$", words[2], 0, 0)) {
        repository_break_locks(words[0]);
        if (g_strcmp0(head, words[1]) == 0 && repository_has(words[2]) &&
            !take_back(head, words[2], error))
            return false;
    }
    g_unlink(NOTE);
    return true;
}

/* Landing */

static bool is_in_the_way(char **change, GHashTable *uncommitted)
{
    struct stat status;
    return g_hash_table_contains(uncommitted, change[1]) ||
           (*change[0] == 'A' && lstat(change[1], &status) == 0 && !S_ISDIR(status.st_mode));
}

/* Git makes its own check as well, but would bring back a file that someone has deleted. */
static bool check_way(const char *from, const char *to, GError **error)
{
    g_auto(GStrv) changes = list_changes(from, to, error);
    g_auto(GStrv) entries = changes ? git_names(GIT("status", "--porcelain", "-z", "--no-renames",
                                                    "--untracked-files=no", "--ignore-submodules"),
                                                error)
                                    : NULL;
    if (!entries)
        return false;
    g_autoptr(GHashTable) uncommitted = set_of(entries, STATUS_WIDTH);
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (char **change = changes; *change; change += 2)
        if (is_in_the_way(change, uncommitted) && ++count <= NAMED_FILES)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", change[1]);
    if (count > NAMED_FILES)
        g_string_append_printf(names, " and %d more", count - NAMED_FILES);
    return count == 0 || fail(error, APP_ERROR_CONFLICT,
                              "It would overwrite uncommitted changes in the project: %s. It waits "
                              "until they are committed or undone.",
                              names->str);
}

static bool move_files(const char *branch, const char *from, const char *to, GError **error)
{
    g_autofree char *note = g_strjoin(" ", branch, from, to, NULL);
    if (!check_way(from, to, error) ||
        !g_file_set_contents_full(NOTE, note, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                  error))
        return false;
    bool has_moved =
        git_succeeds(GIT("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", to), error);
    if (!has_moved)
        g_prefix_error(error, "It waits until git can merge it into the project: ");
    g_unlink(NOTE);
    return has_moved;
}

/* Where a branch moves without its files, the next commit there undoes the move. */
static bool move_branch(const char *branch, const char *from, const char *to, GError **error)
{
    if (repository_is_checked_out(branch))
        return fail(error, APP_ERROR_CONFLICT,
                    "It waits until %s is no longer checked out in a tree of `git worktree`.",
                    branch);
    return repository_move(branch, from, to, error);
}

/* Answers {has_landed}, which is false if {target} has moved on. While something is in the way, it
 * fails with APP_ERROR_CONFLICT. */
json_t *git_tree_land(const json_t *arguments, GError **error)
{
    const char *target = json_get_text(arguments, "target");
    const char *commit = json_get_text(arguments, "commit");
    if (!recover(error))
        return NULL;
    g_autofree char *tip = repository_tip(target);
    bool is_there = tip && repository_holds(tip, commit);
    if (is_there || !tip || !repository_holds(commit, tip))
        return json_pack("{s:b}", "has_landed", is_there);

    /* That may be a rebase, which would put the branch back if it were aborted. */
    g_autofree char *present = repository_branch(NULL);
    if (!present)
        return fail_null(error, APP_ERROR_CONFLICT, TREE_NEEDS_BRANCH);
    bool has_landed = g_str_equal(present, target) ? move_files(target, tip, commit, error)
                                                   : move_branch(target, tip, commit, error);
    return has_landed ? json_pack("{s:b}", "has_landed", true) : NULL;
}
