#include "services/sandbox/inside/git/git.h"

#include "common/text.h"
#include "services/sandbox/inside/git/repository.h"
#include "services/sandbox/inside/git/verbs.h"

#include <sysexits.h>

typedef struct {
    const char *name;
    GitVerb *run;
    GitUse use;
    enum {
        NEEDS_NOTHING,
        NEEDS_REPOSITORY,
        NEEDS_WORKTREE,
        WANTS_REPOSITORY, /* without one that Covey supports, it answers {} */
    } needs;
} Verb;

static const Verb verbs[] = {
    { "status", git_status, GIT_READS, NEEDS_NOTHING },
    { "diff", git_diff, GIT_READS, NEEDS_NOTHING },
    { "log", git_log, GIT_READS, NEEDS_NOTHING },
    { "branches", git_branches, GIT_READS, NEEDS_NOTHING },
    { "init", git_init, GIT_WRITES, NEEDS_NOTHING },
    { "stage", git_stage, GIT_WRITES, NEEDS_REPOSITORY },
    { "unstage", git_unstage, GIT_WRITES, NEEDS_REPOSITORY },
    { "commit", git_commit, GIT_WRITES, NEEDS_REPOSITORY },
    { "switch", git_switch, GIT_WRITES, NEEDS_REPOSITORY },
    { "set-remote", git_set_remote, GIT_WRITES, NEEDS_REPOSITORY },
    { "clone", git_clone, GIT_TRANSFERS, NEEDS_NOTHING },
    { "fetch", git_fetch, GIT_TRANSFERS, NEEDS_REPOSITORY },
    { "pull", git_fetch, GIT_TRANSFERS, NEEDS_REPOSITORY },
    { "push", git_push, GIT_TRANSFERS, NEEDS_REPOSITORY },
    { "end-clone", git_end_clone, GIT_WRITES, NEEDS_REPOSITORY },
    { "end-pull", git_end_pull, GIT_WRITES, NEEDS_REPOSITORY },
    { "tree-plan", git_tree_plan, GIT_READS, WANTS_REPOSITORY },
    { "tree-open", git_tree_open, GIT_WRITES, NEEDS_WORKTREE },
    { "tree-commit", git_tree_commit, GIT_WRITES, NEEDS_WORKTREE },
    { "tree-merge", git_tree_merge, GIT_WRITES, NEEDS_WORKTREE },
    { "tree-close", git_tree_close, GIT_WRITES, NEEDS_WORKTREE },
    { "tree-keep", git_tree_keep, GIT_WRITES, NEEDS_REPOSITORY },
    { "tree-land", git_tree_land, GIT_WRITES, NEEDS_REPOSITORY },
};

static const Verb *find_verb(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(name, verbs[i].name))
            return &verbs[i];
    return NULL;
}

/* Commits and the logs of references name the person for whom it is done. */
static void introduce(const json_t *arguments)
{
    static const char *const variables[][2] = {
        { "GIT_AUTHOR_NAME", "person_name" },
        { "GIT_AUTHOR_EMAIL", "person_email" },
        { "GIT_COMMITTER_NAME", "person_name" },
        { "GIT_COMMITTER_EMAIL", "person_email" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = json_get_text(arguments, variables[i][1]);
        if (value)
            g_setenv(variables[i][0], value, true);
    }
}

static json_t *perform(const Verb *verb, const json_t *arguments, GError **error)
{
    if (verb->needs == NEEDS_REPOSITORY && !repository_exists())
        return fail_null(error, APP_ERROR_CONFLICT,
                         "The folder has no git repository. Clone or start one first.");
    if (verb->needs == WANTS_REPOSITORY && !repository_is_supported())
        return json_object();
    g_auto(Descriptor) lock = -1;
    if (verb->use == GIT_WRITES && (lock = repository_lock(error)) < 0)
        return NULL;
    if (verb->needs == NEEDS_WORKTREE && !git_tree_mend(arguments, error))
        return NULL;
    introduce(arguments);
    return repository_prepare(verb->use, error) ? verb->run(arguments, error) : NULL;
}

static json_t *describe(const GError *error)
{
    g_autofree char *text = text_from_bytes(error->message, strlen(error->message));
    return json_pack("{s:s, s:i}", "error", text, "code",
                     error->domain == APP_ERROR ? error->code : APP_ERROR_UNAVAILABLE);
}

int git_main(int argc, char **argv)
{
    const Verb *verb = argc == 2 ? find_verb(argv[1]) : NULL;
    json_auto_t *arguments = verb ? json_loadf(stdin, 0, NULL) : NULL;
    if (!arguments) {
        fputs("Usage: covey-inside git VERB < ARGUMENTS.json\n", stderr);
        return EX_USAGE;
    }

    g_autoptr(GError) error = NULL;
    json_auto_t *answer = perform(verb, arguments, &error);
    if (!answer && error)
        answer = describe(error);
    g_autofree char *line = json_format(answer);
    printf("\n%s", line);
    return fflush(stdout) == 0 && !ferror(stdout) ? EX_OK : EX_IOERR;
}
