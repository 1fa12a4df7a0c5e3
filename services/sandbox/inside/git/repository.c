#include "services/sandbox/inside/git/repository.h"

#include "common/sandbox/git.h"
#include "services/sandbox/inside/git/run.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define STAND_IN "/tmp/git"
#define HASH_KEY "extensions.objectformat"
#define NO_HELPERS "/tmp/helpers"
#define ORIGIN_REFSPEC "+" LOCAL_BRANCHES "*:" REMOTE_BRANCHES "*"

static const char settings_file[] = "--file=" GIT_FOLDER "/config";

static const char *const linked_names[] = {
    "objects", "refs", "packed-refs", "logs", "info", "shallow", "worktrees",
};

/* As `git config --list` spells them. */
static const char *const heeded_keys[] = {
    "core.autocrlf",           "core.eol",        "core.safecrlf",     "core.filemode",
    "core.ignorecase",         "core.symlinks",   "core.excludesfile", "core.sparsecheckout",
    "core.sparsecheckoutcone", "branch.*.remote", "branch.*.merge",
};

/* These come after all that was heeded. */
static const char *const own_settings[][2] = {
    { "core.hooksPath", "/dev/null" },
    { "core.alternateRefsCommand", "true" }, /* or git would start in that other repository */
    /* By default a commit may not be on the disk yet when its worktree is removed. */
    { "core.fsync", "objects,reference" },
    { "core.fsyncMethod", "batch" },
    { "core.quotePath", "false" },
    { "maintenance.auto", "false" }, /* it would be killed halfway, with the sandbox */
    { "remote.origin.url", GIT_RELAY_URL },
    { "remote.origin.fetch", ORIGIN_REFSPEC },
};

static const char *const variables[][2] = {
    { "GIT_COMMON_DIR", STAND_IN },    { "GIT_CONFIG_GLOBAL", "/dev/null" },
    { "GIT_CONFIG_NOSYSTEM", "1" },    { "GIT_LITERAL_PATHSPECS", "1" },
    { "GIT_ALLOW_PROTOCOL", "http" },  { "GIT_TERMINAL_PROMPT", "0" },
    { "GIT_NO_REPLACE_OBJECTS", "1" },
};

static void set_variable(const char *name, const char *value)
{
    g_setenv(name, value, true);
}

static void add_setting(const char *key, const char *value)
{
    static int count;
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%d", count);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%d", count);
    g_autofree char *total = g_strdup_printf("%d", ++count);
    set_variable(key_name, key);
    set_variable(value_name, value);
    set_variable("GIT_CONFIG_COUNT", total);
}

/* A filter may encrypt or replace a file, which must then not be stored as it is. Git refuses the
 * files of a filter that is required and has no command. */
static void require_filter(const char *key)
{
    g_autofree char *required =
        g_strdup_printf("%.*s.required", (int)(strrchr(key, '.') - key), key);
    add_setting(required, "true");
}

static bool heed(const char *key, const char *value, GitUse use, GError **error)
{
    if (g_str_equal(key, HASH_KEY) && !g_str_equal(value, "sha1"))
        return fail(error, APP_ERROR_CONFLICT,
                    "Covey handles only repositories whose hashes are SHA-1. Use a terminal.");
    if (use != GIT_READS && g_pattern_match_simple("filter.*.*", key))
        require_filter(key);
    for (size_t i = 0; i < G_N_ELEMENTS(heeded_keys); i++)
        if (g_pattern_match_simple(heeded_keys[i], key))
            add_setting(key, value);
    return true;
}

/* Listing them runs nothing. Each is a key, a newline and its value, or only a key if it is true.
 */
static bool heed_settings(GitUse use, GError **error)
{
    g_autoptr(GString) list = git_output(GIT("config", "--list", "-z"), error);
    if (!list)
        return false;
    for (const char *entry = list->str; entry < list->str + list->len; entry += strlen(entry) + 1) {
        g_auto(GStrv) parts = g_strsplit(entry, "\n", 2);
        if (parts[0] && !heed(parts[0], parts[1] ?: "true", use, error))
            return false;
    }
    return true;
}

static bool add_link(const char *folder, const char *name, const char *target, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return (g_mkdir_with_parents(folder, S_IRWXU) == 0 && symlink(target, path) == 0) ||
           fail(error, APP_ERROR_UNAVAILABLE, "Cannot start git: %s.", g_strerror(errno));
}

static bool make_stand_in(GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(linked_names); i++) {
        g_autofree char *target = g_build_filename(GIT_FOLDER, linked_names[i], NULL);
        if (!add_link(STAND_IN, linked_names[i], target, error))
            return false;
    }
    return true;
}

/* To look into a nested repository, git starts another git there, which would heed that one's
 * settings. This has it find one that does nothing. A transfer needs the helpers, and so must not
 * touch the files. */
static bool withhold_helpers(GError **error)
{
    set_variable("GIT_EXEC_PATH", NO_HELPERS);
    return add_link(NO_HELPERS, "git", "/bin/true", error);
}

bool repository_exists(void)
{
    return g_file_test(GIT_FOLDER "/HEAD", G_FILE_TEST_IS_REGULAR);
}

