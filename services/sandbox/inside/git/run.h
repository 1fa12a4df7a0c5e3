/* run.h - Runs git, as repository_prepare() has set it up. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *const *arguments; /* after "git", up to a NULL */
    const GString *input;         /* may be NULL */
    const char *input_path;       /* or a file to read in its place */
    size_t max_bytes;             /* stop it past this much output, which is then no failure */
    bool shows_progress;          /* its standard error goes to ours as it comes */
} GitCall;

#define PATHS_FROM_INPUT "--pathspec-from-file=-", "--pathspec-file-nul"

#define GIT_ARGUMENTS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define GIT(...) (&(const GitCall){ .arguments = GIT_ARGUMENTS(__VA_ARGS__) })

/* Returns its standard output. If git fails, that is APP_ERROR_CONFLICT in git's own words. */
GString *git_output(const GitCall *call, GError **error);

/* The same where the output does not matter. */
bool git_succeeds(const GitCall *call, GError **error);

/* The same for one line, without its end. Caller frees. */
char *git_line(const GitCall *call, GError **error);

/* The same for names that each end in a NUL. Caller frees. */
GStrv git_names(const GitCall *call, GError **error);
