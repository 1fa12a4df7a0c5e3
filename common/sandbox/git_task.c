#include "common/sandbox/git_task.h"

#include "common/db/rows.h"
#include "common/sandbox/announce.h"

enum { TIMEOUT_MS = 120 * 1000, MAX_ANSWER_BYTES = 16 * 1024 * 1024 };

GBytes *git_task_input(const GitTask *task, GError **error)
{
    json_auto_t *input = db_query_record(task->db,
                                         "SELECT name AS person_name, coalesce(email,"
                                         " 'guest@covey.invalid') AS person_email"
                                         " FROM users WHERE id = $1",
                                         DB_ARGS(task->person.text), "person", error);
    if (!input)
        return NULL;
    json_object_update_missing(input, (json_t *)task->arguments);
    return json_format_bytes(input);
}

/* The number comes from another host, which need not be honest. */
static AppError kind_of(int64_t code)
{
    bool is_known =
        code == APP_ERROR_INVALID || code == APP_ERROR_NOT_FOUND || code == APP_ERROR_UNAVAILABLE;
    return is_known ? (AppError)code : APP_ERROR_CONFLICT;
}

json_t *git_task_answer(const SandboxResult *result, GError **error)
{
    if (result->limit_hit)
        return fail_null(error, APP_ERROR_CONFLICT, "%s", result->limit_hit);
    const GString *output = result->output;
    const char *line = result->exit_code == 0 ? memrchr(output->str, '\n', output->len) : NULL;
    json_auto_t *answer =
        line ? json_parse(line, output->len - (size_t)(line - output->str), NULL) : NULL;
    if (!answer)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "Git ended with status %d, and no answer.",
                         result->exit_code);

    const char *refusal = json_get_text(answer, "error");
    if (refusal)
        return fail_null(error, kind_of(json_get_int(answer, "code")), "%s", refusal);
    return g_steal_pointer(&answer);
}

static json_t *run(const GitTask *task, GBytes *input, bool read_only, GError **error)
{
    const SandboxCommand command = {
        .folder = task->folder,
        .person = task->person,
        .argv = (const char *[]){ SANDBOX_INSIDE, "git", task->verb, NULL },
        .input = input,
        .timeout_ms = task->timeout_ms ?: TIMEOUT_MS,
        .max_output = MAX_ANSWER_BYTES,
        .read_only = read_only,
        .needs_folder = task->needs_folder,
        .tree_use = task->tree_use,
    };
    g_auto(SandboxResult) result = { 0 };
    /* A git that is killed as it writes leaves half a checkout, and a lock that stops the next. */
    return sandbox_run(&command, read_only ? task->cancel : NULL, &result, error)
               ? git_task_answer(&result, error)
               : NULL;
}

json_t *git_read(const GitTask *task, GError **error)
{
    g_autoptr(GBytes) input = json_format_bytes(task->arguments);
    return run(task, input, true, error);
}

json_t *git_write(const GitTask *task, GError **error)
{
    g_autoptr(GBytes) input = git_task_input(task, error);
    json_t *answer = input ? run(task, input, false, error) : NULL;
    if (answer)
        folder_announce(task->db, task->tree_use == TREE_BESIDE ? task->folder.id.text
                                                                : folder_name(&task->folder));
    return answer;
}