bool repository_is_supported(void)
{
    if (!repository_exists())
        return false;
    g_autofree char *hash = git_line(GIT("config", settings_file, HASH_KEY), NULL);
    return !hash || g_str_equal(hash, "sha1");
}

Descriptor repository_lock(GError **error)
{
    g_auto(Descriptor) folder = open(SANDBOX_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && flock(folder, LOCK_EX) == 0)
        return g_steal_fd(&folder);
    fail(error, APP_ERROR_UNAVAILABLE, "The folder cannot be opened: %s.", g_strerror(errno));
    return -1;
}

bool repository_prepare(GitUse use, GError **error)
{
    set_variable("GIT_DIR", GIT_FOLDER);
    set_variable("GIT_WORK_TREE", SANDBOX_FOLDER);
    if (!heed_settings(use, error) || !make_stand_in(error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(own_settings); i++)
        add_setting(own_settings[i][0], own_settings[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        set_variable(variables[i][0], variables[i][1]);
    if (use == GIT_READS)
        set_variable("GIT_OPTIONAL_LOCKS", "0");
    return use == GIT_TRANSFERS || withhold_helpers(error);
}

bool repository_create(const char *branch, GError **error)
{
    g_unsetenv("GIT_COMMON_DIR");
    bool made = git_succeeds(GIT("init", "--quiet", "--initial-branch", branch), error);
    set_variable("GIT_COMMON_DIR", STAND_IN);
    return made;
}

bool repository_has(const char *revision)
{
    g_autofree char *commit = g_strconcat(revision, "^{commit}", NULL);
    return repository_exists() && git_succeeds(GIT("rev-parse", "--verify", commit), NULL);
}

bool repository_holds(const char *later, const char *earlier)
{
    return g_str_equal(later, earlier) ||
           git_succeeds(GIT("merge-base", "--is-ancestor", earlier, later), NULL);
}

char *repository_tip(const char *branch)
{
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    return branch && repository_exists()
               ? git_line(GIT("show-ref", "--verify", "--hash", reference), NULL)
               : NULL;
}

bool repository_move(const char *branch, const char *from, const char *to, GError **error)
{
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    return git_succeeds(GIT("update-ref", reference, to, from ?: ""), error);
}

bool repository_is_checked_out(const char *branch)
{
    g_autofree char *present = repository_branch(NULL);
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    g_autofree char *linked =
        git_line(GIT("for-each-ref", "--format=%(worktreepath)", reference), NULL);
    return g_strcmp0(present, branch) == 0 || (linked && *linked);
}

void repository_unlock_branch(const char *branch)
{
    g_autofree char *lock = g_strconcat(GIT_FOLDER "/" LOCAL_BRANCHES, branch, ".lock", NULL);
    g_unlink(lock);
}

void repository_break_locks(const char *branch)
{
    g_unlink(GIT_FOLDER "/index.lock");
    g_unlink(GIT_FOLDER "/HEAD.lock");
    g_unlink(GIT_FOLDER "/ORIG_HEAD.lock");
    repository_unlock_branch(branch);
}

bool repository_check_branch(const char *name, GError **error)
{
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, name, NULL);
    bool is_name = *name != '-' && !g_str_equal(name, "HEAD") && !g_str_equal(name, "@") &&
                   git_succeeds(GIT("check-ref-format", reference), NULL);
    return is_name || fail(error, APP_ERROR_INVALID,
                           "A branch's name cannot start with - or hold a space, .. or any of "
                           "~^:?*[\\. It looks like fix/login-page.");
}

bool repository_check_path(const char *path, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    if (!*path || *path == '/' || g_strv_contains((const char *const *)names, ".."))
        return fail(error, APP_ERROR_INVALID,
                    "A path must start at the top of the folder, as src/main.c does.");
    return true;
}

char *repository_branch(GError **error)
{
    g_autofree char *reference = git_line(GIT("symbolic-ref", "HEAD"), NULL);
    if (!reference || !g_str_has_prefix(reference, LOCAL_BRANCHES))
        return fail_null(error, APP_ERROR_CONFLICT, "No branch is checked out. Switch to one.");
    return g_strdup(reference + strlen(LOCAL_BRANCHES));
}

static bool store(const char *key, const char *value, GError **error)
{
    return git_succeeds(GIT("config", settings_file, "--replace-all", key, value), error);
}

bool repository_set_origin(const char *url, GError **error)
{
    return store("remote.origin.url", url, error) &&
           store("remote.origin.fetch", ORIGIN_REFSPEC, error);
}

bool repository_track(const char *branch, GError **error)
{
    g_autofree char *remote = g_strdup_printf("branch.%s.remote", branch);
    g_autofree char *merge = g_strdup_printf("branch.%s.merge", branch);
    g_autofree char *reference = g_strconcat(LOCAL_BRANCHES, branch, NULL);
    return store(remote, "origin", error) && store(merge, reference, error);
}

bool repository_adopt(const char *branch, GError **error)
{
    g_autofree char *remote = g_strconcat(REMOTE_BRANCHES, branch, NULL);
    return git_succeeds(
               GIT("switch", "--no-overwrite-ignore", "--no-track", "--create", branch, remote),
               error) &&
           repository_track(branch, error);
}
