/* operations.c - A project's repository in the API. */
#include "services/chat/operations.h"

#include "common/api/page.h"
#include "services/chat/git/remote.h"
#include "services/chat/git/serve.h"
#include "services/chat/git/shapes.h"

#define GIT_PATH "/api/projects/{id}/git"
#define EXPECTED_URL_FIELD                                                                         \
    GIT_URL_FIELD, .optional = true, .about = "Refuse unless this is still the project's remote."

static const Shape file_shape = {
    .name = "GitFile",
    .columns = "staged unstaged path",
    .fields = FIELDS({ "path", FIELD_TEXT, .about = "From the top of the folder." },
                     { "old_path", FIELD_TEXT, .nullable = true, .about = "If it was renamed." },
                     { "staged", FIELD_TEXT, .nullable = true,
                       .choices = "added modified deleted renamed",
                       .about = "What the next commit does to it." },
                     { "unstaged", FIELD_TEXT, .nullable = true,
                       .choices = "added modified deleted renamed untracked conflicted",
                       .about = "How it differs from that." }),
};

static const Shape status_shape = {
    .name = "GitStatus",
    .fields =
        FIELDS({ "is_repository", FIELD_BOOLEAN, .about = "If not, the rest is empty." },
               { "branch", FIELD_TEXT, .nullable = true, .about = "Null if none is checked out." },
               { "commit", FIELD_TEXT, .nullable = true, .about = "Null before the first." },
               { "upstream", FIELD_TEXT, .nullable = true, .about = "The branch that it tracks." },
               { "ahead", FIELD_INTEGER, .about = "Commits that the upstream lacks." },
               { "behind", FIELD_INTEGER, .about = "Commits that it had more, when last fetched." },
               { "n_files", FIELD_INTEGER, .about = "How many files have changes." },
               { "files", FIELD_RECORD, .list = true, .shape = &file_shape,
                 .about = "The first 2,000 of them." }),
};

static const Shape diff_shape = {
    .name = "GitDiff",
    .fields = FIELDS({ "diff", FIELD_TEXT, .about = "A unified diff." },
                     { "truncated", FIELD_BOOLEAN, .about = "It was cut at 1 MiB." }),
};

#define COMMIT_FIELD "commit", FIELD_TEXT, .about = "Its hash."

static const Shape commit_shape = {
    .name = "GitCommit",
    .columns = "commit time author subject",
    .fields = FIELDS({ COMMIT_FIELD }, { "author", FIELD_TEXT, .about = "As the commit says." },
                     { "email", FIELD_TEXT, .about = "The author's." },
                     { "time", FIELD_TIME, .about = "When it was written." },
                     { "subject", FIELD_TEXT, .about = "The start of its message." },
                     { "body", FIELD_TEXT, .about = "The rest, up to 4,000 bytes." }),
};

static const Shape branch_shape = {
    .name = "GitBranch",
    .columns = "name current remote_only",
    .fields = FIELDS({ "name", FIELD_TEXT, .about = "What to switch to." },
                     { "current", FIELD_BOOLEAN, .about = "It is checked out." },
                     { "remote_only", FIELD_BOOLEAN, .about = "It has never been checked out." }),
};

static const Shape branches_shape = {
    .fields = FIELDS({ "items", FIELD_RECORD, .list = true, .shape = &branch_shape,
                       .about = "Up to 2,000, always with the current one." },
                     { "more", FIELD_BOOLEAN, .about = "True if some are left out." },
                     { "note", FIELD_TEXT, .nullable = true, .about = "Says how many." }),
};

static const Shape transfer_shape = {
    .fields = FIELDS(
        { "kind", FIELD_TEXT, .choices = "clone fetch pull push", .about = "Which." },
        { "progress", FIELD_TEXT, .about = "Git's latest line." },
        { "error", FIELD_TEXT, .nullable = true, .about = "Why it failed; null while it runs." },
        { "needs_credential", FIELD_BOOLEAN, .about = "It failed for want of one that works." }),
};

static const Shape remote_shape = {
    .name = "GitRemote",
    .fields = FIELDS({ "url", FIELD_TEXT, .nullable = true, .about = "Where pushes go." },
                     { "transfer", FIELD_RECORD, .nullable = true, .shape = &transfer_shape,
                       .about = "The one under way, or the last if it failed." }),
};

