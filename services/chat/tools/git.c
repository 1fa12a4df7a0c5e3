/* git.c - Tools for the repository in the chat's folder. */
#include "common/audit.h"
#include "services/chat/git/remote.h"
#include "services/chat/git/shapes.h"
#include "services/chat/tools/tables.h"

#define REMOTE_FIELD GIT_URL_FIELD, .about = "The remote, exactly as git_status gives it."

static GitTask task_of(const ToolCall *call)
{
    return (GitTask){
        .db = call->db,
        .cancel = call->cancel,
        .folder = call->folder,
        .person = call->run->owner,
        .verb = call->tool->name + strlen("git_"),
        .arguments = call->arguments,
    };
}

static bool tell(const ToolCall *call, GitPerform perform, ToolResult *result, GError **error)
{
    const GitTask task = task_of(call);
    json_auto_t *answer = perform(&task, error);
    if (json_object_size(answer) > 0)
        json_append(result->text, answer);
    else if (answer)
        g_string_append(result->text, "Done.");
    return answer != NULL;
}

static bool run_read(const ToolCall *call, ToolResult *result, GError **error)
{
    return tell(call, git_read, result, error);
}

static bool run_write(const ToolCall *call, ToolResult *result, GError **error)
{
    return tell(call, git_write, result, error);
}

static void describe_branch(GString *text, const json_t *status, const char *remote)
{
    g_string_append_printf(text, "Branch: %s\nCommit: %s\nRemote: %s\n",
                           json_get_text(status, "branch") ?: "none",
                           json_get_text(status, "commit") ?: "none", remote ?: "none");
    if (json_get_text(status, "upstream"))
        g_string_append_printf(
            text, "%d ahead of %s, %d behind\n", (int)json_get_int(status, "ahead"),
            json_get_text(status, "upstream"), (int)json_get_int(status, "behind"));
}

static void describe_files(GString *text, const json_t *status)
{
    const json_t *files = json_object_get(status, "files");
    g_string_append_printf(text, "Changed files: %d\n", (int)json_get_int(status, "n_files"));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        const char *path = json_get_text(file, "path");
        if (json_get_text(file, "staged"))
            g_string_append_printf(text, "staged, %s: %s\n", json_get_text(file, "staged"), path);
        if (json_get_text(file, "unstaged"))
            g_string_append_printf(text, "%s: %s\n", json_get_text(file, "unstaged"), path);
    }
    if (json_get_int(status, "n_files") > (json_int_t)json_array_size(files))
        g_string_append_printf(text, "[Only the first %zu are listed.]", json_array_size(files));
}

static bool run_status(const ToolCall *call, ToolResult *result, GError **error)
{
    const GitTask task = task_of(call);
    json_auto_t *status = git_read(&task, error);
    json_auto_t *remote = status ? git_remote_show(&task, error) : NULL;
    if (!remote)
        return false;
    if (!json_get_bool(status, "is_repository")) {
        g_string_append(result->text, "The folder has no git repository.");
        return true;
    }
    describe_branch(result->text, status, json_get_text(remote, "url"));
    describe_files(result->text, status);
    return true;
}

static bool run_diff(const ToolCall *call, ToolResult *result, GError **error)
{
    const GitTask task = task_of(call);
    json_auto_t *answer = git_read(&task, error);
    if (!answer)
        return false;
    const char *diff = json_get_text(answer, "diff");
    bool is_cut = json_get_bool(answer, "truncated");
    g_string_append(result->text, *diff || is_cut ? diff : "No changes.");
    if (is_cut)
        g_string_append(result->text, "[Cut at 1 MiB. Ask for one path.]");
    return true;
}

/* The lineup turns off only the tools that stay in the sandbox for someone who may only view. */
static bool run_transfer(const ToolCall *call, ToolResult *result, GError **error)
{
    g_autoptr(PGresult) rows =
        db_query(call->db, "SELECT FROM projects p WHERE id = $1 AND may(p, $2, 'participate')",
                 DB_ARGS(call->project_id, call->run->owner.text), error);
    if (PQntuples(rows) == 0)
        return rows && fail(error, APP_ERROR_FORBIDDEN,
                            "This needs a chat in a project that the person may change.");

    g_autofree char *action = g_strdelimit(g_strdup(call->tool->name), "_", ' ');
    const AuditEntry entry = { action, call->run->owner.text, call->run->id.text,
                               .subject_id = call->project_id };
    return tell(call, git_transfer, result, error) && audit_add(call->db, &entry, error);
}

const Tool git_tools[] = {
    {
        .name = "git_status",
        .description = "Show the git repository's branch, remote and changed files.",
        .input = &empty_shape,
        .effect = TOOL_READS,
        .run = run_status,
    },
    {
        .name = "git_diff",
        .description = "Show git's diff of uncommitted changes, new files too, or of one commit.",
        .input = &git_diff_input,
        .effect = TOOL_READS,
        .run = run_diff,
    },
    {
        .name = "git_log",
        .description = "List the git branch's history of commits, newest first.",
        .input = SHAPE({ "limit", FIELD_INTEGER, .fallback = "20", .min = 1, .max = 200 },
                       { "cursor", FIELD_TEXT, .optional = true, .max = 100,
                         .about = "The last result's next." }),
        .effect = TOOL_READS,
        .run = run_read,
    },
    {
        .name = "git_branches",
        .description = "List the git repository's branches, and its remote's.",
        .input = &empty_shape,
        .effect = TOOL_READS,
        .run = run_read,
    },
    {
        .name = "git_stage",
        .description = "Add changes to the next git commit.",
        .input = &git_paths_input,
        .effect = TOOL_SANDBOXED,
        .run = run_write,
    },
    {
        .name = "git_unstage",
        .description = "Take changes out of the next git commit. The files stay as they are.",
        .input = &git_paths_input,
        .effect = TOOL_SANDBOXED,
        .run = run_write,
    },
    {
        .name = "git_commit",
        .description = "Commit what is staged in git, in the person's name. No hook runs.",
        .input = &git_commit_input,
        .effect = TOOL_SANDBOXED,
        .run = run_write,
    },
    {
        .name = "git_switch",
        .description = "Check out a git branch, or create one. Everyone in the project shares it.",
        .input = &git_switch_input,
        .effect = TOOL_SANDBOXED,
        .run = run_write,
    },
    {
        .name = "git_clone",
        .description =
            "Clone a git repository into the project, with the person's stored credential.",
        .input = &git_url_input,
        .effect = TOOL_OUTSIDE,
        .run = run_transfer,
    },
    {
        .name = "git_pull",
        .description = "Fetch from the git remote, and fast-forward the branch. It uses the "
                       "person's stored credential, which git in the shell cannot.",
        .input = SHAPE({ REMOTE_FIELD }),
        .effect = TOOL_OUTSIDE,
        .run = run_transfer,
    },
    {
        /* Both arguments are required, so that the request for approval shows the destination. */
        .name = "git_push",
        .description = "Push a git branch to the remote, never by force. It uses the person's "
                       "stored credential, which git in the shell cannot.",
        .input = SHAPE({ REMOTE_FIELD }, { GIT_BRANCH_FIELD, .about = "It keeps its name there." }),
        .effect = TOOL_OUTSIDE,
        .run = run_transfer,
    },
    { 0 },
};
