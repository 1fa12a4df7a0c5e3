#include "services/missions/check.h"

#include "common/chat/message.h"
#include "common/sandbox/sandbox.h"
#include "common/text.h"

enum { CHECK_MS = 10 * 60 * 1000, SHOWN_BYTES = 3000 };

void verdict_clear(Verdict *verdict)
{
    g_free(verdict->output);
    g_free(verdict->objection);
}

/* The end of the output is where a test runner says what failed. */
static char *describe_failure(const Check *check, const SandboxResult *result)
{
    const char *name = check->input ? "command" : "check command";
    const GString *said = check->input ? result->errors : result->output;
    size_t skipped = said->len - MIN(said->len, SHOWN_BYTES);
    g_autofree char *end = text_from_bytes(said->str + skipped, said->len - skipped);
    if (result->limit_hit)
        return g_strdup_printf("The %s was ended. %s\n%s", name, result->limit_hit, end);
    return g_strdup_printf("The %s exited with %d.\n%s", name, result->exit_code, end);
}

bool check_run(const Check *check, Job *job, Verdict *verdict, GError **error)
{
    g_autoptr(GBytes) input =
        check->input ? g_bytes_new_static(check->input, strlen(check->input)) : NULL;
    const SandboxCommand command = {
        .folder = { .id = id_from(check->folder_id), .tree = id_from(check->tree_id ?: "") },
        .person = id_from(check->person_id),
        .origin = check->chat_id,
        .argv = (const char *[]){ "bash", "-c", "--", check->command, NULL },
        .input = input,
        .timeout_ms = CHECK_MS,
        .max_output = input ? MAX_MESSAGE_BYTES : 0,
        .merge_errors = !input,
    };
    g_auto(SandboxResult) result = { 0 };
    job_hold(job);
    if (!sandbox_run(&command, &job->cancel, &result, error))
        return false;

    if (result.exit_code != 0 || result.limit_hit)
        verdict->objection = describe_failure(check, &result);
    else if (input)
        verdict->output = text_from_bytes(result.output->str, result.output->len);
    return true;
}