static const Shape made_shape = { .fields = FIELDS({ COMMIT_FIELD }) };

static const Shape init_input = {
    .fields = FIELDS({ GIT_BRANCH_FIELD, .fallback = "\"main\"", .about = "Its first branch." }),
};

static const Shape fetch_input = { .fields = FIELDS({ EXPECTED_URL_FIELD }) };

static const Shape push_input = {
    .fields = FIELDS({ GIT_BRANCH_FIELD, .optional = true, .about = "Left out, the present one." },
                     { EXPECTED_URL_FIELD }),
};

static json_t *serve_read(Request *request, GError **error)
{
    return git_serve(request, git_read, error);
}

static json_t *serve_write(Request *request, GError **error)
{
    return git_serve(request, git_write, error);
}

static json_t *serve_transfer(Request *request, GError **error)
{
    return git_serve(request, git_transfer, error);
}

static json_t *show_remote(Request *request, GError **error)
{
    return git_serve(request, git_remote_show, error);
}

static json_t *set_remote(Request *request, GError **error)
{
    return git_serve(request, git_remote_set, error);
}

static json_t *stop_transfer(Request *request, GError **error)
{
    return git_serve(request, git_transfer_stop, error);
}

const Operation git_operations[] = {
    { "GET", GIT_PATH "/status", "git status", ACCESS_VIEWER, serve_read,
      "Show a project's branch and changed files", .output = &status_shape },
    { "GET", GIT_PATH "/diff", "git diff", ACCESS_VIEWER, serve_read,
      "Show uncommitted changes, or those of one commit", .query = &git_diff_input,
      .output = &diff_shape },
    { "GET", GIT_PATH "/log", "git log", ACCESS_VIEWER, serve_read,
      "List the present branch's commits, newest first", .query = &page_query,
      .output = &commit_shape, .list = true },
    { "GET", GIT_PATH "/branches", "git branches", ACCESS_VIEWER, serve_read,
      "List a project's branches, and its remote's", .output = &branches_shape },
    { "POST", GIT_PATH "/init", "git init", ACCESS_MEMBER, serve_write,
      "Start a repository in a project", .body = &init_input },
    { "POST", GIT_PATH "/stage", "git stage", ACCESS_MEMBER, serve_write,
      "Put changes into the next commit", .body = &git_paths_input },
    { "POST", GIT_PATH "/unstage", "git unstage", ACCESS_MEMBER, serve_write,
      "Take changes out of the next commit; the files stay as they are", .body = &git_paths_input },
    { "POST", GIT_PATH "/commit", "git commit", ACCESS_MEMBER, serve_write,
      "Commit what is staged, in your name", .body = &git_commit_input, .output = &made_shape,
      .status = 201 },
    { "POST", GIT_PATH "/switch", "git switch", ACCESS_MEMBER, serve_write,
      "Check out a branch, or make one", .body = &git_switch_input },
    { "POST", GIT_PATH "/clone", "git clone", ACCESS_MEMBER, serve_transfer,
      "Clone a repository into a project", .body = &git_url_input },
    { "POST", GIT_PATH "/fetch", "git fetch", ACCESS_MEMBER, serve_transfer,
      "Get the remote's commits, and change no file", .body = &fetch_input },
    { "POST", GIT_PATH "/pull", "git pull", ACCESS_MEMBER, serve_transfer,
      "Fetch, and fast-forward the present branch", .body = &fetch_input },
    { "POST", GIT_PATH "/push", "git push", ACCESS_MEMBER, serve_transfer,
      "Push a branch to the remote, never by force", .body = &push_input },
    { "POST", GIT_PATH "/stop", "git stop", ACCESS_MEMBER, stop_transfer,
      .summary = "Stop a clone, fetch, pull or push, or forget one that failed" },
    { "GET", GIT_PATH "/remote", "git remote", ACCESS_VIEWER, show_remote,
      "Show a project's remote, and how a transfer stands", .output = &remote_shape },
    { "POST", GIT_PATH "/remote", "git set-remote", ACCESS_MEMBER, set_remote,
      "Set where a project fetches from and pushes to", .body = &git_url_input },
    { 0 },
};
